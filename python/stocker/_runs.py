"""A folder that belongs to one run, and its files."""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from stocker._cli import UserError

Json = dict[str, Any]

MANIFEST = "manifest.json"


def write_whole(path: Path, content: str | bytes) -> None:
    """The file appears whole or not at all."""
    draft = path.with_name(f".{path.name}.{os.getpid()}.draft")
    draft.write_bytes(content.encode() if isinstance(content, str) else content)
    draft.replace(path)


def write_json(path: Path, value: Mapping[str, object]) -> None:
    write_whole(path, json.dumps(value, indent=2) + "\n")


def read_json(path: Path, format_version: int) -> Json:
    """Reads a file of ours, unless it is of a later format than `format_version`."""
    try:
        value: Json = json.loads(path.read_bytes())
        if value["format_version"] <= format_version:
            return value
    except (ValueError, KeyError, TypeError) as error:
        raise UserError(f"{path} is damaged, or is not Stocker's") from error
    raise UserError(
        f"{path} has format_version {value['format_version']}, and this Stocker reads up to "
        f"{format_version}; upgrade it"
    )


def claim_folder(out: Path, format_version: int, run: Json, **about: object) -> Json:
    """Begins `run` in `out`, or checks that it is the run already there, and returns its manifest.

    `about` may differ from what the manifest says.
    """
    out.mkdir(parents=True, exist_ok=True)
    # Drafts are hidden, and another worker of this run may be writing its manifest just now.
    visible = {path.name for path in out.iterdir() if not path.name.startswith(".")}
    if not visible:
        write_json(out / MANIFEST, {"format_version": format_version, "run": run, **about})
    elif MANIFEST not in visible:
        raise UserError(f"{out} is not empty, and holds no run to resume; choose another --out")
    manifest = read_json(out / MANIFEST, format_version)
    earlier = manifest.get("run", {})
    if changed := [name for name in run if earlier.get(name) != run[name]]:
        raise UserError(f"{out} holds a run with other {', '.join(changed)}; choose another --out")
    return manifest
