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
from trl import SFTConfig, SFTTrainer

from commands import ENV, python, read
from harness import run
from stocker._cli import UserError
from stocker.train import examples, stages, watch
from stocker.train.__main__ import train
from stocker.train.examples import Decisions
from stocker.train.rewards import reward_functions
from stocker.train.settings import PRESETS

SMALL = (
    "--preset cpu --out run --grpo-prompts 1 --test-decisions 4 --test-episodes 0 --save-every 2"
)
# The command, killed from within: from outside, the kill could come after its end.
KILLED = """
import os, signal
from stocker.train import __main__, watch
watch.note = lambda line: line.startswith("sft 3/") and os.kill(os.getpid(), signal.SIGKILL)
__main__.main()
"""


def adapter(folder: Path) -> dict[str, torch.Tensor]:
    return load_file(folder / "adapter_model.safetensors")


def rows(path: Path) -> list[dict[str, str]]:
    return list(csv.DictReader(path.read_text().splitlines()))


def test_the_warm_up_and_grpo_each_change_the_adapter(tmp_path: Path) -> None:
    # The warm-up leaves both answers likely, so some rewards differ.
    flags = f"{SMALL} --sft-steps 12 --sft-batch 2 --sft-learning-rate 0.005"
    flags += ' --grpo-prompts 4 --grpo-steps 2 --test-episodes 3 --options {"steps":4}'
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
    assert len(read(out / "comparison.json")["influence"]["specialists"]) == 7
    summary = read(out / "episodes/sim_easy-validation-3/summary.json")
    assert summary["episodes"] == 3
    assert summary["conclusion"] in ran.stdout
    assert re.search(r"Of grpo-\w{8}'s 12 replies", ran.stdout)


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
        test_episodes=0,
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
    monkeypatch.setattr(examples, "reward_functions", lambda _: reward_functions(by_length))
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
        ("--test-split train", "--test-split must be one of"),
        ("--test-source train", "train is not held out"),
        ("--vllm", "--vllm needs a GPU"),
        ("--curriculum sim_easy,mandate_easy", "a run on mandates cannot play sim_easy"),
        ("--preset mandate", "--test-decisions does not apply to mandates"),
    ],
)
def test_a_wrong_setting_is_refused_and_leaves_nothing(
    flags: str, cause: str, tmp_path: Path
) -> None:
    assert cause in python("stocker.train", f"{SMALL} {flags}", cwd=tmp_path, status=1).stderr
    assert not any(tmp_path.iterdir())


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
