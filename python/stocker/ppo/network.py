"""A portfolio's policy for Stable-Baselines3: one small network, applied to each stock's row.

It learns from all the stocks at once, and plays any number of them in any order.
"""

from typing import Any

import torch
from numpy.typing import NDArray
from stable_baselines3.common.policies import ActorCriticPolicy
from stable_baselines3.common.running_mean_std import RunningMeanStd
from stable_baselines3.common.type_aliases import Schedule
from torch import nn

HIDDEN = 32


def _perceptron(inputs: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, HIDDEN), nn.Tanh(), nn.Linear(HIDDEN, outputs))


class SharedByRows(RunningMeanStd):
    """Gives every row the mean and the variance of all the rows."""

    def update(self, arr: NDArray[Any]) -> None:
        rows = arr.reshape(-1, arr.shape[-1])
        self.update_from_moments(rows.mean(axis=0), rows.var(axis=0), len(rows))


class RowByRow(nn.Module):
    """It stands where Stable-Baselines3 expects an `MlpExtractor`."""

    def __init__(self, stocks: int, features: int) -> None:
        super().__init__()
        self.shape = (stocks, features)
        self.latent_dim_pi, self.latent_dim_vf = stocks, HIDDEN
        self.policy_net = _perceptron(features, 1)
        self.value_net = nn.Sequential(nn.Linear(features, HIDDEN), nn.Tanh())

    def forward(self, features: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        return self.forward_actor(features), self.forward_critic(features)

    def forward_actor(self, features: torch.Tensor) -> torch.Tensor:
        weights: torch.Tensor = self.policy_net(torch.unflatten(features, -1, self.shape))
        return weights.squeeze(-1)

    def forward_critic(self, features: torch.Tensor) -> torch.Tensor:
        rows: torch.Tensor = self.value_net(torch.unflatten(features, -1, self.shape))
        return rows.mean(-2)


class PortfolioPolicy(ActorCriticPolicy):
    def __init__(self, *args: Any, **options: Any) -> None:
        # A weight is a fraction of the portfolio, so a deviation of 1 would drown it.
        options.update(log_std_init=-1.5, ortho_init=False)
        super().__init__(*args, **options)

    def _build_mlp_extractor(self) -> None:
        self.mlp_extractor = RowByRow(*self.observation_space.shape or ())  # type: ignore[assignment]

    def _build(self, lr_schedule: Schedule) -> None:
        super()._build(lr_schedule)
        # The usual last layer would mix the stocks.
        self.action_net = nn.Identity()
