"""The typed OpenEnv client of the portfolio game."""

from typing import TYPE_CHECKING, Any, Self, Unpack

from stocker._openenv import StepResult, SyncEnvClient
from stocker._results import parse_result
from stocker._session import Session
from stocker.models import ResetOptions
from stocker.portfolio_models import (
    PortfolioAction,
    PortfolioObservation,
    PortfolioState,
    StockOrder,
)

__all__ = [
    "PortfolioAction",
    "PortfolioEnv",
    "PortfolioObservation",
    "PortfolioState",
    "StockOrder",
]

Result = StepResult[PortfolioObservation]

# As in `stocker.client`, these blocks restore the types that OpenEnv 0.10 leaves out.
if TYPE_CHECKING:

    class _SyncPortfolioEnv(SyncEnvClient[PortfolioAction, PortfolioObservation, PortfolioState]):
        def __enter__(self) -> Self: ...
        def reset(self, **options: Unpack[ResetOptions]) -> Result: ...  # type: ignore[override]


class PortfolioEnv(Session[PortfolioAction, PortfolioObservation, PortfolioState]):
    """One session on a Stocker server, which plays the `portfolio` and `mandate` tasks.

        with PortfolioEnv("http://127.0.0.1:7860").sync() as env:
            env.reset(task_id="portfolio", tickers=["AAPL", "INTC"])
            result = env.step(PortfolioAction(target_weights={"AAPL": 0.6, "INTC": 0.4}))

    A request that the server refuses raises `RuntimeError` and changes nothing. After a
    `TimeoutError`, repeat the call: it is applied once only.
    """

    if TYPE_CHECKING:

        async def __aenter__(self) -> Self: ...
        async def reset(self, **options: Unpack[ResetOptions]) -> Result: ...  # type: ignore[override]
        async def step(self, action: PortfolioAction, **kwargs: object) -> Result: ...
        async def state(self) -> PortfolioState: ...
        def sync(self) -> _SyncPortfolioEnv: ...

    def _parse_result(self, payload: dict[str, Any]) -> Result:
        return parse_result("portfolio", PortfolioObservation, payload)

    def _parse_state(self, payload: dict[str, Any]) -> PortfolioState:
        # Before its first reset, a session has the blank state of the server's default game.
        return PortfolioState.model_validate(payload | {"position": payload["position"] or {}})
