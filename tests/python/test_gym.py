import pickle

import gymnasium
import httpx
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from gymnasium.vector import AutoresetMode, SyncVectorEnv
from stable_baselines3.common.env_checker import check_env as check_for_sb3

from harness import serve
from stocker.gym import FEATURE_NAMES, StockerVectorEnv
from stocker.local import Dataset, features_of

DATA = Dataset()
MARKETS = [
    {"split": "train"},
    {"split": "test", "mask": True, "fill": "next_open", "slippage": 0.001},
    {"task_id": "sim_easy", "drawdown_weight": 0.5},
]


def make(**options: object) -> gymnasium.Env:
    return gymnasium.make("Stocker-v0", data=DATA, **options)


def make_vec(count: int, **options: object) -> gymnasium.vector.VectorEnv:
    return gymnasium.make_vec("Stocker-v0", count, data=DATA, **options)


def actions(count: int, steps: int) -> np.ndarray:
    return (
        np.random.default_rng(0).uniform(-0.3, 1.3, (steps, count, 1)).clip(0, 1).astype(np.float32)
    )


@pytest.mark.filterwarnings("error", "ignore:.*symmetric and normalized")
@pytest.mark.parametrize("options", [{}, *MARKETS])
def test_both_checkers_pass(options: dict) -> None:
    check_env(make(**options).unwrapped)
    check_for_sb3(make(**options))


@pytest.mark.parametrize("options", MARKETS)
def test_a_vector_step_equals_the_servers(options: dict) -> None:
    envs = make_vec(3, **options)
    assert isinstance(envs, StockerVectorEnv)
    observations, _ = envs.reset(seed=10)
    with serve() as url, httpx.Client(base_url=url) as server:
        theirs = server.post("/reset", json=options | {"seed": 12}).json()
        for action in actions(3, 42):
            assert observations[2] == pytest.approx(features_of(theirs["observation"]), abs=1e-6)
            observations, rewards, ended, cut, info = envs.step(action)
            theirs = server.post("/step", json={"target_weight": action[2].item()}).json()
            assert (rewards[2], ended[2], cut[2]) == (theirs["reward"], theirs["done"], False)
    assert info["score"][2] == theirs["info"]["score"]
    assert 1 + info["return"][2] == pytest.approx(theirs["info"]["portfolio_value"] / 10_000)


@pytest.mark.parametrize("mode", AutoresetMode)
def test_it_resets_as_gymnasiums_own_vector_does(mode: AutoresetMode) -> None:
    options = {"split": "train", "steps": 3}
    pair = [
        make_vec(2, autoreset_mode=mode, **options),
        SyncVectorEnv([lambda: make(**options)] * 2, autoreset_mode=mode),
    ]
    results = [[env.reset(seed=4)] for env in pair]
    for env, seen in zip(pair, results, strict=True):
        for step, action in enumerate(actions(2, 12)):
            seen.append(env.step(action))
            # One is reset early, so that the two end on different steps.
            mask = np.array([True, False]) if step == 0 else seen[-1][2]
            if mode is AutoresetMode.DISABLED and mask.any():
                seen.append(env.reset(options={"reset_mask": mask}))
    np.testing.assert_equal(*map(plain, results))
    assert len({result[0][1].tobytes() for result in results[0]}) > 9


def plain(value: object) -> object:
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    return [plain(item) for item in value] if np.iterable(value) else value


def test_later_episodes_stay_in_the_split_and_unseeded_ones_differ() -> None:
    envs = make_vec(50, task_id="sim_null", split="test", steps=1)
    firsts = [
        envs.reset()[0],
        envs.reset()[0],
        make_vec(50, task_id="sim_null", split="test").reset()[0],
    ]
    assert len(np.unique(np.vstack(firsts), axis=0)) == 150
    held_out = make_vec(99, split="validation").reset(seed=0)[0]
    later = make_vec(99, split="validation")
    later.reset(seed=0)
    assert {row.tobytes() for row in later.reset()[0]} <= {row.tobytes() for row in held_out}


def test_features_do_not_depend_on_the_price_level() -> None:
    plain, masked = (make(task_id="task_hard", mask=mask).reset()[0] for mask in (False, True))
    figures = [index for index, name in enumerate(FEATURE_NAMES) if not name.startswith("vote")]
    assert plain[figures] == pytest.approx(masked[figures], abs=1e-6)
    assert np.count_nonzero(plain) > 15


@pytest.mark.parametrize("count", [None, 2])
def test_a_pickled_environment_goes_on_as_the_first_does(count: int | None) -> None:
    env = make_vec(count, split="train", steps=4) if count else make(split="train")
    played = actions(count, 12) if count else actions(1, 12)[:, 0]
    env = pickle.loads(pickle.dumps(env))
    env.reset()
    for action in played[:6]:
        env.step(action)
    twin = pickle.loads(pickle.dumps(env))
    np.testing.assert_equal(*([one.step(action) for action in played[6:]] for one in (env, twin)))
    np.testing.assert_equal(env.reset(), twin.reset())


@pytest.mark.parametrize(
    ("action", "cause"),
    [
        ([[0.5], [np.nan]], "finite target weight, but number 1 is NaN"),
        ([[np.inf], [0.5]], "finite"),
        ([[0.5, 0.5]], r"shape \(2, 1\), but has \(1, 2\)"),
        (0.5, "shape"),
        ([["all"], ["in"]], "target weight"),
    ],
)
def test_a_bad_action_is_refused_and_moves_nothing(action: object, cause: str) -> None:
    envs, twin = make_vec(2), make_vec(2)
    for env in (envs, twin):
        env.reset(seed=0)
    with pytest.raises(ValueError, match=cause):
        envs.step(action)
    np.testing.assert_equal(envs.step(np.ones((2, 1))), twin.step(np.full((2, 1), 7.0)))


def test_misuse_is_refused() -> None:
    env = make(steps=1).unwrapped
    with pytest.raises(RuntimeError, match="reset"):
        env.step(np.ones(1))
    env.reset()
    for action in ([np.nan], [1, 1], None):
        with pytest.raises(ValueError, match="action"):
            env.step(action)
    env.step(np.ones(1))
    with pytest.raises(gymnasium.error.ResetNeeded):
        env.step(np.ones(1))
    with pytest.raises(ValueError, match="unknown reset options: fee"):
        make(fee=0)
    with pytest.raises(ValueError, match="history: adds nothing"):
        make(history=5).reset()
