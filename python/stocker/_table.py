"""Figures for a terminal."""

from collections.abc import Mapping, Sequence


def table(rows: Sequence[Sequence[str]]) -> str:
    """The first column is set to the left, and the others to the right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join(
        "  ".join([name.ljust(widths[0]), *map(str.rjust, cells, widths[1:])]).rstrip()
        for name, *cells in rows
    )


def points(interval: Mapping[str, float | None], scale: int = 100) -> str:
    """A mean and its interval, by default in percentage points."""
    mean, low, high = (interval[key] for key in ("mean", "ci_low", "ci_high"))
    if mean is None or low is None or high is None:
        return "undefined"
    return f"{scale * mean:+z.2f} [{scale * low:+z.2f}, {scale * high:+z.2f}]"
