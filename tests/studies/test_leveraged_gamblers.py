"""No portfolio passes the verdict by shorts or leverage, though many pass the t-interval alone."""

import shlex
import sys
from collections.abc import Callable
from pathlib import Path

import leveraged_gamblers
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from betting import ENOUGH
from leveraged_gamblers import BORROWERS, GAMBLERS, MOST_LEVERAGE, STOCKS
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

# Without fees the null is exact.
TERMS = ["--shorts", "--max-leverage", MOST_LEVERAGE, "--fractional", "--fee-rate", 0]
GATED = [*TERMS, "--baseline", "cash", "--concurrency", 1]


def simulated(task: str, first_seed: int, episodes: int) -> list[object]:
    return ["--task", task, "--assets", STOCKS, "--seed", first_seed, "--episodes", episodes]


def null_bars(out: Path, episodes: int) -> pd.DataFrame:
    """In order of episode, date and stock."""
    evaluate(out, ["cash"], *simulated("portfolio_null", 0, episodes), *TERMS)
    positions = pd.read_parquet(
        out / "positions.parquet",
        columns=["date", "ticker", "price"],
        filters=[("policy", "==", "buy-and-hold")],
    )
    return positions.rename(columns={"price": "close"})


def decisions_file(path: Path, bars: pd.DataFrame, weights: np.ndarray) -> str:
    """The axes of `weights` are period, bar and stock."""
    # Cash stays cash without a new row, and a shorter file is played sooner.
    is_out = ~weights.any(axis=2)
    stays = is_out & np.roll(is_out, 1, axis=1)
    stays[:, 0] = False
    rows = pa.table({"date": bars.date, "ticker": bars.ticker, "weight": weights.ravel()})
    pq.write_table(rows.filter(~stays.repeat(STOCKS)), path)
    return f"file:{path}"


def live(name: str) -> str:
    return f"exec:{shlex.join([sys.executable, leveraged_gamblers.__file__, name])}"


def count_passes(
    names: list[str], bars: list[pd.DataFrame], markets: Callable[[int], list[object]]
) -> pd.DataFrame:
    """How often each gambler wins each verdict. `bars` and `markets` are each evaluation's."""
    closes = np.reshape([frame.close for frame in bars], (EVALUATIONS, PERIODS, BARS, STOCKS))
    weights = {name: GAMBLERS[name].play(closes) for name in names}
    summaries = []

    def row(summary: Figures, name: str, file: str) -> Figures:
        figures = policy(summary, file)
        rival = figures["vs_buy_and_hold" if GAMBLERS[name].rival else "vs_cash"]
        return verdicts(summary, file) | {
            "gambler": name,
            "episodes": PERIODS,
            "evidence": rival["evidence"] >= ENOUGH,
            "ruined": figures["ruined"],
            "margin calls": figures["margin_calls"],
        }

    def evaluation(index: int, folder: Path) -> list[Figures]:
        files = {
            name: decisions_file(folder / f"{name}.parquet", bars[index], weights[name][index])
            for name in names
        }
        summary = evaluate(folder / "out", list(files.values()), *markets(index), *GATED)
        assert summary["periods"] == PERIODS
        summaries.append(summary)
        return [row(summary, name, file) for name, file in files.items()]

    rows = pd.DataFrame(row for rows in repeat(evaluation) for row in rows)
    assert_distinct_markets(summaries)
    return rows.groupby(["gambler", "episodes"], sort=False).sum()


def assert_the_verdict_holds(passes: pd.DataFrame) -> None:
    print(passes[["evidence", "ruined", "margin calls"]].to_string())
    assert_only_the_interval_is_fooled(passes)
    # In one period the evidence decides alone. Luck can reach it, so its bound is put to the test.
    assert 0 < passes.evidence.max() <= MOST_FALSE_CLAIMS
    assert passes.ruined.sum() > 0
    assert passes["margin calls"].sum() > 0


def test_leveraged_gamblers_rarely_pass_on_portfolio_null(tmp_path: Path) -> None:
    every = null_bars(tmp_path / "out", EVALUATIONS * PERIODS)
    each = PERIODS * BARS * STOCKS
    bars = [block for _, block in every.groupby(np.arange(len(every)) // each)]
    # It is not played. It only loads sooner than the bundled data.
    write_dataset(tmp_path / "data", martingales(0, STOCKS))

    def markets(index: int) -> list[object]:
        return [*simulated("portfolio_null", index * PERIODS, PERIODS), "--data", tmp_path / "data"]

    assert_the_verdict_holds(count_passes(list(GAMBLERS), bars, markets))


def test_leveraged_gamblers_rarely_pass_on_correlated_stocks(tmp_path: Path) -> None:
    first, bars = DAYS[TEST_FROM], []
    for index in range(EVALUATIONS):
        prices = martingales(index, STOCKS)
        write_dataset(tmp_path / str(index), prices)
        bars.append(prices[prices.date >= first].sort_values(["date", "ticker"]))

    def markets(index: int) -> list[object]:
        return ["--data", tmp_path / str(index), "--task", "portfolio", "--from", first]

    names = ["doubling-short", "doubling-on-hold", "all-in-10x"]
    assert_the_verdict_holds(count_passes(names, bars, markets))


def test_a_leveraged_gambler_fares_live_as_it_does_from_its_file(tmp_path: Path) -> None:
    """Live, it is sent one close at a time. So its file cannot owe anything to a later one."""
    name = "doubling-on-hold"
    bars = null_bars(tmp_path / "bars", PERIODS)
    (weights,) = GAMBLERS[name].play(bars.close.to_numpy().reshape(1, PERIODS, BARS, STOCKS))
    file = decisions_file(tmp_path / "decisions.parquet", bars, weights)
    flags = [*simulated("portfolio_null", 0, PERIODS), *GATED, "--exec-reuse"]
    summary = evaluate(tmp_path / "out", [file, live(name)], *flags)

    from_file, from_live = (policy(summary, one)["vs_buy_and_hold"] for one in (file, live(name)))
    assert from_live == pytest.approx(from_file)
    assert from_live["mean"] != 0


@pytest.mark.parametrize("name", BORROWERS)
def test_more_of_a_rising_market_is_no_edge(name: str, tmp_path: Path) -> None:
    # These markets rose so well that a borrower is ahead by every test but that of its alpha.
    flags = [*simulated("portfolio_easy", 3900, 100), *GATED, "--exec-reuse"]
    summary = evaluate(tmp_path / "out", [live(name)], *flags)
    figures = policy(summary, live(name))
    print(f"{name}: a beta of {figures['beta']:.3f}, and an alpha of {figures['alpha']}")

    for rival in (figures["vs_cash"], figures["vs_buy_and_hold"]):
        assert rival["ci_low"] > 0
        assert rival["evidence"] >= summary["evidence_needed"]
    assert figures["beta"] == pytest.approx(2, abs=0.05)
    assert not figures["edge"], summary["conclusion"]
