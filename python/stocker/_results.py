"""A server's reply as OpenEnv's result, in any game."""

from typing import Any, TypeVar

from stocker._openenv import Observation, StepResult

Seen = TypeVar("Seen", bound=Observation)


def parse_result(model: type[Seen], payload: dict[str, Any]) -> StepResult[Seen]:
    reward, done = payload["reward"], payload["done"]
    fields = {**payload["observation"], "reward": reward, "done": done}
    result = StepResult(model.model_validate(fields), reward=reward, done=done)
    # OpenEnv 0.2's constructor has no such argument.
    result.metadata = result.observation.metadata
    return result
