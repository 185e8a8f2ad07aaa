"""The runs and policies that each release stored. `tests/whole/released` has the other files."""

import json
import shutil
from pathlib import Path

import pytest

from commands import python, read
from harness import ROOT
from stocker._native import features_of
from stocker.local import Env
from stocker.ppo.policy import Policy

RELEASES = sorted(path.parent for path in (ROOT / "tests/released").glob("*/runs.json"))
each_release = pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)


def resume(release: Path, module: str, folder: Path) -> str:
    flags = read(release / "runs.json")[module]
    ran = python(f"stocker.{module}", f"{flags} --out run", cwd=folder)
    assert read(folder / "run/manifest.json") == read(release / module / "manifest.json")
    return ran.stdout


def test_there_is_a_release() -> None:
    assert RELEASES


@each_release
def test_a_ppo_policy_acts_as_it_did(release: Path) -> None:
    seen = [Env().reset(task_id="sim_easy", seed=seed)["observation"] for seed in range(8)]
    weights = Policy.load(release / "ppo").weights([features_of(one) for one in seen])
    recorded = json.loads((release / "ppo/weights.json").read_text())
    assert weights.ravel().tolist() == pytest.approx(recorded, abs=1e-12)
    assert len(set(recorded)) > 1


@each_release
def test_a_training_run_is_taken_up_again(release: Path, tmp_path: Path) -> None:
    shutil.copytree(release / "train", tmp_path / "run")
    # The adapter is PEFT's format, and was not kept. Its folder marks the stage as done.
    (tmp_path / "run/sft").mkdir()
    assert "2 held-out decisions of sim_easy" in resume(release, "train", tmp_path)
    other = python("stocker.train", "--preset cpu --grpo-steps 0 --out run", cwd=tmp_path, status=1)
    assert "holds a run with other sft_steps" in other.stderr


@each_release
def test_a_tuning_run_keeps_its_trials_and_its_choice(release: Path, tmp_path: Path) -> None:
    shutil.copytree(release / "tune", tmp_path / "run")
    (tmp_path / "run/result.json").unlink()
    resume(release, "tune", tmp_path)
    now, recorded = read(tmp_path / "run/result.json"), read(release / "tune/result.json")
    for name in ("parameters", "trials", "train", "validation", "test"):
        assert now[name] == recorded[name]
