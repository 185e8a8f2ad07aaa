"""A server's reply as OpenEnv's result, in any game."""

from typing import Any, TypeVar

from stocker._games import Game, game_of
from stocker._openenv import Observation, StepResult

Seen = TypeVar("Seen", bound=Observation)

_ADVICE = {
    "stock": 'this is a task of the stock game; give task_id="{}", or use StockerEnv',
    "portfolio": "this is a portfolio's task; play it with stocker.PortfolioEnv",
    "auction": "this is an auction's task; play it with stocker.AuctionEnv",
}


def parse_result(game: Game, model: type[Seen], payload: dict[str, Any]) -> StepResult[Seen]:
    if (played := game_of(payload["observation"])) != game:
        raise RuntimeError(_ADVICE[played].format(game))
    reward, done = payload["reward"], payload["done"]
    fields = {**payload["observation"], "reward": reward, "done": done}
    result = StepResult(model.model_validate(fields), reward=reward, done=done)
    # OpenEnv 0.2's constructor has no such argument.
    result.metadata = result.observation.metadata
    return result
