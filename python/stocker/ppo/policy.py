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
from stocker._games import Game, game_of
from stocker._runs import Json, read_json, write_whole

FILE = "policy.json"
FORMAT_VERSION = 3
# A game's policies are written in the first version that could hold them.
VERSIONS: dict[Game, int] = {"stock": 1, "portfolio": 2, "auction": FORMAT_VERSION}
NAMES: dict[Game, tuple[str, ...]] = {
    "stock": _native.FEATURE_NAMES,
    "portfolio": _native.PORTFOLIO_FEATURE_NAMES,
    "auction": _native.AUCTION_FEATURE_NAMES,
}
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
    game: Game = "stock"
    """In a portfolio its rows are the stocks, and the episode's terms limit their weights."""

    def standardise(self, features: ArrayLike) -> Array:
        return np.clip((_array(features) - self.mean) / self.deviation, -CLIP, CLIP)

    def weights(self, features: ArrayLike) -> Array:
        """The target weight for each row of features, or in an auction the margin."""
        values = self.standardise(features)
        for matrix, bias in self.layers[:-1]:
            values = np.tanh(values @ matrix.T + bias)
        matrix, bias = self.layers[-1]
        weights = values @ matrix.T + bias
        return weights[..., 0] if self.game == "portfolio" else np.clip(weights, 0.0, 1.0)

    def save(self, folder: Path) -> None:
        stored = {
            "format_version": VERSIONS[self.game],
            "features": _schema(self.game),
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
        game = next((game for game in NAMES if stored.get("features") == _schema(game)), None)
        if game is None:
            raise UserError(
                f"{path} was trained on other features than this Stocker's, which are version "
                f"{_native.FEATURE_VERSION}; train it again"
            )
        try:
            layers = [(_array(matrix), _array(bias)) for matrix, bias in stored["layers"]]
            policy = cls(_array(stored["mean"]), _array(stored["deviation"]), layers, game)
            weight = policy.weights(np.zeros(len(NAMES[game]))).item()
        except (KeyError, IndexError, TypeError, ValueError) as error:
            raise UserError(f"{path} is damaged: {error}") from error
        if np.isnan(weight):
            raise UserError(f"{path} is damaged: its output is not a number")
        return policy


def _schema(game: Game) -> dict[str, object]:
    return {"version": _native.FEATURE_VERSION, "names": list(NAMES[game])}


def _array(values: ArrayLike) -> Array:
    return np.array(values, np.float64)


def _act(policy: Policy, observation: Json) -> tuple[list[list[float]], Json]:
    """The observation's rows of features, and the action."""
    if game_of(observation) != policy.game:
        game = "one stock" if policy.game == "stock" else f"{policy.game}s"
        raise UserError(f"this policy was trained on {game}, and plays no other game")
    if policy.game == "auction":
        rows = [_native.auction_features_of(observation)]
        return rows, _native.quote_toward(observation, policy.weights(rows[0]).item())
    if policy.game == "portfolio":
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
    names = np.array(NAMES[policy.game])[np.abs(total) > DRIFT * count]
    if names.size:
        note(f"warning: far from what the policy was trained on: {', '.join(names)}")
