"""Stocker, a stock-trading environment for reinforcement learning.

OpenEnv takes seconds to import and is an optional extra, so the names that need it are loaded
on first use.
"""

from importlib import import_module
from typing import TYPE_CHECKING

__version__ = "0.2.0"
# `evaluate` is left out, or a star import would fail in a package without the native module.
__all__ = [
    "AuctionAction",
    "AuctionEnv",
    "AuctionObservation",
    "AuctionState",
    "PortfolioAction",
    "PortfolioEnv",
    "PortfolioObservation",
    "PortfolioState",
    "ResetOptions",
    "StockerAction",
    "StockerEnv",
    "StockerObservation",
    "StockerState",
]

if TYPE_CHECKING:
    from stocker.auction import AuctionAction, AuctionEnv, AuctionObservation, AuctionState
    from stocker.client import StockerEnv
    from stocker.evaluation import evaluate as evaluate
    from stocker.models import ResetOptions, StockerAction, StockerObservation, StockerState
    from stocker.portfolio import (
        PortfolioAction,
        PortfolioEnv,
        PortfolioObservation,
        PortfolioState,
    )
else:
    # Hidden from type checkers, which would otherwise accept any misspelt name.
    def __getattr__(name: str) -> object:
        if name == "evaluate":
            return import_module("stocker.evaluation").evaluate
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        games = (game for game in ("auction", "portfolio") if name.lower().startswith(game))
        module = next(games, "client")
        return getattr(import_module(f"stocker.{module}"), name)

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
