"""Runs `stocker eval` from the copy in this package."""

import os
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from stocker._cli import BUDGET_SPENT, BudgetError, UserError

GATE_FAILED = 4
OVERRIDES = ("STOCKER_DATA", "STOCKER_TRANSACTION_COST_RATE")


def eval_command(arguments: Sequence[str], out: Path) -> list[str]:
    return [sys.executable, "-m", "stocker", "eval", "--out", str(out), *arguments]


def evaluate(arguments: Sequence[str], out: Path, unset: Sequence[str] = OVERRIDES) -> None:
    """Prints nothing. A gate that fails is a result, and not an error."""
    # The arguments alone decide the figures, or they could differ from one worker to the next.
    plain = {name: value for name, value in os.environ.items() if name.upper() not in unset}
    command = eval_command(arguments, out)
    done = subprocess.run(command, env=plain, capture_output=True, text=True, check=False)
    if done.returncode not in (0, GATE_FAILED):
        reason = done.stderr.strip().removeprefix("error: ")
        kind = BudgetError if done.returncode == BUDGET_SPENT else UserError
        raise kind(reason or f"stocker eval ended with status {done.returncode}")
