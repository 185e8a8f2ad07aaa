"""Runs `stocker eval`, and reads what it wrote."""

import json
import os
import subprocess
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeVar

ROOT = Path(__file__).resolve().parents[2]
STOCKER = Path(os.environ.get("STOCKER_BIN_DIR", ROOT / "target/release")).resolve() / "stocker"
RULES = ["random", "sma-cross", "momentum", "rsi-reversion", "mock"]
GATE_FAILED = 4
EVALUATIONS = 200
# 5% of them.
MOST_FALSE_CLAIMS = 10

Figures = dict[str, Any]
T = TypeVar("T")


def evaluate(out: Path, policies: list[str], *flags: object) -> Figures:
    """Returns `summary.json`."""
    command = [STOCKER, "eval", "--out", out, "--policy", *policies, *map(str, flags)]
    # An empty environment, so that no STOCKER_DATA or fee setting changes a study.
    done = subprocess.run(command, env={}, capture_output=True, text=True, check=False)
    assert done.returncode in (0, GATE_FAILED), done.stderr
    summary = json.loads((out / "summary.json").read_text())
    assert (done.returncode == 0) == (summary["gate"] is None or summary["gate"]["passed"])
    return summary


def repeat(evaluation: Callable[[int, Path], T]) -> list[T]:
    """Calls it with each evaluation's number, and an empty folder."""

    def once(index: int) -> T:
        with TemporaryDirectory() as folder:
            return evaluation(index, Path(folder))

    with ThreadPoolExecutor(2) as pool:
        return list(pool.map(once, range(EVALUATIONS)))


def assert_distinct_markets(summaries: list[Figures]) -> None:
    distinct = {policy(summary, "buy-and-hold")["mean_return"] for summary in summaries}
    assert len(distinct) == len(summaries)


def policy(summary: Figures, name: str) -> Figures:
    (figures,) = (figures for figures in summary["policies"] if figures["name"] == name)
    return figures


def pair(summary: Figures, name: str, versus: str) -> Figures:
    (row,) = (row for row in summary["pairs"] if (row["policy"], row["versus"]) == (name, versus))
    return row


def points(interval: Figures) -> str:
    mean, low, high = (100 * interval[key] for key in ("mean", "ci_low", "ci_high"))
    return f"{mean:+.2f} [{low:+.2f}, {high:+.2f}]"
