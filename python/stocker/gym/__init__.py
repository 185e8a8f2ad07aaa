"""Stocker for Gymnasium. Importing this registers its environments. See docs/classic-rl.md."""

import gymnasium

from stocker._native import (
    AUCTION_FEATURE_NAMES,
    FEATURE_NAMES,
    FEATURE_VERSION,
    PORTFOLIO_FEATURE_NAMES,
)
from stocker.gym.single import StockerGymEnv
from stocker.gym.vector import StockerVectorEnv

__all__ = [
    "AUCTION_FEATURE_NAMES",
    "FEATURE_NAMES",
    "FEATURE_VERSION",
    "PORTFOLIO_FEATURE_NAMES",
    "StockerGymEnv",
    "StockerVectorEnv",
]

# The task picks the game, so these differ only in the task that they play by default.
_DEFAULTS = {
    "Stocker-v0": {},
    "StockerPortfolio-v0": {"default_task": "portfolio_easy"},
    "StockerAuction-v0": {"default_task": "auction_easy"},
}
for _id, _options in _DEFAULTS.items():
    gymnasium.register(
        _id,
        entry_point="stocker.gym:StockerGymEnv",
        vector_entry_point="stocker.gym:StockerVectorEnv",
        kwargs=_options,
    )
