"""The parameters that a search may set, under their names in the TOML file."""

from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution

from stocker import _native
from stocker.tune.objective import Objective

WEIGHTS = [
    name.replace("vote_", "mock.weights.")
    for name in _native.FEATURE_NAMES
    if name.startswith("vote_")
]

# What a setting is when it is switched off.
OFF = dict.fromkeys(WEIGHTS, 0.0) | {"rounds": 0, "max_confidence": 1.0, "max_order": 1.0}

# No two ranges let a pair stand in an order that `stocker eval` would refuse.
SPACES: dict[str, dict[str, BaseDistribution]] = {
    "mock": {
        **{name: FloatDistribution(0, 1) for name in WEIGHTS},
        "mock.buy_above": FloatDistribution(0, 0.3),
        "mock.sell_below": FloatDistribution(-0.3, 0),
        "mock.full_at": FloatDistribution(0.01, 0.5, log=True),
    },
    "sma-cross": {
        "sma_cross.averages": CategoricalDistribution(
            ["1/20", "1/50", "1/200", "20/50", "20/200", "50/200"]
        ),
        "sma_cross.band": FloatDistribution(0, 0.05),
    },
    "momentum": {
        "momentum.lookback": CategoricalDistribution([5, 20, 60, 252]),
        "momentum.band": FloatDistribution(0, 0.1),
    },
    "rsi-reversion": {
        "rsi_reversion.buy_below": FloatDistribution(5, 50),
        "rsi_reversion.sell_above": FloatDistribution(50, 95),
    },
    # Few values, so that trials find each other's answers in the cache.
    "council": {
        "rounds": CategoricalDistribution([0, 1, 2]),
        "max_confidence": CategoricalDistribution([0.3, 0.6, 1.0]),
        "max_order": CategoricalDistribution([0.2, 0.5, 1.0]),
    },
}


def space_of(objective: Objective) -> dict[str, BaseDistribution]:
    """The offline rules do not debate."""
    rules_vote = "--mock-specialists" in objective.flags
    space = SPACES[objective.policy]
    return {name: values for name, values in space.items() if name != "rounds" or not rules_vote}
