"""Whole held-out episodes of a run's adapters, with the verdict of `stocker eval`."""

import hashlib
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path

from stocker._cli import parse_options, refusals
from stocker._runs import Json
from stocker._table import points, table
from stocker.evaluation import Result, evaluate
from stocker.train import players
from stocker.train.replies import Replies
from stocker.train.settings import Settings

# The more that are played side by side, the fuller are the model's batches.
MOST_AT_ONCE = 500


def stages_to_play(settings: Settings) -> list[str]:
    """A moderator's warm-up is judged on single decisions, and a mandate's has no such test."""
    both = settings.trains_on_mandates() and settings.sft_steps and settings.grpo_steps
    return ["sft", "grpo"] if both else [settings.last_stage()]


def play(settings: Settings, run: Path, models: Mapping[str, Replies]) -> str:
    """Plays each stage's model on the settings' test, and says what came of it."""
    source, on_mandates = settings.test_source, settings.trains_on_mandates()
    agents = {
        _name_of(run / stage): players.manager(one) if on_mandates else players.moderator(run, one)
        for stage, one in models.items()
    }
    if settings.is_tested_in_simulation():
        rules = ["random", "filter", "compliant"] if on_mandates else ["mock", "filter"]
        market: Json = {"task": source, "split": settings.test_split, "policies": rules}
        name = f"{source}-{settings.test_split}"
    else:
        market = {"split": source, "mask": True, "policies": ["mock"]}
        name = source
    out = run / "episodes" / f"{name}-{settings.test_episodes}"
    with refusals(), warnings.catch_warnings():
        # Another adapter has another name, so it cannot resume this one's episodes.
        warnings.filterwarnings("ignore", message=".* were begun before")
        result = evaluate(
            agents,
            data=settings.data or None,
            out=out,
            concurrency=min(settings.test_episodes, MOST_AT_ONCE),
            episodes=settings.test_episodes,
            **market | parse_options(settings.options),
        )
    competitors = [row for row in result.summary["policies"] if row["role"] == "competitor"]
    lines = [
        result.summary["evaluated"],
        _client_table(competitors) if on_mandates else _gain_table(competitors),
        *(_unreadable(result, agent) for agent in agents),
        *(f"warning: {warning}" for warning in result.summary["warnings"]),
        result.summary["conclusion"],
        f"The report is {out / 'report.html'}",
    ]
    return "\n".join(lines)


def _name_of(adapter: Path) -> str:
    digest = hashlib.sha256((adapter / "adapter_model.safetensors").read_bytes()).hexdigest()
    return f"{adapter.name}-{digest[:8]}"


def _gain_table(policies: Sequence[Json]) -> str:
    gain = next((row["vs_buy_and_hold"] for row in policies if row["name"] == "filter"), None)
    # A share of a gain that may be none means nothing.
    whole = gain["mean"] if gain and (gain["ci_low"] or 0) > 0 else None
    rows = [
        [
            row["name"],
            points(row["vs_cash"]),
            points(row["vs_buy_and_hold"]),
            f"{row['vs_buy_and_hold']['mean'] / whole:.0%}" if whole else "n/a",
            "yes" if row["edge"] else "no",
        ]
        for row in policies
    ]
    return table([["policy", "vs cash", "vs buy-and-hold", "of filter's gain", "edge"], *rows])


def _client_table(policies: Sequence[Json]) -> str:
    parts = ("total", "compliance", "milestones", "mode")
    rows = [
        [
            row["name"],
            f"{row['client']['reward']:+.2f}",
            *(f"{row['client']['rubric'][part]:.2f}" for part in parts),
            f"{row['client']['success_rate']:.0%}",
        ]
        for row in policies
    ]
    return table([["policy", "reward", *parts, "success"], *rows])


def _unreadable(result: Result, name: str) -> str:
    notes = result.steps.loc[result.steps["policy"] == name, "notes"]
    count = sum(isinstance(note, str) and note.startswith(players.UNREADABLE) for note in notes)
    return f"Of {name}'s {len(notes)} replies, {count} could not be read, and traded nothing."
