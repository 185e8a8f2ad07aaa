"""The typed OpenEnv client. `AutoEnv` looks in this module for it and for its models."""

from typing import TYPE_CHECKING, Any, Self, Unpack

from stocker._openenv import StepResult, SyncEnvClient
from stocker._results import parse_result
from stocker._session import Session
from stocker.models import ResetOptions, StockerAction, StockerObservation, StockerState

__all__ = ["ResetOptions", "StockerAction", "StockerEnv", "StockerObservation", "StockerState"]

Result = StepResult[StockerObservation]

# OpenEnv 0.10 annotates its methods as returning Any. The blocks under TYPE_CHECKING restore the
# types that both versions honour, and leave the behaviour to OpenEnv.
if TYPE_CHECKING:

    class _SyncStockerEnv(SyncEnvClient[StockerAction, StockerObservation, StockerState]):
        def __enter__(self) -> Self: ...
        def reset(self, **options: Unpack[ResetOptions]) -> Result: ...  # type: ignore[override]


class StockerEnv(Session[StockerAction, StockerObservation, StockerState]):
    """One session on a Stocker server.

    Use it with `async with`, or through `sync()`:

        with StockerEnv("http://127.0.0.1:7860").sync() as env:
            result = env.reset(task_id="task_easy")
            while not result.done:
                result = env.step(StockerAction(target_weight=1.0))

    A request that the server refuses raises `RuntimeError` and changes nothing. After a
    `TimeoutError`, repeat the call: it is applied once only.
    """

    if TYPE_CHECKING:

        async def __aenter__(self) -> Self: ...
        async def reset(self, **options: Unpack[ResetOptions]) -> Result: ...  # type: ignore[override]
        async def step(self, action: StockerAction, **kwargs: object) -> Result: ...
        async def state(self) -> StockerState: ...
        def sync(self) -> _SyncStockerEnv: ...

    def _parse_result(self, payload: dict[str, Any]) -> Result:
        return parse_result("stock", StockerObservation, payload)

    def _parse_state(self, payload: dict[str, Any]) -> StockerState:
        return StockerState.model_validate(payload)
