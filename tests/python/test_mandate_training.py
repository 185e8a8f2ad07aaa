"""The `mandate` preset: its days, their rewards, and a whole run on a tiny model."""

import csv
from dataclasses import replace
from pathlib import Path

import pytest

from commands import python, read
from stocker._cli import UserError
from stocker.train.mandates import MandateDays
from stocker.train.rubric import WEIGHTS
from stocker.train.settings import PRESETS

SETTINGS = replace(PRESETS["mandate"], sft_steps=0, grpo_steps=15)


def scores(days: MandateDays, replies: list[str]) -> dict[str, list[float]]:
    given = {
        "completions": [[{"content": reply}] for reply in replies],
        "day": list(range(len(replies))),
        "log_metric": lambda *_: None,
    }
    parts = {one.__name__: [weight * x for x in one(**given)] for one, weight in days.rewards()}
    return parts | {"total": [sum(each) for each in zip(*parts.values(), strict=True)]}


def test_the_baselines_reply_scores_about_nothing_and_a_breach_or_babble_less() -> None:
    days = MandateDays(SETTINGS)
    days.warm_up = days.curriculum
    taught = scores(days, [row["completion"][0]["content"] for row in days.sft_rows()])
    assert taught["format"] == [0] * 30
    assert sorted(map(abs, taught["total"]))[25] < 0.002
    sold = scores(days, ['{"mode": "de_risk", "target_weights": [0, 0]}'] * 30)
    assert max(sold["compliance"]) <= 0
    assert sum(total < -0.004 for total in sold["total"]) > 20
    babble, held = scores(days, ["Well"] * 30), scores(days, ["hold"] * 30)
    assert all(a < b for a, b in zip(babble["total"], held["total"], strict=True))


def test_the_days_follow_the_curriculum_and_a_hard_level_recalls_its_mandates() -> None:
    settings = replace(SETTINGS, curriculum="mandate_easy,mandate_hard", options='{"assets": 2}')
    days = MandateDays(replace(settings, grpo_steps=3)).curriculum
    assert [day.options["task_id"] for day in days] == ["mandate_easy"] * 3 + ["mandate_hard"] * 3
    assert all(day.observation["mandates"] is None for day in days[3:])
    assert all("Mandates: at " in day.prompt[1]["content"] for day in days)


@pytest.mark.parametrize("change", [{"options": '{"split": "train"}'}, {"seed": 1000}])
def test_what_is_held_out_is_refused(change: dict) -> None:
    with pytest.raises(UserError, match="held out"):
        MandateDays(replace(SETTINGS, **change))


def test_a_test_that_cannot_be_played_is_refused_before_the_training() -> None:
    with pytest.raises(UserError, match="at least 84"):
        MandateDays(replace(SETTINGS, test_source="mandate_hard"))


def test_a_run_has_a_curve_for_each_part_and_a_result_beside_the_baselines(
    tiny: Path, tmp_path: Path
) -> None:
    flags = f"--preset mandate --model {tiny} --out run --sft-steps 1 --sft-batch 1 --grpo-steps 1"
    ran = python("stocker.train", f"{flags} --generations 2 --test-episodes 2", cwd=tmp_path)
    (row,) = csv.DictReader((tmp_path / "run/grpo.csv").read_text().splitlines())
    assert list(row)[1:10] == [*WEIGHTS, "format", "unreadable"]
    policies = read(tmp_path / "run/episodes/mandate_easy-validation-2/summary.json")["policies"]
    names = [policy["name"].split("-")[0] for policy in policies[2:]]
    assert names == ["sft", "grpo", "random", "filter", "compliant"]
    assert "84 replies, 84 could not be read" in ran.stdout
    assert python("stocker.train.judge", "run", cwd=tmp_path).stdout.strip() == ran.stdout.strip()
