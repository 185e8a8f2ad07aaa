"""Chooses among the best prompts on validation, and then touches test once."""

import json
from collections.abc import Sequence
from copy import deepcopy
from pathlib import Path
from statistics import fmean

from stocker import _native
from stocker._cli import BudgetError, note
from stocker._command import evaluate
from stocker._councils import read_council, roles, write_council
from stocker._runs import Json
from stocker._table import points, table
from stocker.prompts.trials import RAISE_THE_BUDGET, UNPLAYABLE, Trials

FINALISTS = 3
# The trace of the test, from which its calls are counted.
TEST_TRACE = "test-trace.jsonl"
# The two councils' files hold what these would give.
IN_THE_FILES = ("STOCKER_COUNCIL", "STOCKER_PROMPTS", "STOCKER_MODERATOR_LORA")


def choose(trials: Trials, checks: Sequence[int], validation: Sequence[int]) -> Json:
    """Finalist 0 is the council's own prompts, and stays chosen unless another scores higher."""
    best = [candidate for candidate in trials.ranked(checks) if candidate][:FINALISTS]
    if silencing := trials.count_silencing(checks):
        note(f"Candidates passed over because the council abstains under them: {silencing}.")
    start = trials.scores({}, validation)
    finalists: list[Json] = []
    for candidate in [{}, *best]:
        scores = trials.scores(candidate, validation)
        if UNPLAYABLE in scores:
            continue
        gains = [new - old for new, old in zip(scores, start, strict=True)]
        finalists.append(
            {
                "prompts": candidate,
                "train": fmean(trials.scores(candidate, checks)),
                "validation": fmean(scores),
                "vs_start": _native.interval(gains),
                "abstentions": trials.abstentions(candidate, validation),
            }
        )
    chosen = max(range(len(finalists)), key=lambda at: finalists[at]["validation"])
    return {
        "trials": trials.count(),
        "calls": trials.calls,
        "chosen": chosen,
        "finalists": finalists,
    }


def write_prompts(choice: Json, trials: Trials, about: Json) -> None:
    """The choice and each finalist, as a folder of prompts and as a council that reads it."""
    council = read_council(trials.bench.council_file())
    if adapter := about["council"]["adapter"]:
        council.setdefault("moderator", {})["adapter"] = adapter
    council = _reading(council, list(trials.prompts))
    for number, finalist in enumerate(choice["finalists"]):
        folders = [trials.out / "finalists" / str(number)]
        for folder in folders + [trials.out] * (number == choice["chosen"]):
            trials.write(finalist["prompts"], folder / "prompts")
            write_council(folder / "council.toml", council)


def _reading(council: Json, names: Sequence[str]) -> Json:
    """The council with the folder beside it in the place of its own prompts of those `names`."""
    council = deepcopy(council) | {"prompts": "prompts"}
    for role in roles(council):
        role.pop("prompt", None)
    seats = council.get("seats", {})
    # A new seat needs a prompt even if it is not enabled, so one that is not in use is left out.
    for name in [name for name in seats if name not in names and name not in _native.SPECIALISTS]:
        note(f"The seat {name} is not enabled, and so is left out of council.toml.")
        del seats[name]
    return council


def calls_of_test(out: Path) -> int:
    if not (out / TEST_TRACE).exists():
        return 0
    with (out / TEST_TRACE).open("rb") as trace:
        return sum(b'"source":"server"' in line for line in trace)


def conclude(choice: Json, flags: Sequence[str], game: str, out: Path) -> Json:
    test = _put_to_test(choice, flags, game, out) if choice["chosen"] else None
    improved = bool(test and test["beats_start"] and test["edge"])
    return choice | {"test": test, "improved": improved, "conclusion": _sentence(choice, test)}


def _put_to_test(choice: Json, flags: Sequence[str], game: str, out: Path) -> Json:
    """The verdict is that of `stocker eval`, on whole episodes, with the start as the incumbent."""
    note("Playing test, with the chosen prompts and with the starting ones.")
    files = (out.resolve() / f"finalists/{at}/council.toml" for at in (choice["chosen"], 0))
    found, start = (f"council@{file}" for file in files)
    flags = ["--policy", found, "--baseline", start, f"--trace={out / TEST_TRACE}", *flags]
    # They deflate a Sharpe ratio, which a seat in an auction does not have.
    flags += [] if game == "auction" else ["--trials", str(choice["trials"])]
    try:
        evaluate([*flags, "--split", "test", "--allow-abstentions"], out / "test", IN_THE_FILES)
    except BudgetError:
        raise BudgetError(RAISE_THE_BUDGET) from None
    summary = json.loads((out / "test/summary.json").read_text())
    (gate,) = summary["gate"]["candidates"]
    figures = next(row for row in summary["policies"] if row["name"] == found)
    return {
        "vs_start": gate["vs_baseline"],
        "answered": gate["answered"],
        "beats_start": gate["passed"],
        "edge": figures["edge"],
        "deflated_sharpe": figures.get("deflated_sharpe"),
        "calls": calls_of_test(out),
        "warnings": summary["warnings"],
    }


def describe(result: Json, game: str) -> str:
    # An auction's rewards are in ticks, and not fractions.
    scale, unit = (1, "ticks") if game == "auction" else (100, "points")
    rows = [
        [
            f"{number} ({', '.join(finalist['prompts']) or 'the start'})",
            *(f"{scale * finalist[split]:+z.2f}" for split in ("train", "validation")),
            points(finalist["vs_start"], scale),
            str(finalist["abstentions"]),
        ]
        for number, finalist in enumerate(result["finalists"])
    ]
    lines = [
        table([["finalist", "train", "validation", "less the start", "abstentions"], *rows]),
        f"Scores are in {unit} of reward. The search and the choice took {{trials}} trials and "
        "{calls} calls, and chose finalist {chosen}.".format_map(result),
    ]
    if test := result["test"]:
        lines.append(
            f"On test, an episode less the start: {points(test['vs_start'], scale)} {unit}."
        )
    return "\n".join([*lines, result["conclusion"]])


def _sentence(choice: Json, test: Json | None) -> str:
    if len(choice["finalists"]) == 1:
        return "No other prompts got through train, so there was nothing to choose or to test."
    if test is None:
        return "No prompts beat the starting ones on validation, so test was not touched."
    if not test["answered"]:
        return "No improvement is shown: on test, the council abstained too often to pass the gate."
    if not test["beats_start"]:
        return "No improvement is shown: on test, the chosen prompts did not pass the gate."
    if not test["edge"]:
        return (
            "No skill is shown: on test, the chosen prompts beat the starting ones but not the "
            "benchmarks, and so may only lose less."
        )
    return "The chosen prompts are an improvement: on test they beat the start and the benchmarks."
