"""The parameters that a search may set, under their names in the TOML file."""

from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution

from stocker import _native
from stocker.tune.council import SETTINGS, CouncilObjective
from stocker.tune.objective import Objective

WEIGHTS = [f"mock.weights.{name}" for name in _native.SPECIALISTS]

# What a setting is when it is switched off.
OFF = dict.fromkeys(WEIGHTS, 0.0) | {name: values[0] for name, values in SETTINGS.items()}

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
}


def space_of(objective: Objective) -> dict[str, BaseDistribution]:
    if not isinstance(objective, CouncilObjective):
        return SPACES[objective.policy]
    return {
        name: CategoricalDistribution(sorted({own, *SETTINGS[name]}))
        for name, own in objective.start().items()
    }
