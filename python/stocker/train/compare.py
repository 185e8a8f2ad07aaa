"""Puts the same held-out decisions to the base model, each adapter and the rule policies."""

from collections import Counter
from collections.abc import Callable
from pathlib import Path
from statistics import fmean

from stocker import _native
from stocker._cli import note
from stocker._runs import Json
from stocker._table import points, table
from stocker.train import influence
from stocker.train.examples import Decisions
from stocker.train.replies import Replies, loader

FORMAT_VERSION = 1
# A reward is twice the logarithm of growth in wealth.
REWARD_SCALE = 2
RIVALS = ("buy-and-hold", "base", "sft")


def compare(decisions: Decisions, out: Path, load: Callable[[str], Replies] | None = None) -> Json:
    """`load` gives a stage's model, for a caller that has more to ask of the last one."""
    numbers, settings = decisions.held_out, decisions.settings
    load = load or loader(settings, out)
    rules = {"buy-and-hold": "buy", "mock": "mock"}
    if settings.is_tested_in_simulation():
        rules["filter"] = "filter"
    replies = {
        name: [decisions.reply(number, policy) for number in numbers]
        for name, policy in rules.items()
    } | _models_replies(decisions, out, load)
    rewards = {name: decisions.examples.score(numbers, texts) for name, texts in replies.items()}
    gains = {name: [value / REWARD_SCALE for value in parts[2]] for name, parts in rewards.items()}

    def figures(name: str) -> Json:
        formats, feasibilities, _ = rewards[name]
        sides = (
            _side(text, decisions.examples[number]["observation"])
            for number, text, fault in zip(numbers, replies[name], formats, strict=True)
            if not fault
        )
        versus = {
            rival: _native.interval([a - b for a, b in zip(gains[name], gains[rival], strict=True)])
            for rival in RIVALS
            if rival in gains and rival != name
        }
        return {
            "name": name,
            "unreadable": fmean(value < 0 for value in formats),
            "infeasible": fmean(value < 0 for value in feasibilities),
            "sides": dict(Counter(sides)),
            "vs_holding": _native.interval(gains[name]),
            "versus": versus,
        }

    return {
        "format_version": FORMAT_VERSION,
        "source": settings.test_source,
        "split": settings.test_split
        if settings.is_tested_in_simulation()
        else settings.test_source,
        "decisions": len(numbers),
        "days": settings.holds + 1,
        "policies": [figures(name) for name in replies],
        "influence": influence.influence(decisions, load(settings.last_stage())),
    }


def _side(reply: str, observation: Json) -> str:
    """The side that was asked for, feasible or not, or that a weight comes to."""
    try:
        return str(_native.read_order(reply)["side"])
    except ValueError:
        return str(_native.read_order(reply, observation)["side"])


def _models_replies(
    decisions: Decisions, out: Path, load: Callable[[str], Replies]
) -> dict[str, list[str]]:
    chats = [decisions.examples[number]["messages"] for number in decisions.held_out]
    replies = {}
    for name in ("base", *(stage for stage in ("sft", "grpo") if (out / stage).is_dir())):
        note(f"asking {name} for {len(chats)} held-out decisions")
        replies[name] = load(name).to_each(chats, decisions.max_tokens())
    return replies


def describe(comparison: Json) -> str:
    policies = comparison["policies"]
    rivals = [rival for rival in RIVALS if any(rival in row["versus"] for row in policies)]
    header = [
        "policy",
        "unreadable",
        "infeasible",
        "vs holding",
        *(f"vs {name}" for name in rivals),
    ]
    rows = [
        [
            row["name"],
            f"{row['unreadable']:.0%}",
            f"{row['infeasible']:.0%}",
            points(row["vs_holding"]),
            *(points(row["versus"][name]) if name in row["versus"] else "" for name in rivals),
        ]
        for row in policies
    ]
    title = (
        "{decisions} held-out decisions of {source}, in points of log wealth over {days} days, "
        "with 95% intervals."
    ).format_map(comparison)
    if not comparison["source"].startswith("sim_"):
        title += " Real stocks move together, so these intervals are too narrow: use stocker eval."
    parts = [f"{title}\n{table([header, *rows])}"]
    if "influence" in comparison:
        parts.append(influence.describe(comparison["influence"]))
    return "\n\n".join(parts)
