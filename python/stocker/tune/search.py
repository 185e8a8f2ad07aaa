"""The study: its trials run on the train split alone."""

import random
import time
from functools import partial

import optuna
from optuna.trial import FrozenTrial, TrialState

from stocker._cli import UserError, note
from stocker._cluster import Map
from stocker._runs import Json
from stocker.tune.council import CouncilObjective
from stocker.tune.objective import Objective
from stocker.tune.space import space_of

# The attribute of a study that holds its choice. Once it is set, the test split has been seen.
CHOICE = "choice"
# Workers that start together collide in making the tables.
ATTEMPTS = 4


def open_study(storage: str, name: str, terms: Json) -> optuna.Study:
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    for attempts_left in reversed(range(ATTEMPTS)):
        try:
            study = optuna.create_study(
                storage=storage, study_name=name, direction="maximize", load_if_exists=True
            )
            break
        # Each driver has errors of its own, and their text may hold the URL's password.
        except Exception as error:
            if not attempts_left:
                raise UserError(f"--storage cannot be opened: {type(error).__name__}") from error
            time.sleep(random.uniform(0.2, 1))
    if study.user_attrs.get("terms", terms) != terms:
        raise UserError(f"the study {name!r} has other options or data; choose another --study")
    study.set_user_attr("terms", terms)
    return study


def finished(study: optuna.Study) -> list[FrozenTrial]:
    return study.get_trials(deepcopy=False, states=[TrialState.COMPLETE])


def search(
    study: optuna.Study, objective: Objective, trials: int, batch: int, seed: int, spread: Map
) -> None:
    """Until the study has `trials` finished ones, whoever ran them."""
    if isinstance(objective, CouncilObjective) and not finished(study):
        study.enqueue_trial(objective.start())
    while (missing := trials - len(finished(study))) > 0:
        if CHOICE in study.user_attrs:
            raise UserError("this study has seen the test split, so it cannot go on; begin another")
        asked = [_ask(study, objective, seed) for _ in range(min(batch, missing))]
        try:
            values = spread(partial(objective.of, "train"), [trial.params for trial in asked])
        except BaseException:
            for trial in asked:
                study.tell(trial, state=TrialState.FAIL)
            raise
        for trial, value in zip(asked, values, strict=True):
            study.tell(trial, value)
        note(f"{len(finished(study))}/{trials} trials; the best on train is {study.best_value:.4f}")


def _ask(study: optuna.Study, objective: Objective, seed: int) -> optuna.Trial:
    # One seed for all trials would make a resumed run, or another worker, repeat the first ones.
    number = len(study.get_trials(deepcopy=False))
    study.sampler = optuna.samplers.TPESampler(seed=(seed << 20) + number, constant_liar=True)
    return study.ask(space_of(objective))
