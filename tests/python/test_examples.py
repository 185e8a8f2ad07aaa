"""The training prompts, and the rewards."""

import json
import re
from collections import Counter
from dataclasses import replace
from pathlib import Path

import pytest

from chat_server import MODEL, Refusal, chat_server, role_of
from harness import BIN_DIR, run
from stocker import _native
from stocker._cli import UserError
from stocker.local import Dataset, Env
from stocker.train.__main__ import claim
from stocker.train.examples import Decisions, prompts_folder
from stocker.train.settings import PRESETS, PROMPTS
from stocker.train.tools import StockerTools, episode_rows

DATASET = Dataset()
RECIPE = {
    "source": "sim_easy",
    "held_out": False,
    "count": 60,
    "per_episode": 2,
    "seed": 0,
    "futures": 8,
    "holds": 5,
    "options": {},
}


def examples(native: dict | None = None, **recipe: object) -> _native.Examples:
    made = _native.Examples(DATASET, **native or {})
    made.add(RECIPE | recipe)
    return made


def reply(side: str, quantity: int) -> str:
    return json.dumps({"side": side, "quantity": quantity})


def totals(made: _native.Examples, number: int, replies: list[str]) -> list[float]:
    return [sum(parts) for parts in zip(*made.score([number] * len(replies), replies), strict=True)]


def vote(request: dict) -> str:
    return json.dumps({"signal": len(str(request)) % 10 / 10, "confidence": 1})


def follow(refusal: pytest.ExceptionInfo, *flags: object, **where: object) -> None:
    """Runs the `stocker precache` that a refusal advises."""
    run(BIN_DIR / "stocker", *str(refusal.value).split("run: stocker ")[1].split(), *flags, **where)


@pytest.mark.parametrize("prompts", ["", *PROMPTS])
@pytest.mark.parametrize("cached", [False, True])
def test_a_training_prompt_is_the_one_sent_at_inference(
    tmp_path: Path, prompts: str, cached: bool
) -> None:
    folder = prompts_folder(replace(PRESETS["cpu"], prompts=prompts))
    flags = ["--steps", "2", *(["--prompts", folder] if folder else [])]
    native, recipe = (
        {"prompts": folder},
        {"source": "train", "count": 12, "options": {"steps": 2, "mask": True}},
    )
    if cached:
        native |= {"votes_of": MODEL, "cache_dir": tmp_path}
        with pytest.raises(ValueError, match="stocker precache --split train") as refusal:
            examples(native, **recipe)
        with chat_server(vote) as model:
            follow(refusal, *flags, env=model.env, cwd=tmp_path)
        with pytest.raises(ValueError, match="no votes for the chart_pattern specialist"):
            examples(native | {"text_only": True}, **recipe)
    example = next(one for one in examples(native, **recipe) if one["observation"]["position"])

    # One buy on the first day reaches the example's portfolio on the second.
    order = reply("buy", example["observation"]["position"])
    flags += ["--task", example["observation"]["task_id"], "--mask"]
    flags += [] if cached else ["--mock-specialists"]
    with chat_server(lambda ask: order if role_of(ask) == "moderator" else vote(ask)) as model:
        run(BIN_DIR / "stocker-inference", *flags, env=model.env, cwd=tmp_path)
    first, second = (request["messages"] for request in model.requests)
    assert second == example["messages"] != first


def test_a_day_that_is_half_cached_is_refused_and_only_a_true_abstention_is_one(
    tmp_path: Path,
) -> None:
    native = {"votes_of": MODEL, "cache_dir": tmp_path, "reasoning_effort": "low"}
    recipe = {"count": 1, "options": {"steps": 1}}
    with pytest.raises(ValueError, match="--reasoning-effort low") as refusal:
        examples(native, **recipe)
    with chat_server(lambda ask: "Who knows?" if role_of(ask) == "news" else vote(ask)) as model:
        where = {"env": model.env, "cwd": tmp_path}
        follow(refusal, "--steps", "1", "--max-calls", "3", status=3, **where)
        with pytest.raises(ValueError, match=r"no votes for the \w+ specialist at step 1"):
            examples(native, **recipe)
        follow(refusal, "--steps", "1", **where)
    votes = examples(native, **recipe)[0]["votes"]
    assert [(vote["name"], vote["rationale"]) for vote in votes if vote.get("abstained")] == [
        ("news", "abstained: the reply has no whole JSON object")
    ]


def test_votes_made_without_the_chart_are_trained_on_only_as_such(tmp_path: Path) -> None:
    def blind(request: dict) -> str:
        if "image_url" in json.dumps(request):
            raise Refusal("image input")
        return vote(request)

    native = {"votes_of": MODEL, "cache_dir": tmp_path}
    recipe = {"count": 1, "options": {"steps": 1}}
    with pytest.raises(ValueError, match="stocker precache") as refusal:
        examples(native, **recipe)
    with chat_server(blind) as model:
        follow(refusal, "--steps", "1", env=model.env, cwd=tmp_path)
    with pytest.raises(ValueError, match=r"chart_pattern.*train with --text-only"):
        examples(native, **recipe)
    votes = examples(native | {"text_only": True}, **recipe)[0]["votes"]
    assert not any(vote.get("abstained") for vote in votes)


@pytest.mark.parametrize(("image_tokens", "left_out"), [(0, ["unseen_image"]), (256, [])])
def test_training_says_if_the_server_dropped_the_chart_in_silence(
    tmp_path: Path, capsys: pytest.CaptureFixture, image_tokens: int, left_out: list[str]
) -> None:
    def tokens(request: dict) -> int:
        text, images = re.subn(r"data:image[^']+", "", str(request["messages"]))
        return len(text) // 3 + 150 + images * image_tokens

    small = replace(PRESETS["cpu"], curriculum="sim_easy", sft_steps=1, sft_batch=1, grpo_steps=0)
    cached = {"votes_of": MODEL, "cache_dir": str(tmp_path)}
    settings = replace(small, test_decisions=2, options='{"steps": 2}', **cached)
    with chat_server(vote, tokens) as model:
        for split in ("train", "validation"):
            with pytest.raises(UserError, match=f"stocker precache.*--split {split}") as refusal:
                Decisions(settings)
            follow(refusal, "--steps", "2", env=model.env, cwd=tmp_path)
    claim(Decisions(settings), tmp_path / "run", devices=1)
    assert json.loads((tmp_path / "run/manifest.json").read_text())["left_out"] == left_out
    assert ("seems to drop the chart" in capsys.readouterr().err) == bool(left_out)

    def resumed_from(earlier: list[str]) -> list[str]:
        manifest = tmp_path / "run/manifest.json"
        manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"left_out": earlier}))
        claim(Decisions(settings), tmp_path / "run", devices=1)
        return json.loads(manifest.read_text())["left_out"]

    assert resumed_from(["schema"]) == ["schema", *left_out]
    # A finished run has used none of the votes that are in the cache now.
    (tmp_path / "run/comparison.json").touch()
    assert resumed_from(["schema"]) == ["schema"]


@pytest.mark.parametrize("source", ["train", "sim_hard"])
def test_portfolios_are_empty_part_and_fully_invested(source: str) -> None:
    seen = [example["observation"] for example in examples(source=source, count=300)]
    kinds = Counter(
        (one["position"] > 0, one["cash"] < 0.05 * one["portfolio_value"]) for one in seen
    )
    assert len(kinds) == 3
    assert min(kinds.values()) > 50


@pytest.mark.parametrize(
    "recipe",
    [
        {"source": "test"},
        {"source": "validation"},
        {"source": "test-3"},
        {"source": "task_easy"},
        {"seed": 2_000_000_000},
        {"seed": 999_999_990},
        {"source": "train", "options": {"ticker": "AAPL", "start": "2022-06-01"}},
        {"options": {"split": "test"}},
    ],
)
def test_what_is_held_out_is_refused(recipe: dict) -> None:
    with pytest.raises(ValueError, match="held out"):
        examples(**recipe)


def test_a_run_follows_its_curriculum_and_is_tested_on_other_markets() -> None:
    decisions = Decisions(replace(PRESETS["gemma"], grpo_steps=10, sft_steps=3, test_decisions=9))
    tasks = [
        decisions.examples[row["example"]]["observation"]["task_id"]
        for row in decisions.grpo_rows()
    ]
    assert [task.split("-")[0] for task in tasks] == [
        *["sim_easy"] * 16,
        *["sim_medium"] * 12,
        *["sim_hard"] * 8,
        *["train"] * 4,
    ]
    assert min(decisions.examples[number]["seed"] for number in decisions.held_out) == 10**9
    lessons = [row["completion"][0]["content"] for row in decisions.sft_rows()]
    formats, feasibilities, _ = decisions.examples.score(decisions.warm_up, lessons)
    assert formats == feasibilities == [0] * 24


def test_each_step_has_clear_votes_both_ways_in_cash_and_in_stock() -> None:
    settings = replace(PRESETS["cpu"], curriculum="sim_easy", grpo_steps=10, futures=1)
    decisions = Decisions(replace(settings, sft_steps=0, test_decisions=2))
    examples = [decisions.examples[number] for number in decisions.curriculum]
    votes = [example["teachers"]["consensus"] for example in examples]
    seen = [example["observation"] for example in examples]
    assert [vote > 0 for vote in votes] == [False, True] * 20
    assert [one["position"] > one["max_buy"] for one in seen] == [False, False, True, True] * 10
    assert min(abs(vote) for vote in votes) > 0.2


def test_the_outcome_is_the_environments_reward_less_that_of_holding() -> None:
    options = {"steps": 8, "slippage": 0.002, "fill": "next_open"}
    made = examples(source="train", per_episode=8, count=16, options=options)
    firsts = [number for number, one in enumerate(made) if one["observation"]["step_number"] == 1]
    assert len(firsts) == 2
    for number in firsts:
        env = Env(DATASET)
        env.reset(task_id=made[number]["observation"]["task_id"], **options)
        actions = [{"side": "buy", "quantity": 7}, *[{"side": "hold"}] * 5]
        expected = sum(env.step(action)["reward"] for action in actions)
        assert made.score([number], [reply("buy", 7)]) == ([0], [0], [pytest.approx(expected)])


@pytest.mark.parametrize("source", ["train", "sim_easy"])
@pytest.mark.parametrize(
    "options", [{}, {"slippage": 0.02, "fill": "next_open", "drawdown_weight": 1, "mask": True}]
)
def test_an_unreadable_or_infeasible_order_ranks_below_every_feasible_one(
    source: str, options: dict
) -> None:
    made = examples(source=source, options=options)
    for number, example in enumerate(made):
        limits = {
            "buy": example["observation"]["max_buy"],
            "sell": example["observation"]["position"],
        }
        feasible = [reply(side, shares) for side in limits for shares in range(limits[side] + 1)]
        beyond = [reply(side, limits[side] + more) for side in limits for more in (1, 10**30)]
        unreadable = ["", "buy", reply("short", 1), reply("buy", -1), reply("buy", 1)[:-1]]
        assert max(totals(made, number, unreadable)) < min(totals(made, number, beyond))
        assert max(totals(made, number, beyond)) < min(
            totals(made, number, [*feasible, reply("hold", 0)])
        )
        capped, asked = made.score([number] * 2, [reply("buy", limits["buy"]), beyond[1]])[2]
        assert capped == asked


@pytest.mark.parametrize("source", ["train", "sim_easy"])
def test_a_weight_is_scored_as_the_order_that_it_becomes(source: str) -> None:
    made = examples(source=source, options={"mask": source == "train", "fill": "next_open"})
    sides = Counter()
    for number, example in enumerate(made):
        for weight in (0, 0.3, 1):
            answer = json.dumps({"target_weight": weight})
            order = _native.read_order(answer, example["observation"])
            sides[order["side"]] += 1
            formats, feasibilities, outcomes = made.score([number] * 2, [answer, json.dumps(order)])
            assert (formats, feasibilities, outcomes[0]) == ([0, 0], [0, 0], outcomes[1])
    assert len(sides) == 3


@pytest.mark.parametrize(
    ("prompts", "answers"),
    [
        ("in-or-out", ['{"target_weight":1}', '{"target_weight":0}']),
        (
            "weight",
            ['{"target_weight":1,"rationale":""}', '{"target_weight":0.0,"rationale":""}'],
        ),
    ],
)
def test_the_balanced_warm_up_alternates_whatever_the_votes(prompts: str, answers: list) -> None:
    settings = replace(PRESETS["cpu"], prompts=prompts, grpo_steps=0, test_decisions=2, futures=1)
    lessons = [row["completion"][0]["content"] for row in Decisions(settings).sft_rows()]
    assert lessons == answers * 72


def test_more_futures_leave_less_luck_in_an_outcome() -> None:
    def mean_square(futures: int) -> float:
        made = examples(source="sim_null", count=200, futures=futures)
        _, _, outcomes = made.score(range(200), [reply("buy", 10**6)] * 200)
        return sum(outcome**2 for outcome in outcomes)

    assert mean_square(16) < mean_square(1) / 8


def test_the_tools_score_a_whole_episode_even_if_the_model_stops() -> None:
    tools, env = StockerTools(), Env(DATASET)
    (row,) = episode_rows("sim_easy", 1, seed=5, steps=4)
    assert "for 4 days" in tools.reset(**row)
    assert "headlines" in tools.get_market()
    assert '"position":3' in tools.trade("buy", 3)
    env.reset(task_id="sim_easy", seed=5, steps=4)
    actions = [{"side": "buy", "quantity": 3}, *[{"side": "hold"}] * 3]
    expected = sum(env.step(action)["reward"] for action in actions)
    assert tools.get_reward() == pytest.approx(expected) != 0
    with pytest.raises(ValueError, match="done"):
        tools.trade("hold")
    for row in [*episode_rows("test-1", 1), *episode_rows("sim_easy", 1, split="test")]:
        with pytest.raises(ValueError, match="held out"):
            tools.reset(**row)
        assert (tools.get_market(), tools.get_reward()) == ("{}", 0)


def test_the_tools_play_history_masked_unless_told_otherwise() -> None:
    def ticker(**options: bool) -> str:
        tools = StockerTools()
        tools.reset(**episode_rows("train", 1, **options)[0])
        return json.loads(tools.get_market())["ticker"]

    assert ticker() == ticker(mask=True) != ticker(mask=False)
