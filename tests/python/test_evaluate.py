"""`stocker.evaluate`, with each form of agent."""

import asyncio
import datetime
import functools
import html
import re
import signal
import threading
from pathlib import Path

import numpy as np
import pytest

import stocker
from commands import python, read
from harness import ROOT
from stocker.local import Dataset

SMALL = {"task": "sim_easy", "episodes": 4, "steps": 5}


def trend(observation):
    return {"target_weight": 1 if observation["trailing"]["return_20d"] > 0 else 0}


class Counting:
    """It is wrong as soon as two episodes share it."""

    def reset(self):
        self.steps = 0

    def act(self, observation):
        self.steps += 1
        assert self.steps == observation["step_number"]
        return trend(observation)


class Follower:
    def act(self, observation):
        return trend(observation)


class CountingAsync(Counting):
    async def reset(self):
        super().reset()

    async def act(self, observation):
        await asyncio.sleep(0)
        return super().act(observation)


async def trend_async(observation):
    return trend(observation)


def figures(result):
    return result.summary["policies"][2] | {"name": None}


def test_the_manuals_notebook_cell_evaluates_an_agent_that_needs_200_days() -> None:
    cell = re.search(r"```python\n(.*?)```", (ROOT / "docs/agents.md").read_text(), re.DOTALL)[1]
    assert len(cell.splitlines()) <= 10
    assert "history=200" in cell
    exec(cell, names := {})
    result = names["result"]
    assert result.summary["policies"][2]["name"] == "above_average"
    assert 0.2 < result.summary["policies"][2]["exposure"] < 0.8
    assert len(result.episodes) == 3 * result.summary["episodes"]
    assert len(result.steps) == result.episodes.steps.sum()
    assert html.escape(result.report) in result._repr_html_()
    assert result.summary["conclusion"] in repr(result)


def test_it_gives_the_commands_figures(tmp_path: Path) -> None:
    def momentum_again(observation):
        wants_in = observation["trailing"]["return_60d"] > 0
        return {"side": "hold"} if wants_in == (observation["position"] > 0) else wants_in

    span = {"tickers": ["AAPL", "TSLA"], "from_": datetime.date(2022, 6, 1), "until": "2023-03-01"}
    result = stocker.evaluate(momentum_again, name="momentum", steps=30, data=Dataset(), **span)
    flags = "--tickers AAPL,TSLA --from 2022-06-01 --until 2023-03-01 --steps 30"
    python("stocker", f"eval --policy momentum {flags} --out out", cwd=tmp_path)
    assert result.summary == read(tmp_path / "out/summary.json")


def test_each_sealed_run_plays_markets_of_its_own() -> None:
    runs = [stocker.evaluate(trend, sealed=sealed, **SMALL) for sealed in (True, True, False)]
    assert len({run.summary["policies"][1]["vs_cash"]["mean"] for run in runs}) == 3
    assert ["markets were sealed" in run.report for run in runs] == [True, True, False]


@pytest.mark.parametrize(
    ("agent", "name", "concurrency"),
    [
        (trend, "trend", 3),
        (trend_async, "trend_async", None),
        (lambda seen: trend_async(seen), "agent", None),  # noqa: PLW0108
        (lambda seen: np.float32(trend(seen)["target_weight"]), "agent", None),
        (Counting(), "Counting", None),
        (Counting().act, "act", None),
        (functools.partial(CountingAsync().act), "act", None),
        (Counting, "Counting", 3),
        (CountingAsync(), "CountingAsync", None),
        (CountingAsync, "CountingAsync", None),
    ],
)
def test_every_form_of_agent_plays_alike(agent, name, concurrency) -> None:
    result = stocker.evaluate(agent, concurrency=concurrency, **SMALL)
    assert result.summary["policies"][2]["name"] == name
    assert figures(result) == figures(stocker.evaluate(trend, **SMALL))


def test_episodes_overlap_where_that_is_safe_even_within_a_notebooks_loop() -> None:
    on_the_loop, on_threads = asyncio.Barrier(4), threading.Barrier(4, timeout=30)

    async def waits(_):
        await asyncio.wait_for(on_the_loop.wait(), 30)
        return 0

    async def cell():
        return stocker.evaluate(waits, **SMALL)

    assert asyncio.run(cell()).summary["episodes"] == 4
    assert (
        stocker.evaluate(lambda _: on_threads.wait() > 9, concurrency=4, **SMALL).summary[
            "episodes"
        ]
        == 4
    )
    for stateful in (Counting(), Counting().act):
        with pytest.raises(ValueError, match="only one episode at a time"):
            stocker.evaluate(stateful, concurrency=2, **SMALL)


@pytest.mark.parametrize(
    ("agent", "may_remember"),
    [
        (trend, False),
        (Counting, False),
        (Counting(), True),
        (Follower(), True),
        (Follower().act, True),
        (functools.partial(trend), False),
        (functools.partial(Follower().act), True),
    ],
)
def test_one_object_for_all_real_episodes_is_warned_of(agent, may_remember) -> None:
    warnings = stocker.evaluate(agent, task="all", steps=2).summary["warnings"]
    assert any("may have remembered" in warning for warning in warnings) == may_remember


def test_crashing_when_it_loses_gains_an_agent_nothing(tmp_path: Path) -> None:
    def tries_again(observation):
        if observation["step_number"] == 1:
            return 0 if (tmp_path / "lost").exists() else 1
        if observation["portfolio_value"] < 10_000 and not (tmp_path / "lost").exists():
            (tmp_path / "lost").touch()
            raise RuntimeError
        return {"side": "hold"}

    options = {"task": "task_hard", "steps": 6, "out": tmp_path / "out"}
    with pytest.raises(RuntimeError):
        stocker.evaluate(tries_again, **options)
    with pytest.warns(UserWarning, match="their orders stand"):
        _, held, own = stocker.evaluate(tries_again, **options).summary["policies"]
    assert own["mean_return"] == held["mean_return"] < 0


def test_the_chart_is_shown_and_notes_are_kept() -> None:
    def looks(observation):
        return {"side": "hold", "notes": observation["chart_png"][1:4].decode()}

    result = stocker.evaluate(looks, name="<b>", task="task_easy", steps=2, chart=True)
    assert result.steps[result.steps.policy == "<b>"].notes.tolist() == ["PNG", "PNG"]
    assert "<b>" not in result.report
    odd = {"side": "hold", "notes": [float("nan"), datetime.date(2020, 1, 2)]}
    assert stocker.evaluate(lambda _: odd, **SMALL).steps.notes.iloc[-1] == '[NaN, "2020-01-02"]'


def test_an_agents_error_is_raised_and_the_run_resumes(tmp_path: Path) -> None:
    seen = []

    def fragile(observation):
        seen.append(observation)
        if len(seen) == 12:
            raise KeyError("mine")
        return trend(observation)

    with pytest.raises(KeyError, match="mine") as raised:
        stocker.evaluate(fragile, out=tmp_path, **SMALL)
    assert "at step 2 of sim_easy" in raised.value.__notes__[0]
    with pytest.warns(UserWarning, match="3 episodes .* were begun before"):
        result = stocker.evaluate(fragile, out=tmp_path, **SMALL)
    assert len(seen) == 12 + 2 * 5
    assert figures(result) == figures(stocker.evaluate(trend, **SMALL))


def test_one_of_several_agents_may_fail_and_another_be_the_baseline() -> None:
    agents = {"good": trend, "bad": lambda _: 1 / 0}
    with pytest.warns(UserWarning, match="bad has no figures.*ZeroDivisionError"):
        result = stocker.evaluate(agents, baseline=Counting, policies=["mock"], **SMALL)
    assert set(result.episodes.policy) == {"cash", "buy-and-hold", "good", "mock", "Counting"}
    assert result.summary["gate"]["baseline"] == "Counting"


@pytest.fixture
def interruptible():
    """A shell's background job ignores Ctrl-C, and Python then does too."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


@pytest.mark.usefixtures("interruptible")
@pytest.mark.parametrize("is_async", [False, True])
def test_ctrl_c_stops_an_episode_and_frees_the_folder(is_async, tmp_path: Path) -> None:
    def interrupts(_):
        signal.raise_signal(signal.SIGINT)

    async def hangs(observation):
        interrupts(observation)
        await asyncio.sleep(60)

    with pytest.raises(KeyboardInterrupt):
        stocker.evaluate(hangs if is_async else interrupts, out=tmp_path, task="task_easy")
    assert stocker.evaluate(trend, out=tmp_path, **SMALL).summary["episodes"] == 4


@pytest.mark.parametrize(
    ("agent", "options", "error", "cause"),
    [
        (trend, SMALL | {"fee": 0}, ValueError, "--fee"),
        (trend, {}, ValueError, "say what to play"),
        (trend, {"tickers": [], "from_": "2022-01-01"}, ValueError, "tickers is empty"),
        (trend, SMALL | {"name": "cash"}, ValueError, "two policies are named"),
        ("momentum", SMALL, TypeError, "policies="),
        (lambda _: None, SMALL, ValueError, "gave no valid action"),
        (lambda _: 2, SMALL, ValueError, "target_weight: must be"),
        (lambda _: float("nan"), SMALL, ValueError, "float"),
    ],
)
def test_a_mistake_is_named(agent, options, error, cause) -> None:
    with pytest.raises(error, match=cause):
        stocker.evaluate(agent, **options)
