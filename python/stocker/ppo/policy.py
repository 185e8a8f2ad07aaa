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
from stocker._runs import Json, read_json, write_whole

FILE = "policy.json"
# Only a portfolio's policy needs the second.
FORMAT_VERSION = 2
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
    is_portfolio: bool = False
    """Its rows are then a portfolio's stocks, and the episode's terms limit their weights."""

    def standardise(self, features: ArrayLike) -> Array:
        return np.clip((_array(features) - self.mean) / self.deviation, -CLIP, CLIP)

    def weights(self, features: ArrayLike) -> Array:
        """The target weight for each row of features."""
        values = self.standardise(features)
        for matrix, bias in self.layers[:-1]:
            values = np.tanh(values @ matrix.T + bias)
        matrix, bias = self.layers[-1]
        weights = values @ matrix.T + bias
        return weights[..., 0] if self.is_portfolio else np.clip(weights, 0.0, 1.0)

    def save(self, folder: Path) -> None:
        stored = {
            "format_version": FORMAT_VERSION if self.is_portfolio else 1,
            "features": _schema(self.is_portfolio),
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
        is_portfolio = stored.get("features") == _schema(is_portfolio=True)
        if stored.get("features") != _schema(is_portfolio):
            raise UserError(
                f"{path} was trained on other features than this Stocker's, which are version "
                f"{_native.FEATURE_VERSION}; train it again"
            )
        try:
            layers = [(_array(matrix), _array(bias)) for matrix, bias in stored["layers"]]
            policy = cls(_array(stored["mean"]), _array(stored["deviation"]), layers, is_portfolio)
            weight = policy.weights(np.zeros(len(_names(is_portfolio)))).item()
        except (KeyError, IndexError, TypeError, ValueError) as error:
            raise UserError(f"{path} is damaged: {error}") from error
        if np.isnan(weight):
            raise UserError(f"{path} is damaged: its output is not a number")
        return policy


def _names(is_portfolio: bool) -> list[str]:
    return list(_native.PORTFOLIO_FEATURE_NAMES if is_portfolio else _native.FEATURE_NAMES)


def _schema(is_portfolio: bool) -> dict[str, object]:
    return {"version": _native.FEATURE_VERSION, "names": _names(is_portfolio)}


def _array(values: ArrayLike) -> Array:
    return np.array(values, np.float64)


def _act(policy: Policy, observation: Json) -> tuple[list[list[float]], Json]:
    """The observation's rows of features, and the action."""
    if ("assets" in observation) != policy.is_portfolio:
        game = "portfolios" if policy.is_portfolio else "one stock"
        raise UserError(f"this policy was trained on {game}, and plays no other game")
    if policy.is_portfolio:
        rows = _native.portfolio_features_of(observation)
        return rows, _native.action_toward(observation, policy.weights(rows).tolist())
    rows = [_native.features_of(observation)]
    return rows, {"target_weight": policy.weights(rows[0]).item()}


def play(policy: Policy) -> None:
    """As an `exec:` policy: an observation on each line in, and an action on each line out."""
    total, count = np.zeros_like(policy.mean), 0
    for line in sys.stdin:
        with refusals():
            rows, action = _act(policy, json.loads(line))
        total, count = total + policy.standardise(rows).mean(axis=0), count + 1
        print(json.dumps(action), flush=True)
    names = np.array(_names(policy.is_portfolio))[np.abs(total) > DRIFT * count]
    if names.size:
        note(f"warning: far from what the policy was trained on: {', '.join(names)}")
