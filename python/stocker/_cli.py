"""What the package's commands share: errors, notes and kinds of flag."""

import argparse
import json
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NoReturn

BUDGET_SPENT = 3
INTERRUPTED = 130


class UserError(Exception):
    """Something that the user can put right. It is shown without a traceback."""


class BudgetError(UserError):
    """The calls that were allowed have been made, and the work can be resumed."""


def run_main(main: Callable[[], None], extra: str) -> NoReturn:
    """`extra` is the package's extra that holds what `main` imports."""
    try:
        main()
    except BudgetError as error:
        note(f"error: {error}")
        sys.exit(BUDGET_SPENT)
    except (UserError, OSError) as error:
        sys.exit(f"error: {error}")
    except ModuleNotFoundError as error:
        sys.exit(f"error: {error}; install openenv-stocker[{extra}]")
    except KeyboardInterrupt:
        note("interrupted")
        sys.exit(INTERRUPTED)
    sys.exit(0)


def note(line: str) -> None:
    print(line, file=sys.stderr, flush=True)


@contextmanager
def refusals() -> Iterator[None]:
    """The native module refuses bad input with `ValueError`."""
    try:
        yield
    except ValueError as error:
        raise UserError(error) from error


def within(kind: Callable[[str], float], least: float, most: float) -> Callable[[str], float]:
    """The type of a flag that takes a number in a range."""

    def number(text: str) -> float:
        if not least <= (value := kind(text)) <= most:
            raise argparse.ArgumentTypeError(f"must be from {least} to {most}")
        return value

    return number


def parse_options(text: str) -> dict[str, Any]:
    try:
        options = json.loads(text)
    except json.JSONDecodeError:
        options = None
    if not isinstance(options, dict):
        raise UserError('--options must be a JSON object, such as {"fee_rate": 0.002}')
    return options
