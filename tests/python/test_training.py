"""Real steps of TRL's trainers. One test takes the real model, and the others a tiny one."""

import csv
import json
import re
import shutil
import signal
import sys
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pytest
import torch
from datasets import Dataset
from safetensors.torch import load_file
from transformers import AutoConfig, AutoModelForCausalLM, AutoTokenizer
from trl import GRPOConfig, GRPOTrainer, SFTConfig, SFTTrainer
from trl.chat_template_utils import qwen3_chat_template

from commands import ENV, python, read
from harness import run
from stocker._cli import UserError
from stocker.train import stages, watch
from stocker.train.__main__ import train
from stocker.train.examples import Decisions
from stocker.train.model import with_adapter
from stocker.train.rewards import reward_functions
from stocker.train.settings import PRESETS
from stocker.train.sharing import share_prompts
from stocker.train.tools import PortfolioTools, StockerTools, episode_rows

REAL_MODEL = PRESETS["cpu"].model
SMALL = "--preset cpu --out run --grpo-prompts 1 --test-decisions 4 --save-every 2"
# The command, killed from within: from outside, the kill could come after its end.
KILLED = """
import os, signal
from stocker.train import __main__, watch
watch.note = lambda line: line.startswith("sft 3/") and os.kill(os.getpid(), signal.SIGKILL)
__main__.main()
"""


@pytest.fixture(scope="module")
def tiny(tmp_path_factory: pytest.TempPathFactory) -> Path:
    """The real tokenizer, on a few random weights."""
    folder = tmp_path_factory.mktemp("tiny")
    torch.manual_seed(0)
    shape = {"num_hidden_layers": 1, "hidden_size": 18, "intermediate_size": 16, "head_dim": 2}
    AutoModelForCausalLM.from_config(
        AutoConfig.from_pretrained(REAL_MODEL, **shape)
    ).save_pretrained(folder)
    AutoTokenizer.from_pretrained(REAL_MODEL).save_pretrained(folder)
    return folder


def adapter(folder: Path) -> dict[str, torch.Tensor]:
    return load_file(folder / "adapter_model.safetensors")


def rows(path: Path) -> list[dict[str, str]]:
    return list(csv.DictReader(path.read_text().splitlines()))


def test_the_warm_up_and_grpo_each_change_the_adapter(tmp_path: Path) -> None:
    # Each step shows all three sides and all four kinds of prompt, so some rewards differ.
    flags = f"{SMALL} --sft-steps 12 --sft-batch 3 --sft-learning-rate 0.005"
    flags += " --curriculum sim_easy --grpo-prompts 4 --grpo-steps 2"
    ran, out = python("stocker.train", flags, cwd=tmp_path), tmp_path / "run"

    warmed, trained = adapter(out / "sft"), adapter(out / "grpo")
    # LoRA's B matrices start at zero, and stay there if no gradient comes.
    assert all(weights.any() for name, weights in warmed.items() if "lora_B" in name)
    assert all("lora" in name and not trained[name].equal(warmed[name]) for name in warmed)
    losses = [float(row["loss"]) for row in rows(out / "sft.csv")]
    assert losses[-1] < losses[0] / 2
    assert list(rows(out / "grpo.csv")[1])[:4] == ["step", "format", "feasibility", "outcome"]
    assert (out / "grpo.png").read_bytes().startswith(b"\x89PNG")
    assert sum(path.stat().st_size for path in out.rglob("*")) < 10_000_000
    names = [row["name"] for row in read(out / "comparison.json")["policies"]]
    assert names == ["buy-and-hold", "mock", "filter", "base", "sft", "grpo"]
    assert "4 held-out decisions of sim_easy" in ran.stdout


def test_a_killed_run_resumes_to_the_same_adapter(
    tiny: Path, tmp_path: Path, capsys: pytest.CaptureFixture[str]
) -> None:
    flags = f"{SMALL} --model {tiny} --sft-steps 5 --sft-batch 2 --grpo-steps 0".split()
    run(sys.executable, "-c", KILLED, *flags, env=ENV, cwd=tmp_path, status=-signal.SIGKILL)
    settings = replace(
        PRESETS["cpu"],
        model=str(tiny),
        sft_steps=5,
        sft_batch=2,
        grpo_steps=0,
        grpo_prompts=1,
        test_decisions=4,
    )
    # As a kill in the middle of saving would leave it.
    (cut := tmp_path / "run/checkpoints/sft/checkpoint-4").mkdir()
    (cut / "trainer_state.json").write_text('{"global_step": 4,')

    train(settings, tmp_path / "run", 9)
    assert re.findall(r"sft (\d)/5", capsys.readouterr().err) == ["3", "4", "5"]
    stages.warm_up(Decisions(settings), tmp_path / "whole", 9)
    assert rows(tmp_path / "run/sft.csv") == rows(tmp_path / "whole/sft.csv")
    resumed, whole = adapter(tmp_path / "run/sft"), adapter(tmp_path / "whole/sft")
    torch.testing.assert_close(resumed, whole, rtol=0, atol=0)
    with pytest.raises(UserError, match="holds a run with other rank"):
        train(replace(settings, rank=2), tmp_path / "run", 9)


def test_grpo_resumes_with_the_warmed_up_model_as_its_reference(
    tiny: Path, tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    settings = replace(
        PRESETS["cpu"],
        model=str(tiny),
        sft_steps=3,
        grpo_steps=5,
        grpo_prompts=1,
        generations=2,
        grpo_learning_rate=0.05,
        kl_weight=10.0,
        test_decisions=2,
    )
    decisions = Decisions(settings)
    stages.warm_up(decisions, tmp_path / "whole", 9)
    shutil.copytree(tmp_path / "whole", tmp_path / "broken")
    # No reply of random weights can be read, so the real rewards would give no gradient.
    by_length = SimpleNamespace(score=lambda _, replies: [[len(one) / 99 for one in replies]] * 3)
    monkeypatch.setattr(stages, "reward_functions", lambda _: reward_functions(by_length))
    stages.reinforce(decisions, tmp_path / "whole", 9)

    steps = []

    def interrupt_once(line: str) -> None:
        steps.append(line.split()[1])
        if len(steps) == 4:
            raise KeyboardInterrupt

    monkeypatch.setattr(watch, "note", interrupt_once)
    with pytest.raises(KeyboardInterrupt):
        stages.reinforce(decisions, tmp_path / "broken", 3)
    stages.reinforce(decisions, tmp_path / "broken", 3)

    assert steps == [f"{step}/5:" for step in (1, 2, 3, 4, 4, 5)]
    assert rows(tmp_path / "broken/grpo.csv") == rows(tmp_path / "whole/grpo.csv")
    warmed, whole = adapter(tmp_path / "whole/sft"), adapter(tmp_path / "whole/grpo")
    torch.testing.assert_close(adapter(tmp_path / "broken/grpo"), whole, rtol=0, atol=0)
    assert not any(whole[name].equal(warmed[name]) for name in warmed)


def test_rewards_that_never_vary_stop_the_run(tiny: Path, tmp_path: Path) -> None:
    flags = f"{SMALL} --model {tiny} --sft-steps 0 --grpo-steps 9 --patience 3"
    ran = python("stocker.train", flags, cwd=tmp_path, status=1)
    assert "not varied within any group for 3 steps" in ran.stderr
    assert "raise --sft-steps" in ran.stderr
    assert not (tmp_path / "run/grpo").exists()


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--curriculum sim_easy,test", "held out"),
        ("--curriculum sim_easy:x", "--curriculum must be like"),
        ("--generations 1", "--generations must be 2 or more"),
        ("--options [1]", "must be a JSON object"),
    ],
)
def test_a_wrong_setting_is_refused_and_leaves_nothing(
    flags: str, cause: str, tmp_path: Path
) -> None:
    assert cause in python("stocker.train", f"{SMALL} {flags}", cwd=tmp_path, status=1).stderr
    assert not any(tmp_path.iterdir())


def test_sharing_prompts_changes_no_logit_gradient_or_reply(tiny: Path) -> None:
    torch.manual_seed(0)
    prompts = torch.randint(9, 999, (2, 7))[[0, 1, 1, 0, 0]]
    ids = torch.hstack([prompts, torch.randint(9, 999, (5, 3))])
    mask = torch.ones_like(ids)
    mask[[1, 2], :2] = 0
    results, tokens_read = [], []
    for shares in (False, True):
        model = AutoModelForCausalLM.from_pretrained(tiny, dtype=torch.float64)
        if shares:
            share_prompts(model)
        sizes = []
        model.get_input_embeddings().register_forward_pre_hook(
            lambda _, inputs, sizes=sizes: sizes.append(inputs[0].numel())
        )
        logits = model(input_ids=ids, attention_mask=mask).logits[:, 2:]
        logits.square().mean().backward()
        tokens_read.append(sum(sizes))
        said = model.generate(
            input_ids=prompts,
            attention_mask=mask[:, :7],
            max_new_tokens=3,
            output_logits=True,
            return_dict_in_generate=True,
        )
        results.append([logits, said.logits, [weights.grad for weights in model.parameters()]])
    torch.testing.assert_close(*results, rtol=1e-4, atol=1e-7)
    assert tokens_read == [5 * 10, 2 * 7 + 5 * 3]


def test_the_gemma_preset_adapts_the_language_model_alone() -> None:
    config = AutoConfig.for_model("gemma4", vision_config={}, audio_config={})
    with torch.device("meta"):
        model = with_adapter(AutoModelForCausalLM.from_config(config), PRESETS["gemma"], None)
    assert any("vision_tower" in name for name, _ in model.named_parameters())
    trained = [name for name, weights in model.named_parameters() if weights.requires_grad]
    assert {"language_model" in name for name in trained} == {True}


def test_trl_learns_only_the_replies_of_a_mandates_traces(tiny: Path, tmp_path: Path) -> None:
    python("stocker", "traces --task mandate_easy --assets 4 --out t.jsonl", cwd=tmp_path)
    traces = Dataset.from_json(str(tmp_path / "t.jsonl"), cache_dir=str(tmp_path))
    config = SFTConfig(
        tmp_path,
        use_cpu=True,
        bf16=False,
        max_steps=1,
        max_length=None,
        per_device_train_batch_size=1,
        save_strategy="no",
        report_to="none",
    )
    trainer = SFTTrainer(str(tiny), args=config, train_dataset=traces)
    assert trainer.train().training_loss > 0
    (labels,) = trainer.data_collator([trainer.train_dataset[59]])["labels"]
    learnt = trainer.processing_class.decode(labels[labels >= 0], skip_special_tokens=True)
    assert json.loads(learnt)["mode"] == "hold"


@pytest.mark.parametrize(
    ("tools", "task", "steps", "action"),
    [
        (StockerTools, "sim_easy", 3, {"side": "buy", "quantity": 9}),
        (PortfolioTools, "mandate_easy", 42, {"target_weights": {}, "mode": "build"}),
    ],
)
def test_trl_plays_an_episode_through_the_tools(
    tiny: Path, tmp_path: Path, tools: type, task: str, steps: int, action: dict
) -> None:
    tokenizer = AutoTokenizer.from_pretrained(tiny, chat_template=qwen3_chat_template)
    model = AutoModelForCausalLM.from_pretrained(tiny, dtype=torch.float32)
    call = f"<tool_call>\n{json.dumps({'name': 'trade', 'arguments': action})}\n</tool_call>"
    said = torch.tensor([tokenizer.encode(call + tokenizer.eos_token)])
    # No model that is small enough calls a tool, so its words are given to it.
    model.generate = lambda input_ids, **_: torch.hstack(
        [input_ids, said.expand(len(input_ids), -1)]
    )
    (row,) = episode_rows(task, 1, steps=steps)
    config = GRPOConfig(
        tmp_path,
        use_cpu=True,
        bf16=False,
        max_steps=1,
        num_generations=2,
        per_device_train_batch_size=2,
        max_tool_calling_iterations=1,
        logging_steps=1,
        save_strategy="no",
        report_to="none",
    )
    trainer = GRPOTrainer(
        model,
        args=config,
        train_dataset=Dataset.from_list([row]),
        processing_class=tokenizer,
        environment_factory=tools,
    )
    trainer.train()

    alone = tools()
    alone.reset(**row)
    alone.trade(**action)
    assert {tool.__name__ for tool in trainer.tools} == {"get_market", "get_portfolio", "trade"}
    assert trainer.state.log_history[0]["reward"] == pytest.approx(alone.get_reward())
    assert trainer.state.log_history[0]["tools/failure_frequency"] == 0
