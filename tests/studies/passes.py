"""Counts and judges the verdicts that gamblers win."""

import pandas as pd
from betting import ENOUGH
from runs import EVALUATIONS, MOST_FALSE_CLAIMS, Figures, policy


def verdicts(summary: Figures, name: str) -> Figures:
    """Only `edge` is corrected for the other gamblers. The rest is as if this one had run alone."""
    (gate,) = (row for row in summary["gate"]["candidates"] if row["name"] == name)
    figures = policy(summary, name)
    held = figures["vs_buy_and_hold"]
    no_interval = summary["periods"] == 1
    above_cash, above_held = (
        not no_interval and row["ci_low"] > 0 for row in (gate["vs_baseline"], held)
    )
    return {
        "cash, interval": above_cash,
        "cash": gate["passed"],
        "buy-and-hold, interval": above_held,
        "buy-and-hold": (no_interval or above_held) and held["evidence"] >= ENOUGH,
        "edge": figures["edge"],
    }


def table(passes: pd.DataFrame) -> str:
    cells = {
        f"vs {rival}": passes[f"{rival}, interval"].astype(str) + ", " + passes[rival].astype(str)
        for rival in ("cash", "buy-and-hold")
    }
    wide = pd.DataFrame(cells | {"edge": passes.edge}).unstack().loc[passes.index.unique(0)]
    title = f"Passes in {EVALUATIONS} evaluations: by the interval alone, and with the evidence too"
    return f"{title}\n{wide.to_string()}"


def assert_only_the_interval_is_fooled(passes: pd.DataFrame) -> None:
    print(table(passes))
    # A bold gambler truly passes about 3.5% of the time at 100 simulated episodes. With other
    # markets than these fixed ones, each would exceed the bound by luck in one study in ten.
    for verdict in ("cash", "buy-and-hold", "edge"):
        assert passes[verdict].max() <= MOST_FALSE_CLAIMS, (verdict, passes[verdict].idxmax())
    for verdict in ("cash, interval", "buy-and-hold, interval"):
        assert passes[verdict].max() >= 5 * MOST_FALSE_CLAIMS, verdict
