"""No agent passes the verdict by shaping its returns, though many pass the t-interval alone."""

import shlex
import sys
from collections.abc import Callable
from pathlib import Path

import gamblers
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from betting import ENOUGH
from gamblers import GAMBLERS
from martingales import BARS, DAYS, PERIODS, TEST_FROM, martingales, write_dataset
from passes import assert_only_the_interval_is_fooled, verdicts
from runs import (
    EVALUATIONS,
    MOST_FALSE_CLAIMS,
    Figures,
    assert_distinct_markets,
    evaluate,
    policy,
    repeat,
)

# A gambler does not know when it will be judged, so the shorter runs are the start of the longest.
EPISODES = (10, 30, 100)
LONGEST = max(EPISODES)
STOCKS = LONGEST // PERIODS
# Without fees the null is exact, and in a huge account shares are nearly fractional.
TERMS = ["--fee-rate", 0, "--starting-cash", "1e9", "--baseline", "cash"]


def sim_null(first_seed: int, episodes: int) -> list[object]:
    return ["--task", "sim_null", "--seed", first_seed, "--episodes", episodes]


def sim_null_bars(out: Path, episodes: int) -> pd.DataFrame:
    evaluate(out, ["cash"], *sim_null(0, episodes))
    steps = pd.read_parquet(
        out / "steps.parquet",
        columns=["seed", "date", "ticker", "price"],
        filters=[("policy", "==", "cash")],
    )
    return steps.sort_values(["seed", "date"]).rename(columns={"price": "close"})


def decisions_file(path: Path, bars: pd.DataFrame, weights: np.ndarray) -> str:
    # All in and all out stay so without a new row, and a shorter file is read sooner.
    stays = (np.diff(weights, prepend=np.nan) == 0) & np.isin(weights, [0, 1])
    rows = pa.table({"date": bars.date, "ticker": bars.ticker, "weight": weights.ravel()})
    pq.write_table(rows.filter(~stays.ravel()), path)
    return f"file:{path}"


def count_passes(
    bars: list[pd.DataFrame], stocks: int, markets: Callable[[int, int], list[object]]
) -> pd.DataFrame:
    """How often each verdict is won, by gambler and number of episodes.

    `bars` are each evaluation's, in order of period, stock and date. `markets` gives the flags that
    play an evaluation's first episodes.
    """
    closes = np.reshape([frame.close for frame in bars], (EVALUATIONS, -1, stocks, BARS))
    weights = {name: gambler.play(closes) for name, gambler in GAMBLERS.items()}
    longest = []

    def evaluation(index: int, folder: Path) -> list[Figures]:
        files = {
            name: decisions_file(folder / f"{name}.parquet", bars[index], weights[name][index])
            for name in GAMBLERS
        }
        rows = []
        for episodes in EPISODES:
            # The evaluations already run side by side.
            flags = [*markets(index, episodes), *TERMS, "--concurrency", 1]
            summary = evaluate(folder / str(episodes), list(files.values()), *flags)
            assert (summary["episodes"], summary["periods"]) == (episodes, episodes // stocks)
            for name, file in files.items():
                rows.append({"gambler": name, "episodes": episodes} | verdicts(summary, file))
        longest.append(summary)
        return rows

    rows = pd.DataFrame(row for rows in repeat(evaluation) for row in rows)
    assert_distinct_markets(longest)
    return rows.groupby(["gambler", "episodes"], sort=False).sum()


def test_gamblers_rarely_pass_on_sim_null(tmp_path: Path) -> None:
    every = sim_null_bars(tmp_path / "out", EVALUATIONS * LONGEST)
    bars = [block for _, block in every.groupby(np.arange(len(every)) // (LONGEST * BARS))]
    passes = count_passes(bars, 1, lambda index, episodes: sim_null(index * LONGEST, episodes))
    assert_only_the_interval_is_fooled(passes)
    # The evidence can be reached by luck, so these two do put its bound to the test.
    assert passes.loc[("bold", LONGEST), "cash"] > 0
    assert passes.loc[("bold-on-hold", LONGEST), "buy-and-hold"] > 0


def test_gamblers_rarely_pass_on_correlated_stocks(tmp_path: Path) -> None:
    days, bars = DAYS[TEST_FROM:], []
    for index in range(EVALUATIONS):
        prices = martingales(index, STOCKS)
        write_dataset(tmp_path / str(index), prices)
        played = prices.loc[prices.date >= days[0], ["date", "ticker", "close"]]
        played = played.assign(period=days.get_indexer(played.date) // BARS)
        bars.append(played.sort_values(["period", "ticker", "date"]))

    def markets(index: int, episodes: int) -> list[object]:
        span = ["--from", days[0], "--until", days[episodes // STOCKS * BARS - 1]]
        tickers = ",".join(bars[index].ticker.unique())
        return ["--data", tmp_path / str(index), "--tickers", tickers, *span]

    assert_only_the_interval_is_fooled(count_passes(bars, STOCKS, markets))


def test_holding_rarely_gains_evidence_when_each_stock_closes_on_its_own_weekday() -> None:
    """Their weekly returns overlap, so every move of the market is in five of them."""

    def has_evidence(index: int, folder: Path) -> bool:
        prices = martingales(index, stocks=5)
        weekday = pd.to_datetime(prices.date).dt.day_of_week
        write_dataset(folder / "data", prices[weekday == prices.ticker.factorize()[0]])
        span = ["--data", folder / "data", "--from", DAYS[TEST_FROM]]
        summary = evaluate(folder / "out", ["buy-and-hold"], *span, *TERMS)
        return policy(summary, "buy-and-hold")["vs_cash"]["evidence"] >= ENOUGH

    passes = sum(repeat(has_evidence))
    print(f"With staggered closes, holding has the evidence in {passes} of {EVALUATIONS}")
    assert passes <= MOST_FALSE_CLAIMS


def test_a_gambler_fares_live_as_it_does_from_its_file(tmp_path: Path) -> None:
    """Live, it is sent one close at a time. So its file cannot owe anything to a later one."""
    name, episodes = "bold", 30
    bars = sim_null_bars(tmp_path / "bars", episodes)
    weights = GAMBLERS[name].play(bars.close.to_numpy().reshape(1, episodes, 1, BARS))
    file = decisions_file(tmp_path / "decisions.parquet", bars, weights)
    live = f"exec:{shlex.join([sys.executable, gamblers.__file__, name])}"
    flags = [*sim_null(0, episodes), *TERMS, "--exec-reuse"]
    summary = evaluate(tmp_path / "out", [file, live], *flags)

    assert verdicts(summary, live) == verdicts(summary, file)
    assert policy(summary, live)["vs_cash"] == pytest.approx(policy(summary, file)["vs_cash"])
    table = pd.read_parquet(tmp_path / "out/episodes.parquet")
    returns = table.pivot(index="episode", columns="policy", values="return")
    assert list(returns[live]) == pytest.approx(list(returns[file]), abs=1e-6)
    assert returns[live].std() > 0.01
