"""A council's file as a table, to change and to write elsewhere."""

import tomllib
from pathlib import Path

from stocker import _native
from stocker._cli import refusals
from stocker._runs import Json, write_whole


def read_council(path: Path | None) -> Json:
    """Its paths are made absolute. Without a path, it is the built-in council."""
    if path is None:
        return {"format_version": 1}
    with refusals():
        council = tomllib.loads(_native.council_text(path))
    for table, key in [(council, "prompts"), *((role, "prompt") for role in roles(council))]:
        if key in table:
            table[key] = str((path.parent / table[key]).resolve())
    return {"format_version": 1} | council


def roles(council: Json) -> list[Json]:
    officers = [council[name] for name in ("moderator", "risk_officer") if name in council]
    return [*council.get("seats", {}).values(), *officers]


def write_council(path: Path, council: Json) -> None:
    # Only now, since tuning a rule needs no more than Optuna.
    import tomli_w

    write_whole(path, tomli_w.dumps(council))
