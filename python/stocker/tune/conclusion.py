"""Chooses among the best trials on validation, and then touches test once."""

import json
from functools import partial
from pathlib import Path

import optuna
from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution

from stocker._cluster import Map
from stocker._command import evaluate
from stocker._runs import Json
from stocker._table import points, table
from stocker.tune.objective import Objective
from stocker.tune.search import CHOICE, finished
from stocker.tune.space import OFF, WEIGHTS, space_of

FINALISTS = 10
# A parameter makes no difference if its effect is at most this share of the span of all trials.
NEGLIGIBLE = 0.05


def choose(study: optuna.Study, objective: Objective, spread: Map) -> Json:
    """The study keeps its choice, so that no later run can choose again with test in mind."""
    if CHOICE not in study.user_attrs:
        trials = sorted(finished(study), key=lambda trial: (-trial.values[0], trial.number))
        finalists = trials[:FINALISTS]
        scores = spread(partial(objective.of, "validation"), [trial.params for trial in finalists])
        best = finalists[scores.index(max(scores))].params
        values = {name: best[name] for name in space_of(objective)}
        values, validation, tried = _silence(objective, values, max(scores), spread)
        train = objective.of("train", values)
        effects = _effects(objective, values, train, spread)
        span = trials[0].values[0] - trials[-1].values[0]
        choice = {
            "trials": len(trials) + tried,
            "parameters": values,
            "train": train,
            "validation": validation,
            "effects": effects,
            "no_difference": [name for name in effects if effects[name] <= NEGLIGIBLE * span],
        }
        study.set_user_attr(CHOICE, choice)
    return dict(study.user_attrs[CHOICE])


def _silence(
    objective: Objective, values: Json, score: float, spread: Map
) -> tuple[Json, float, int]:
    """Switches weights and settings off, one at a time, while validation is no worse for it.

    The sampler never draws an exact 0, and fits a noise source's weight to the luck of train.
    A round of debate that gains nothing still costs its calls.
    Returns the values, their worth on validation, and how many others were tried.
    """
    tried = 0
    while on := [name for name, off in OFF.items() if values.get(name, off) != off]:
        if len(on) == 1 and on[0] in WEIGHTS:
            break
        fewer = [values | {name: OFF[name]} for name in on]
        scores = spread(partial(objective.of, "validation"), fewer)
        tried += len(fewer)
        if max(scores) < score:
            break
        values, score = fewer[scores.index(max(scores))], max(scores)
    return values, score, tried


def _effects(objective: Objective, values: Json, train: float, spread: Map) -> dict[str, float]:
    """How far the objective on train moves, at most, when one parameter goes to an extreme."""
    space = space_of(objective)
    changes = [(name, value) for name in space for value in _extremes(space[name])]
    varied = [values | {name: value} for name, value in changes]
    effects = dict.fromkeys(space, 0.0)
    for (name, _), value in zip(
        changes, spread(partial(objective.of, "train"), varied), strict=True
    ):
        effects[name] = max(effects[name], abs(value - train))
    return effects


def _extremes(distribution: BaseDistribution) -> list[object]:
    if isinstance(distribution, CategoricalDistribution):
        return list(distribution.choices)
    assert isinstance(distribution, FloatDistribution)
    return [distribution.low, distribution.high]


def put_to_test(choice: Json, objective: Objective, out: Path) -> Json:
    flags = [*objective.write(choice["parameters"], out), "--trials", str(choice["trials"])]
    evaluate([*objective.arguments("test"), *flags], out / "test")
    summary = json.loads((out / "test/summary.json").read_text())
    figures = objective.row(summary["policies"])
    return choice | {
        "test": objective.value(summary),
        "deflated_sharpe": figures["deflated_sharpe"],
        "vs_buy_and_hold": figures["vs_buy_and_hold"],
        "conclusion": summary["conclusion"],
    }


def describe(result: Json) -> str:
    rows = [
        [
            name,
            f"{value:.4g}" if isinstance(value, float) else str(value),
            f"{result['effects'][name]:.4f}",
        ]
        for name, value in result["parameters"].items()
    ]
    deflated = result["deflated_sharpe"]
    return "\n".join(
        [
            table([["parameter", "chosen", "effect"], *rows]),
            f"Made no difference: {', '.join(result['no_difference']) or 'none'}.",
            "The objective: {train:.4f} on train, {validation:.4f} on validation, "
            "{test:.4f} on test.".format_map(result),
            f"On test, against buy-and-hold: {points(result['vs_buy_and_hold'])} points.",
            f"The deflated Sharpe ratio, for {result['trials']} trials: "
            + ("undefined." if deflated is None else f"{deflated:.3f}."),
            result["conclusion"],
        ]
    )
