"""What watches a training: its curves, and a stop for one that cannot learn."""

import csv
import io
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np
from matplotlib.figure import Figure
from transformers import TrainerCallback, TrainerState

from stocker._cli import UserError, note
from stocker._runs import Json, write_whole
from stocker.train.rewards import NAMES

FLAT_GROUPS = "frac_reward_zero_std"
FAULTS = {"format": "unreadable", "feasibility": "infeasible"}


def _steps(state: TrainerState) -> list[Json]:
    """A checkpoint holds these too, so they are whole after a resumption."""
    return [row for row in state.log_history if "loss" in row]


class Curves(TrainerCallback):
    """Keeps a CSV file of each step's figures, and a plot of them beside it."""

    def __init__(self, path: Path, columns: Sequence[str] | Mapping[str, str]) -> None:
        """`columns` are TRL's names of figures, or map ours to those."""
        self.path = path
        self.columns = columns if isinstance(columns, Mapping) else {key: key for key in columns}

    @classmethod
    def of_grpo(cls, path: Path, names: Sequence[str] = NAMES) -> Self:
        """`names` are those of the reward functions."""
        rewards = {name: f"rewards/{name}/mean" for name in names}
        faults = {fault: f"{name}_faults" for name, fault in FAULTS.items() if name in names}
        return cls(path, rewards | faults | {"flat_groups": FLAT_GROUPS, "entropy": "entropy"})

    def on_log(self, args: object, state: TrainerState, control: object, **_: Any) -> None:
        if not state.is_world_process_zero or "loss" not in state.log_history[-1]:
            return
        rows = [
            [row["step"], *(row[key] for key in self.columns.values())] for row in _steps(state)
        ]
        text = io.StringIO()
        csv.writer(text, lineterminator="\n").writerows([["step", *self.columns], *rows])
        write_whole(self.path, text.getvalue())
        figures = (
            f"{name} {value:.4f}" for name, value in zip(self.columns, rows[-1][1:], strict=True)
        )
        note(f"{self.path.stem} {state.global_step}/{state.max_steps}: {', '.join(figures)}")

    def on_save(self, args: object, state: TrainerState, control: object, **_: Any) -> None:
        if state.is_world_process_zero:
            self.plot(_steps(state))

    def plot(self, steps: Sequence[Json]) -> None:
        figure = Figure(figsize=(7, 0.6 + 1.3 * len(self.columns)), layout="constrained")
        panels = figure.subplots(len(self.columns), sharex=True, squeeze=False)[:, 0]
        window, numbers = max(1, len(steps) // 10), [row["step"] for row in steps]
        for panel, (name, key) in zip(panels, self.columns.items(), strict=True):
            values = [row[key] for row in steps]
            mean = np.convolve(values, np.ones(window) / window, mode="valid")
            panel.plot(numbers, values, color="0.8", linewidth=0.7)
            panel.plot(numbers[window - 1 :], mean, color="C0")
            panel.set_ylabel(name.replace("_", " "))
            panel.grid(alpha=0.3)
        panels[-1].set_xlabel(f"step (the dark line is the mean of the last {window})")
        picture = io.BytesIO()
        figure.savefig(picture, format="png", dpi=90)
        write_whole(self.path.with_suffix(".png"), picture.getvalue())


class StopWhenFlat(TrainerCallback):
    """Equal rewards give no gradient, so such a run would end well and save a useless adapter."""

    def __init__(self, patience: int) -> None:
        self.patience = patience

    def on_log(self, args: object, state: TrainerState, control: object, **_: Any) -> None:
        recent = _steps(state)[-self.patience :]
        if len(recent) < self.patience or any(row[FLAT_GROUPS] < 1 for row in recent):
            return
        if all(row["format_faults"] == 1 for row in recent):
            advice = "No reply could be read: raise --sft-steps, so that it learns the format"
        else:
            advice = (
                "The model always gives one answer: lower --grpo-learning-rate, or warm up with "
                "--teacher balanced"
            )
        raise UserError(
            f"rewards have not varied within any group for {self.patience} steps, so GRPO is "
            f"learning nothing. {advice}"
        )
