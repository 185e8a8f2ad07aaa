"""A mandate's rubric, as one of TRL's reward functions for each part."""

from collections.abc import Callable, Mapping, Sequence

from stocker import _native
from stocker.train.rewards import Reward
from stocker.train.tools import PortfolioTools

Rubric = Mapping[str, float]

WEIGHTS: Rubric = _native.RUBRIC_WEIGHTS
"""Each part's weight in the rubric's total, in the order of `rubric_rewards`."""


def _of_environments(environments: Sequence[PortfolioTools], **_: object) -> list[Rubric]:
    for environment in environments:
        # It plays what the model has left of the episode.
        environment.get_reward()
        if not environment.rubric:
            raise ValueError("only an episode with a client has a rubric; choose a mandate task")
    return [environment.rubric for environment in environments]


def rubric_rewards(rubrics: Callable[..., Sequence[Rubric]] = _of_environments) -> list[Reward]:
    """`rubrics` gets what TRL gives a reward function. By default it asks `PortfolioTools`."""

    def part(name: str) -> Reward:
        def reward(**given: object) -> list[float]:
            return [rubric[name] for rubric in rubrics(**given)]

        reward.__name__ = name
        return reward

    return [part(name) for name in WEIGHTS]
