"""The three rewards, as the functions that TRL calls."""

from collections.abc import Callable, Sequence
from statistics import fmean

from stocker import _native
from stocker._runs import Json

NAMES = ("format", "feasibility", "outcome")

Completions = Sequence[Sequence[Json]]
Reward = Callable[..., list[float]]


def reward_functions(examples: _native.Examples) -> list[Reward]:
    """One for each of `NAMES`, so that TRL logs them apart. Rows need an `example` number."""

    def part(index: int) -> Reward:
        def reward(
            completions: Completions,
            example: list[int],
            log_metric: Callable[[str, float], None],
            **_: object,
        ) -> list[float]:
            replies = [completion[0]["content"] for completion in completions]
            rewards = examples.score(example, replies)[index]
            # A penalty's size varies with the stakes, so how often it falls is logged too.
            if NAMES[index] != "outcome":
                log_metric(f"{NAMES[index]}_faults", fmean(value < 0 for value in rewards))
            return rewards

        reward.__name__ = NAMES[index]
        return reward

    return [part(index) for index in range(len(NAMES))]
