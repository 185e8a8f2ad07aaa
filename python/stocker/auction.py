"""The typed OpenEnv client of the auction game."""

from typing import TYPE_CHECKING, Any, Self, Unpack

from stocker._openenv import StepResult, SyncEnvClient
from stocker._results import parse_result
from stocker._session import Session
from stocker.auction_models import AuctionAction, AuctionObservation, AuctionState
from stocker.models import ResetOptions

__all__ = ["AuctionAction", "AuctionEnv", "AuctionObservation", "AuctionState"]

Result = StepResult[AuctionObservation]

# As in `stocker.client`, these blocks restore the types that OpenEnv 0.10 leaves out.
if TYPE_CHECKING:

    class _SyncAuctionEnv(SyncEnvClient[AuctionAction, AuctionObservation, AuctionState]):
        def __enter__(self) -> Self: ...
        def reset(self, **options: Unpack[ResetOptions]) -> Result: ...  # type: ignore[override]


class AuctionEnv(Session[AuctionAction, AuctionObservation, AuctionState]):
    """One session on a Stocker server, which plays the `auction` tasks.

        with AuctionEnv("http://127.0.0.1:7860").sync() as env:
            seen = env.reset(task_id="auction_easy").observation
            result = env.step(AuctionAction(price=seen.limit - 10))

    A request that the server refuses raises `RuntimeError` and changes nothing. After a
    `TimeoutError`, repeat the call: it is applied once only.
    """

    if TYPE_CHECKING:

        async def __aenter__(self) -> Self: ...
        async def reset(self, **options: Unpack[ResetOptions]) -> Result: ...  # type: ignore[override]
        async def step(self, action: AuctionAction, **kwargs: object) -> Result: ...
        async def state(self) -> AuctionState: ...
        def sync(self) -> _SyncAuctionEnv: ...

    def _parse_result(self, payload: dict[str, Any]) -> Result:
        return parse_result("auction", AuctionObservation, payload)

    def _parse_state(self, payload: dict[str, Any]) -> AuctionState:
        # Before its first reset, a session has the blank state of the server's default game.
        return AuctionState.model_validate(payload | {"position": payload["position"] or 0})
