"""What a set of parameters is worth. Every figure comes from `stocker eval`."""

import json
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from stocker._command import evaluate
from stocker._runs import Json, write_whole
from stocker.tune.parameters import Values, toml

OBJECTIVES = ("walk-forward", "score")


@dataclass(frozen=True, kw_only=True)
class Objective:
    policy: str
    kind: str
    # A simulated task, or None for the dataset.
    task: str | None
    episodes: int
    # Further flags of `stocker eval`, such as the fee.
    flags: tuple[str, ...]

    def arguments(self, split: str) -> list[str]:
        task = ["--task", self.task] if self.task else []
        walk = ["--walk-forward"] if self.kind == "walk-forward" else []
        market = [*task, "--split", split, "--episodes", str(self.episodes)]
        return ["--policy", self.policy, *market, *walk, *self.flags]

    def write(self, values: Values, folder: Path) -> list[str]:
        """Puts `values` in a file, and returns the flags that play it."""
        write_whole(folder / "parameters.toml", toml(values))
        return ["--params", str(folder / "parameters.toml")]

    def of(self, split: str, values: Values) -> float:
        return self.value(self.play(split, values, "summary.json"))

    def play(self, split: str, values: Values, result: str) -> Json:
        """Returns the evaluation's file named `result`."""
        with TemporaryDirectory() as folder:
            out = Path(folder, "out")
            evaluate([*self.arguments(split), *self.write(values, Path(folder))], out)
            return dict(json.loads((out / result).read_text()))

    def value(self, summary: Json) -> float:
        if self.kind == "score":
            return float(self.row(summary["policies"])["score"])
        return float(self.row(summary["walk_forward"]["accounts"])["objective"])

    def row(self, rows: list[Json]) -> Json:
        return next(row for row in rows if row["name"] == self.policy)
