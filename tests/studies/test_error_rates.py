"""How often an edge is claimed where there is none, and missed where there is one."""

from pathlib import Path

from martingales import PERIODS, martingales, write_dataset
from runs import (
    EVALUATIONS,
    MOST_FALSE_CLAIMS,
    RULES,
    Figures,
    assert_distinct_markets,
    evaluate,
    policy,
    repeat,
)

STOCKS = 9


def simulated(task: str, policies: list[str], episodes: int) -> list[Figures]:
    flags = ["--task", task, "--episodes", episodes]
    return repeat(
        lambda index, folder: evaluate(folder / "out", policies, *flags, "--seed", index * episodes)
    )


def assert_few_false_edges(label: str, summaries: list[Figures]) -> None:
    assert_distinct_markets(summaries)
    claims = sum(any(row["edge"] for row in summary["policies"]) for summary in summaries)
    # The edge test is strict enough to hide intervals that are too narrow, so count those too.
    held = [policy(summary, "buy-and-hold")["vs_cash"] for summary in summaries]
    misses = sum(not row["ci_low"] <= 0 <= row["ci_high"] for row in held)
    print(f"{label}: a false edge in {claims} of {EVALUATIONS} evaluations")
    print(f"{label}: buy-and-hold's interval against cash misses zero in {misses}")
    assert claims <= MOST_FALSE_CLAIMS
    # Wider than 5% allows, because returns are skewed and buy-and-hold pays a fee.
    assert 1 <= misses <= 24


def test_false_edges_are_rare_on_sim_null() -> None:
    assert_few_false_edges("sim_null", simulated("sim_null", [*RULES, "filter"], 30))


def test_false_edges_are_rare_on_correlated_stocks() -> None:
    def evaluation(index: int, folder: Path) -> Figures:
        write_dataset(folder / "data", martingales(index, STOCKS))
        flags = ["--data", folder / "data", "--split", "test", "--seed", index]
        summary = evaluate(folder / "out", RULES, *flags)
        assert (summary["periods"], summary["episodes"]) == (PERIODS, PERIODS * STOCKS)
        return summary

    assert_few_false_edges("correlated stocks", repeat(evaluation))


def test_filters_edge_on_sim_easy_is_always_found() -> None:
    # The default number of episodes. Half as many lack the power: one evaluation then has p = 0.06.
    summaries = simulated("sim_easy", ["filter"], 200)
    assert_distinct_markets(summaries)
    found = sum(policy(summary, "filter")["edge"] for summary in summaries)
    print(f"sim_easy: filter's edge is found in {found} of {EVALUATIONS} evaluations")
    assert found == EVALUATIONS
