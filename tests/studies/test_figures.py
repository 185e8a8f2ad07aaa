"""summary.json against empyrical, scipy and statsmodels, starting from steps.parquet."""

import json
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path

import empyrical
import numpy as np
import pandas as pd
import pytest
from betting import ENOUGH, stakes
from runs import ROOT, RULES, Figures, evaluate, policy
from scipy import stats
from statsmodels.stats.multitest import multipletests

CASH = 10_000.0
TRIALS = 20
HORIZON = 5
CASH_YIELD = 0.04
BENCHMARKS = ["cash", "buy-and-hold"]
# The order of the votes in the journal.
SPECIALISTS = [
    "chart_pattern",
    "seasonal_trend",
    "indicator",
    "news",
    "forum_sentiment",
    "peer_commodity",
    "geopolitics",
]


@dataclass
class Run:
    out: Path
    summary: Figures
    steps: dict[str, pd.DataFrame]
    # A column for each policy, and a row for each period.
    periods: pd.DataFrame
    real: bool


def read_steps(out: Path) -> dict[str, pd.DataFrame]:
    steps = pd.read_parquet(out / "steps.parquet").sort_values(["episode", "step"])
    before = steps.groupby(["policy", "episode"]).portfolio_value.shift(fill_value=CASH)
    steps["gain"] = steps.portfolio_value - before
    steps["daily"] = steps.portfolio_value / before - 1
    steps["weight"] = steps.position * steps.price / (before - steps.costs)
    # The close at which portfolio_value is taken.
    for column in ("price", "date"):
        later = steps.groupby(["policy", "episode"])[column].shift(-1)
        steps[f"next_{column}"] = later.fillna(steps[column])
    return dict(list(steps.groupby("policy")))


def episode_returns(steps: pd.DataFrame) -> pd.Series:
    return steps.groupby("episode").portfolio_value.last() / CASH - 1


def period_returns(steps: pd.DataFrame, real: bool) -> pd.Series:
    first_days = steps.groupby("episode").date.first()
    return episode_returns(steps).groupby(first_days if real else first_days.index).mean()


def whole_days(steps: pd.DataFrame) -> pd.DataFrame:
    """An episode's last step takes no time, so its cost is folded into the day before."""
    episodes = steps.groupby("episode")
    to_come = episodes.cumcount(ascending=False)
    last_step = episodes.daily.transform("last").where(to_come == 1, 0)
    days = steps.assign(daily=steps.daily + last_step * (1 + steps.daily))
    return days[to_come > 0].reset_index(drop=True)


@pytest.fixture(scope="module", params=["test", "sim_medium"])
def run(request: pytest.FixtureRequest, tmp_path_factory: pytest.TempPathFactory) -> Run:
    out = tmp_path_factory.mktemp("figures") / "out"
    real = request.param == "test"
    if real:
        summary = evaluate(out, RULES, "--split", "test", "--trials", TRIALS)
        assert (summary["episodes"], summary["periods"]) == (84, 11)
    else:
        flags = ["--task", request.param, "--episodes", 150, "--trials", TRIALS]
        summary = evaluate(out, [*RULES, "filter"], *flags)
    steps = read_steps(out)
    means = {name: period_returns(rows, real) for name, rows in steps.items()}
    assert {figures["name"] for figures in summary["policies"]} == set(steps) >= set(RULES)
    return Run(out, summary, steps, pd.DataFrame(means), real)


def test_pyarrow_can_filter_the_steps_by_a_text_column(run: Run) -> None:
    cash = pd.read_parquet(run.out / "steps.parquet", filters=[("policy", "==", "cash")])
    assert len(cash) == len(run.steps["cash"]) > 0


def assert_agrees(found: Figures, expected: Figures, label: object) -> None:
    """A figure that the libraries leave infinite or NaN must be undefined."""
    for key, value in expected.items():
        if np.isfinite(value):
            assert found[key] == pytest.approx(value, rel=1e-9, abs=1e-12), (label, key)
        else:
            assert found[key] is None, (label, key)


def performance(daily: pd.Series, risk_free: float = 0.0) -> Figures:
    excess = daily - risk_free
    # Rounding noise around a constant return is not risk.
    varies, falls = daily.std() > 1e-12, excess.min() < -1e-12
    return {
        "annualised_return": empyrical.annual_return(daily),
        "volatility": empyrical.annual_volatility(daily),
        "sharpe": empyrical.sharpe_ratio(daily, risk_free) if varies else np.nan,
        "sortino": empyrical.sortino_ratio(daily, risk_free) if falls else np.nan,
    }


def interval(first: pd.Series, second: pd.Series) -> Figures:
    test = stats.ttest_rel(first, second)
    low, high = test.confidence_interval(0.95)
    return {"mean": (first - second).mean(), "ci_low": low, "ci_high": high, "p_value": test.pvalue}


def evidence(first: pd.DataFrame, second: pd.DataFrame, real: bool, margin: float = 0.0) -> float:
    """Of the first policy's steps against the second's."""
    first, second = whole_days(first), whole_days(second)
    # The margin is spread over a period's days, also for a stock that ends before the period does.
    period = first.groupby("episode").date.transform("first") if real else first.episode
    length = first.groupby(period).step.transform("max")
    days = pd.DataFrame(
        {
            "difference": first.daily - second.daily + margin / length,
            "gap": (first.weight - second.weight).abs(),
        }
    )
    if real:
        days = days.groupby(first.next_date).mean()
    factors = 1 + stakes(days.gap.to_numpy()) * days[["difference"]].to_numpy()
    return np.maximum(0, factors).prod(axis=0).mean()


def assert_evidence(found: Figures, expected: float, label: object) -> None:
    # No absolute tolerance: the evidence for a losing policy is tiny.
    assert found["evidence"] == pytest.approx(expected, rel=1e-9, abs=0), label


def test_return_and_risk(run: Run) -> None:
    for name, steps in run.steps.items():
        drawdowns = -steps.groupby("episode").daily.apply(empyrical.max_drawdown)
        expected = performance(whole_days(steps).daily) | {
            "episodes": len(drawdowns),
            "mean_return": episode_returns(steps).mean(),
            "period_return": run.periods[name].mean(),
            "max_drawdown": drawdowns.mean(),
            "worst_drawdown": drawdowns.max(),
        }
        assert_agrees(policy(run.summary, name), expected, name)


def traded(steps: pd.DataFrame) -> pd.Series:
    # From the position, so that a rejected order counts for nothing.
    held = steps.position.astype(float)
    return (held - held.groupby(steps.episode).shift(fill_value=0)).abs() * steps.price


def test_trading(run: Run) -> None:
    for name, steps in run.steps.items():
        staked = CASH * steps.episode.nunique()
        expected = {
            "turnover": traded(steps).sum() / staked,
            "costs": steps.costs.sum() / staked,
            "exposure": (steps.position * steps.next_price / steps.portfolio_value).mean(),
            "hold_share": (steps.side == "hold").mean(),
            "rejected_orders": steps.rejected.sum(),
        }
        assert_agrees(policy(run.summary, name), expected, name)
        assert expected["costs"] == pytest.approx(0.001 * expected["turnover"])


def test_the_table_of_episodes(run: Run) -> None:
    table = pd.read_parquet(run.out / "episodes.parquet").set_index(["policy", "episode"])
    assert len(table) == len(run.steps) * run.summary["episodes"]
    for name, steps in run.steps.items():
        found, episodes = table.loc[name].sort_index(), steps.groupby("episode")
        labels = {column: episodes[column].first() for column in ("task_id", "seed", "ticker")}
        labels |= {
            "start": episodes.date.min(),
            "end": episodes.date.max(),
            "steps": episodes.size(),
        }
        for column, expected in labels.items():
            assert list(found[column]) == list(expected), (name, column)
        figures = {
            "return": episode_returns(steps),
            "max_drawdown": -episodes.daily.apply(empyrical.max_drawdown),
            "turnover": traded(steps).groupby(steps.episode).sum() / CASH,
            "costs": episodes.costs.sum() / CASH,
        }
        for column, expected in figures.items():
            assert list(found[column]) == pytest.approx(list(expected), rel=1e-9), (name, column)
        means = found.groupby("period")["return"].mean()
        assert list(means) == pytest.approx(list(run.periods[name]), rel=1e-9), name
        overall = policy(run.summary, name)
        assert_agrees(overall, {"score": found.score.mean()}, name)
        for regime, returns in found.groupby("regime")["return"]:
            expected = {"episodes": len(returns), "mean_return": returns.mean()}
            assert_agrees(overall["regimes"][regime], expected, (name, regime))


def test_intervals_against_the_benchmarks(run: Run) -> None:
    assert run.summary["periods"] == len(run.periods)
    for name in run.steps:
        for key, versus in zip(["vs_cash", "vs_buy_and_hold"], BENCHMARKS, strict=True):
            if name != versus:
                expected = interval(run.periods[name], run.periods[versus])
                assert_agrees(policy(run.summary, name)[key], expected, (name, versus))


def test_every_pair(run: Run) -> None:
    pairs = {(row["policy"], row["versus"]): row for row in run.summary["pairs"]}
    assert set(map(frozenset, pairs)) == set(map(frozenset, combinations(run.steps, 2)))
    for (name, versus), row in pairs.items():
        assert_agrees(row, interval(run.periods[name], run.periods[versus]), (name, versus))


def test_evidence(run: Run) -> None:
    comparisons = [(row, row["policy"], row["versus"]) for row in run.summary["pairs"]]
    for name in run.steps:
        for key, versus in zip(["vs_cash", "vs_buy_and_hold"], BENCHMARKS, strict=True):
            comparisons.append((policy(run.summary, name)[key], name, versus))
    for found, name, versus in comparisons:
        expected = evidence(run.steps[name], run.steps[versus], run.real)
        assert_evidence(found, expected, (name, versus))


# Each margin lets some candidates pass, and not all.
@pytest.mark.parametrize(
    ("markets", "margin"),
    [(["--split", "test"], 0.05), (["--task", "sim_medium", "--episodes", 150], 0.02)],
    ids=["test", "sim_medium"],
)
def test_a_gate_with_a_margin(markets: list[object], margin: float, tmp_path: Path) -> None:
    flags = [*markets, "--baseline", "momentum", "--margin", margin]
    candidates = evaluate(tmp_path / "out", RULES, *flags)["gate"]["candidates"]
    steps, real = read_steps(tmp_path / "out"), "--split" in markets
    baseline = steps["momentum"]
    for candidate in candidates:
        name = candidate["name"]
        expected = interval(period_returns(steps[name], real), period_returns(baseline, real))
        wealth = evidence(steps[name], baseline, real, margin)
        assert_agrees(candidate["vs_baseline"], expected, name)
        assert_evidence(candidate["vs_baseline"], wealth, name)
        assert candidate["passed"] == (expected["ci_low"] > -margin and wealth >= ENOUGH), name
    assert {candidate["passed"] for candidate in candidates} == {True, False}


def test_edges(run: Run) -> None:
    def p_value(name: str) -> float:
        tests = [interval(run.periods[name], run.periods[versus]) for versus in BENCHMARKS]
        return max(test["p_value"] if test["mean"] > 0 else 1.0 for test in tests)

    names = [name for name in run.steps if name not in BENCHMARKS]
    rejected, corrected, *_ = multipletests(list(map(p_value, names)), alpha=0.05, method="holm")
    for name, significant, expected in zip(names, rejected, corrected, strict=True):
        figures = policy(run.summary, name)
        # No absolute tolerance: the p-values of a real edge are tiny.
        assert figures["edge_p_value"] == pytest.approx(expected, rel=1e-6, abs=0), name
        least = min(evidence(run.steps[name], run.steps[versus], run.real) for versus in BENCHMARKS)
        assert figures["edge"] == (significant and least >= ENOUGH * len(names)), name


def test_deflated_sharpe(run: Run) -> None:
    """Bailey and Lopez de Prado's, with 1/(T-1) as the variance of the trials' ratios."""
    root, gamma = np.sqrt(len(run.periods) - 1), np.euler_gamma
    quantiles = stats.norm.isf([1 / TRIALS, 1 / (TRIALS * np.e)])
    best_by_luck = np.dot([1 - gamma, gamma], quantiles) / root
    assert policy(run.summary, "cash")["deflated_sharpe"] is None
    for name, returns in run.periods.drop(columns="cash").items():
        sharpe = returns.mean() / returns.std()
        skew, kurtosis = stats.skew(returns), stats.kurtosis(returns, fisher=False)
        spread = np.sqrt(1 - skew * sharpe + (kurtosis - 1) / 4 * sharpe**2)
        expected = stats.norm.cdf((sharpe - best_by_luck) * root / spread)
        assert_agrees(policy(run.summary, name), {"deflated_sharpe": expected}, name)


def test_rank_correlation(run: Run) -> None:
    entrant = [figures["name"] for figures in run.summary["policies"]].index("mock")
    journal = map(json.loads, (run.out / "journal.jsonl").read_text().splitlines())
    by_episode = {line["episode"]: line["plays"][entrant]["votes"] for line in journal}
    votes = np.concatenate([by_episode[episode] for episode in sorted(by_episode)])
    steps = run.steps["mock"]
    later = (steps.groupby("episode").price.shift(-HORIZON) / steps.price - 1).to_numpy()
    found = {row["name"]: row for row in policy(run.summary, "mock")["specialists"]}
    for index, name in enumerate(SPECIALISTS):
        signal, confidence = votes[:, index].T
        counts = (confidence > 0) & ~np.isnan(later)
        expected = stats.spearmanr(signal[counts], later[counts]).statistic
        assert_agrees(found[name], {"votes": counts.sum(), "rank_correlation": expected}, name)


def account_curve(steps: pd.DataFrame) -> pd.Series:
    days = sorted(steps.date.unique())
    gains = steps.groupby("next_date").gain.sum().reindex(days, fill_value=0)
    return 1 + gains.cumsum() / (CASH * steps.episode.nunique())


# Some stocks end within `test`, and only `validation` is covered by the indices.
@pytest.mark.parametrize("split", ["test", "validation"])
def test_walk_forward(split: str, tmp_path: Path) -> None:
    flags = ["--split", split, "--walk-forward", "--cash-yield", CASH_YIELD]
    summary = evaluate(tmp_path / "out", RULES, *flags)
    steps = read_steps(tmp_path / "out")
    curves = {name: account_curve(rows) for name, rows in steps.items()}
    days, daily_yield = curves["cash"].index, (1 + CASH_YIELD) ** (1 / 252) - 1

    closes = steps["cash"].pivot(index="date", columns="episode", values="price")
    basket = (closes / closes.shift() - 1).mean(axis=1).fillna(0)
    curves["equal-weight basket"] = (1 + basket).cumprod()
    curves["cash at 4.00% a year"] = pd.Series((1 + daily_yield) ** np.arange(len(days)))
    if split == "validation":
        series = pd.read_parquet(ROOT / "data/series.parquet").set_index(["ticker", "date"]).close
        for ticker, name in [("SPX", "S&P 500"), ("NASDAQ", "Nasdaq Composite")]:
            curves[f"index: {name}"] = series[ticker].reindex(days, method="ffill")

    walk = summary["walk_forward"]
    assert (walk["start"], walk["end"]) == (days[0], days[-1])
    assert {account["name"] for account in walk["accounts"]} == set(curves)
    for account in walk["accounts"]:
        daily = curves[account["name"]].pct_change().iloc[1:]
        expected = performance(daily, daily_yield)
        rate, drawdown = expected["annualised_return"], -empyrical.max_drawdown(daily)
        bonus = np.fmax(0, expected["sharpe"] - 1)
        expected |= {
            "total_return": empyrical.cum_returns_final(daily),
            "max_drawdown": drawdown,
            "objective": rate - 0.5 * drawdown + 0.5 * (rate - CASH_YIELD) + 0.2 * bonus,
        }
        assert_agrees(account, expected, account["name"])

    # The last, shorter stretch is a period too.
    cuts = [*days[:-1:42], days[-1]]
    periods = {name: curves[name][cuts].pct_change().iloc[1:] for name in steps}
    assert summary["periods"] == len(periods["cash"])
    for row in summary["pairs"]:
        assert_agrees(row, interval(periods[row["policy"]], periods[row["versus"]]), row)
        assert_evidence(row, evidence(steps[row["policy"]], steps[row["versus"]], real=True), row)
