"""How `stocker._native` reads Python's values."""

import json
import math


def _plain(value: object) -> object:
    """NumPy's scalars and pydantic's models stand for the values that they hold."""
    for method in ("tolist", "model_dump"):
        if callable(convert := getattr(value, method, None)):
            return convert()
    raise TypeError(f"a {type(value).__name__} cannot be given to Stocker")


def _not_finite(value: object, path: str = "") -> str | None:
    """The path to the first NaN or infinity within `value`, which must hold no cycle."""
    if isinstance(value, float):
        return None if math.isfinite(value) else path
    if not isinstance(value, dict | list):
        return None
    members = value.items() if isinstance(value, dict) else enumerate(value)
    found = (_not_finite(member, f"{path}.{key}") for key, member in members)
    return next((place for place in found if place is not None), None)


def encode(value: object) -> str:
    try:
        return json.dumps(value, allow_nan=False, default=_plain)
    except ValueError as error:
        # A cycle is raised again here.
        path = _not_finite(json.loads(json.dumps(value, default=_plain)))
        raise ValueError(f"{path[1:]}: {error}" if path else str(error)) from None
