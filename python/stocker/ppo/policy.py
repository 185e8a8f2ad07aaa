"""A trained policy as plain numbers. Playing one needs neither torch nor a pickle."""

import json
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from stocker import _native
from stocker._cli import UserError, note, refusals
from stocker._runs import read_json, write_whole

FILE = "policy.json"
FORMAT_VERSION = 1
# A standardised feature is cut off here, as in training.
CLIP = 10.0
# An episode's mean this many deviations from training's is worth a warning.
DRIFT = 2.0

Array = NDArray[np.float64]


@dataclass(frozen=True)
class Policy:
    """A perceptron with tanh between its layers, and the statistics of its training inputs."""

    mean: Array
    deviation: Array
    layers: list[tuple[Array, Array]]

    def standardise(self, features: ArrayLike) -> Array:
        return np.clip((_array(features) - self.mean) / self.deviation, -CLIP, CLIP)

    def weights(self, features: ArrayLike) -> Array:
        """The target weight for each row of features."""
        values = self.standardise(features)
        for matrix, bias in self.layers[:-1]:
            values = np.tanh(values @ matrix.T + bias)
        matrix, bias = self.layers[-1]
        return np.clip(values @ matrix.T + bias, 0.0, 1.0)

    def save(self, folder: Path) -> None:
        stored = {
            "format_version": FORMAT_VERSION,
            "features": _schema(),
            "mean": self.mean.tolist(),
            "deviation": self.deviation.tolist(),
            "layers": [[matrix.tolist(), bias.tolist()] for matrix, bias in self.layers],
        }
        write_whole(folder / FILE, json.dumps(stored) + "\n")

    @classmethod
    def load(cls, path: Path) -> Self:
        """From its file, or from the folder of its run."""
        path = path / FILE if path.is_dir() else path
        stored = read_json(path, FORMAT_VERSION)
        if stored.get("features") != _schema():
            raise UserError(
                f"{path} was trained on other features than this Stocker's, which are version "
                f"{_native.FEATURE_VERSION}; train it again"
            )
        try:
            layers = [(_array(matrix), _array(bias)) for matrix, bias in stored["layers"]]
            policy = cls(_array(stored["mean"]), _array(stored["deviation"]), layers)
            (weight,) = policy.weights(np.zeros(len(_native.FEATURE_NAMES)))
        except (KeyError, IndexError, TypeError, ValueError) as error:
            raise UserError(f"{path} is damaged: {error}") from error
        if np.isnan(weight):
            raise UserError(f"{path} is damaged: its output is not a number")
        return policy


def _schema() -> dict[str, object]:
    return {"version": _native.FEATURE_VERSION, "names": list(_native.FEATURE_NAMES)}


def _array(values: ArrayLike) -> Array:
    return np.array(values, np.float64)


def play(policy: Policy) -> None:
    """As an `exec:` policy: an observation on each line in, and an action on each line out."""
    total, count = np.zeros_like(policy.mean), 0
    for line in sys.stdin:
        with refusals():
            features = _native.features_of(json.loads(line))
        total, count = total + policy.standardise(features), count + 1
        print(json.dumps({"target_weight": policy.weights(features).item()}), flush=True)
    names = np.array(_native.FEATURE_NAMES)[np.abs(total) > DRIFT * count]
    if names.size:
        note(f"warning: far from what the policy was trained on: {', '.join(names)}")
