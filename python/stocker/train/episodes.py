"""Whole held-out episodes of a trained moderator, with the verdict of `stocker eval`."""

import hashlib
import warnings
from pathlib import Path

from stocker import _native
from stocker._cli import parse_options, refusals
from stocker._runs import Json
from stocker._table import points, table
from stocker.evaluation import Result, evaluate
from stocker.train.replies import Replies
from stocker.train.settings import Settings

UNREADABLE = "unreadable: "
# The more that are played side by side, the fuller are the model's batches.
MOST_AT_ONCE = 500


def play(settings: Settings, run: Path, replies: Replies) -> str:
    """Plays the adapter of `run` with the offline rules' votes, and says what came of it."""
    prompts = run / "prompts"
    moderator = _native.Moderator(prompts if prompts.is_dir() else None)

    async def act(observation: Json) -> Json:
        question = moderator.question(observation)
        reply = await replies.to(question["messages"], question["max_tokens"])
        try:
            order = _native.read_order(reply, observation)
        except ValueError:
            return {"side": "hold", "quantity": 0, "notes": UNREADABLE + reply}
        return {"side": order["side"], "quantity": order["quantity"]}

    source, name = settings.test_source, name_of(run / settings.last_stage())
    if settings.is_tested_in_simulation():
        market: Json = {"task": source, "split": settings.test_split, "policies": ["mock", "filter"]}
        out = run / "episodes" / f"{source}-{settings.test_split}"
    else:
        market, out = {"split": source, "mask": True, "policies": ["mock"]}, run / "episodes" / source
    with refusals(), warnings.catch_warnings():
        # Another adapter has another name, so it cannot resume this one's episodes.
        warnings.filterwarnings("ignore", message=".* were begun before")
        result = evaluate(
            act,
            name=name,
            data=settings.data or None,
            out=out,
            concurrency=min(settings.test_episodes, MOST_AT_ONCE),
            episodes=settings.test_episodes,
            **market | parse_options(settings.options),
        )
    return f"{describe(result, name)}\nThe report is {out / 'report.html'}"


def name_of(adapter: Path) -> str:
    digest = hashlib.sha256((adapter / "adapter_model.safetensors").read_bytes()).hexdigest()
    return f"moderator-{digest[:8]}"


def describe(result: Result, name: str) -> str:
    policies = {row["name"]: row for row in result.summary["policies"]}
    reference = policies["filter"]["vs_buy_and_hold"] if "filter" in policies else None
    # A share of a gain that may be none means nothing.
    whole = reference["mean"] if reference and (reference["ci_low"] or 0) > 0 else None
    rows = [
        [
            row["name"],
            points(row["vs_cash"]),
            points(row["vs_buy_and_hold"]),
            f"{row['vs_buy_and_hold']['mean'] / whole:.0%}" if whole else "n/a",
            "yes" if row["edge"] else "no",
        ]
        for row in policies.values()
        if row["role"] == "competitor"
    ]
    header = ["policy", "vs cash", "vs buy-and-hold", "of filter's gain", "edge"]
    notes = result.steps.loc[result.steps["policy"] == name, "notes"]
    unreadable = sum(isinstance(note, str) and note.startswith(UNREADABLE) for note in notes)
    return "\n".join(
        [
            result.summary["evaluated"],
            table([header, *rows]),
            f"{unreadable} of {len(notes)} replies could not be read, and were holds.",
            *(f"warning: {warning}" for warning in result.summary["warnings"]),
            result.summary["conclusion"],
        ]
    )
