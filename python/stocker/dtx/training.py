"""Fits the network of `dtx`. Rust records its examples, with the features that it will play on."""

import copy
import json
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from stocker import _native
from stocker._cli import note

FORMAT_VERSION = 1
NAMES = _native.DTX_FEATURE_NAMES
BATCH = 1024
LEARNING_RATE = 3e-3
DIGITS = 7


@dataclass(frozen=True, kw_only=True)
class Settings:
    sessions: int
    epochs: int
    seed: int

    def command(self) -> str:
        flags = [f"--{name} {value}" for name, value in asdict(self).items()]
        return " ".join(["python -m stocker.dtx", *flags, "--out FILE"])


def record(sessions: range) -> Tensor:
    """A row for each side of each trade: what that trader knew when it quoted, and the price."""
    with ThreadPoolExecutor() as pool:
        values = bytearray().join(pool.map(_native.dtx_examples, sessions))
    return torch.frombuffer(values, dtype=torch.float32).reshape(-1, len(NAMES) + 1)


def train(settings: Settings) -> str:
    """The text of the weights' file."""
    # More threads would only wait for each other, and change the last bits.
    torch.set_num_threads(1)
    torch.manual_seed(settings.seed)
    # The trades of one session are much alike, so the split is by sessions.
    cut = settings.sessions - settings.sessions // 5
    training, validation = record(range(cut)), record(range(cut, settings.sessions))
    note(f"{len(training)} examples to train on, and {len(validation)} for validation.")
    mean, deviation = training.mean(0), training.std(0)
    scaled = [(rows - mean) / deviation for rows in (training, validation)]
    network = _fit(*scaled, epochs=settings.epochs, ticks=deviation[-1].item())
    stored = {
        "format_version": FORMAT_VERSION,
        "features": NAMES,
        "layers": _layers(network, mean.double().numpy(), deviation.double().numpy()),
    }
    # Rust's own play of the saved weights gives the figure, so a fault in saving would show in it.
    prices, text = validation[:, -1], json.dumps(stored)
    chunks = torch.split(validation[:, :-1], 100_000)
    predicted = torch.cat(
        [torch.tensor(_native.dtx_predict(text, rows.tolist())) for rows in chunks]
    )
    average, limit = (validation[:, NAMES.index(name)] for name in ("average_price", "limit"))
    errors = {
        "dtx": round(_error(predicted, prices), 2),
        "average_price": round(_error(average.where(average > 0, limit), prices), 2),
    }
    note(
        "On validation it misses by {dtx} ticks; the average price, by {average_price}.".format_map(
            errors
        )
    )
    about = {"command": settings.command(), "examples": len(training), "validation_error": errors}
    return json.dumps(about | stored, separators=(",", ":")) + "\n"


def _error(predicted: Tensor, actual: Tensor) -> float:
    return (predicted - actual).square().mean().sqrt().item()


def _fit(training: Tensor, validation: Tensor, *, epochs: int, ticks: float) -> nn.Sequential:
    """The network of the epoch that did best on validation. A scaled price of 1 is `ticks`."""
    network = nn.Sequential(
        nn.Linear(len(NAMES), 24), nn.ReLU(), nn.Linear(24, 12), nn.ReLU(), nn.Linear(12, 1)
    )
    optimiser = torch.optim.Adam(network.parameters(), LEARNING_RATE)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, epochs)
    trained = []
    for epoch in range(1, epochs + 1):
        for rows in torch.split(training[torch.randperm(len(training))], BATCH):
            optimiser.zero_grad()
            torch.autograd.backward(nn.functional.mse_loss(network(rows[:, :-1]), rows[:, -1:]))
            optimiser.step()
        schedule.step()
        with torch.no_grad():
            error = ticks * _error(network(validation[:, :-1]), validation[:, -1:])
        note(f"Epoch {epoch}: it misses a validation trade by {error:.2f} ticks.")
        trained.append((error, copy.deepcopy(network)))
    return min(trained, key=lambda pair: pair[0])[1]


def _layers(
    network: nn.Sequential, mean: NDArray[np.float64], deviation: NDArray[np.float64]
) -> list[dict[str, object]]:
    """With the scaling folded in, so that they take plain features and give a price."""
    layers = [
        (layer.weight.detach().double().numpy().T, layer.bias.detach().double().numpy())
        for layer in network
        if isinstance(layer, nn.Linear)
    ]
    (first, first_biases), (last, last_biases) = layers[0], layers[-1]
    first = first / deviation[:-1, None]
    layers[0] = first, first_biases - mean[:-1] @ first
    layers[-1] = last * deviation[-1], last_biases * deviation[-1] + mean[-1]
    return [
        {"weights": weights.round(DIGITS).tolist(), "biases": biases.round(DIGITS).tolist()}
        for weights, biases in layers
    ]
