"""The Gemma preset, on a Gemma 4 of a few random weights."""

from dataclasses import replace
from pathlib import Path

import pytest
import torch
from bitsandbytes.nn import Linear4bit
from safetensors.torch import load_file
from transformers import AutoConfig, AutoModelForCausalLM, AutoTokenizer

from commands import read
from stocker.train import stages
from stocker.train.__main__ import train
from stocker.train.examples import Decisions
from stocker.train.model import load_base, with_adapter
from stocker.train.settings import PRESETS

SHAPE = {"hidden_size": 64, "intermediate_size": 64, "num_attention_heads": 2, "head_dim": 32}


@pytest.fixture(scope="module")
def gemma(tiny: Path, tmp_path_factory: pytest.TempPathFactory) -> Path:
    folder, tokenizer = tmp_path_factory.mktemp("gemma"), AutoTokenizer.from_pretrained(tiny)
    text = SHAPE | {
        "num_hidden_layers": 2,
        "num_key_value_heads": 1,
        "global_head_dim": 32,
        "layer_types": ["sliding_attention", "full_attention"],
        "vocab_size": len(tokenizer),
        "vocab_size_per_layer_input": len(tokenizer),
        "hidden_size_per_layer_input": 8,
        "eos_token_id": tokenizer.eos_token_id,
    }
    vision = SHAPE | {"num_hidden_layers": 1, "num_key_value_heads": 2}
    torch.manual_seed(0)
    config = AutoConfig.for_model("gemma4", text_config=text, vision_config=vision)
    AutoModelForCausalLM.from_config(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder


def test_the_preset_adapts_the_language_model_alone() -> None:
    config = AutoConfig.for_model("gemma4", vision_config={}, audio_config={})
    with torch.device("meta"):
        model = with_adapter(AutoModelForCausalLM.from_config(config), PRESETS["gemma"], None)
    assert any("vision_tower" in name for name, _ in model.named_parameters())
    trained = [name for name, weights in model.named_parameters() if weights.requires_grad]
    assert {"language_model" in name for name in trained} == {True}


def test_the_preset_runs_in_four_bits_and_no_update_rounds_away(
    gemma: Path, tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    small = {"sft_steps": 2, "sft_batch": 1, "grpo_steps": 2, "grpo_prompts": 1, "generations": 2}
    tests = {"test_decisions": 2, "test_episodes": 2, "options": '{"steps": 1}'}
    settings = replace(PRESETS["gemma"], model=str(gemma), cpu=True, **small, **tests)
    assert any(isinstance(layer, Linear4bit) for layer in load_base(settings).modules())
    # Random weights write nothing readable, so they are given little room, and rewards that differ.
    monkeypatch.setattr(Decisions, "max_tokens", lambda _: 4)
    real = Decisions.rewards

    def by_place(completions: list, **_: object) -> list[float]:
        return [float(place) for place in range(len(completions))]

    monkeypatch.setattr(Decisions, "rewards", lambda self: [*real(self), (by_place, 1.0)])
    train(settings, tmp_path / "run", 9)

    warmed, trained = (
        load_file(tmp_path / f"run/{stage}/adapter_model.safetensors") for stage in ("sft", "grpo")
    )
    assert {weights.dtype for weights in [*warmed.values(), *trained.values()]} == {torch.float32}
    # At the preset's rate, bfloat16 leaves nearly all of these as they were.
    moved = [(trained[name] != warmed[name]).float().mean() for name in warmed if "lora_A" in name]
    assert min(moved) > 0.9
    assert read(tmp_path / "run/episodes/sim_easy-validation-2/summary.json")["episodes"] == 2


def test_the_flag_for_vllm_reaches_trl(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    def config(**given: object) -> None:
        raise InterruptedError(given["use_vllm"], given["vllm_mode"])

    monkeypatch.setattr(stages, "GRPOConfig", config)
    settings = replace(PRESETS["gemma"], vllm=True, sft_steps=0, grpo_steps=1, test_decisions=2)
    with pytest.raises(InterruptedError) as stopped:
        stages.reinforce(Decisions(settings), tmp_path, 9)
    assert stopped.value.args == (True, "colocate")
