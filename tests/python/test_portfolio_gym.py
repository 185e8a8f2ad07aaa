import pickle

import gymnasium
import numpy as np
import pytest
from gymnasium.spaces import Box
from gymnasium.utils.env_checker import check_env

from stocker.gym import PORTFOLIO_FEATURE_NAMES
from stocker.local import Dataset, Env, action_toward, portfolio_features_of

DATA = Dataset()
# The bundle has INTC and TSLA only from 2018 to 2022, so some episodes lack them.
REAL = {"task_id": "portfolio", "tickers": ["TSLA", "AAPL", "INTC", "NVDA"], "split": "train"}
SIMULATED = {"task_id": "portfolio_easy", "assets": 4}
SHORTS = {"shorts": True, "max_leverage": 2, "borrow_rate": 0.05, "fill": "next_open"}


def make(count: int | None = None, **options: object) -> gymnasium.Env | gymnasium.vector.VectorEnv:
    if count is None:
        return gymnasium.make("StockerPortfolio-v0", data=DATA, **options).unwrapped
    return gymnasium.make_vec("StockerPortfolio-v0", count, data=DATA, **options)


def actions(*shape: int) -> np.ndarray:
    """Some are short, and some sum to more than any leverage here."""
    return np.random.default_rng(0).uniform(-0.9, 0.9, (*shape, 4)).astype(np.float32)


@pytest.mark.filterwarnings("error", "ignore:.*symmetric and normalized")
@pytest.mark.parametrize(
    ("options", "weights"),
    [
        ({}, Box(0, 1, (10,))),
        (REAL | SHORTS, Box(-2, 2, (4,))),
        (SIMULATED | {"assets": 1}, Box(0, 1, (1,))),
    ],
)
def test_the_checker_passes_and_the_terms_bound_the_weights(options: dict, weights: Box) -> None:
    env = make(**options)
    check_env(env)
    assert env.action_space == weights
    assert env.observation_space.shape == (*weights.shape, len(PORTFOLIO_FEATURE_NAMES))


@pytest.mark.parametrize("terms", [{}, SHORTS], ids=["long", "shorts"])
@pytest.mark.parametrize(
    "market",
    [SIMULATED, REAL, REAL | {"split": "validation"}],
    ids=["simulated", "two of four", "real"],
)
def test_a_vector_step_equals_the_games(market: dict, terms: dict) -> None:
    options = market | terms | {"steps": 12}
    envs, game = make(3, **options), Env(DATA)
    observations, _ = envs.reset(seed=10)
    theirs = game.reset(seed=12, detail="full", **options)
    tickers = [asset["ticker"] for asset in theirs["observation"]["assets"]]
    rows = [(envs.tickers or tickers).index(ticker) for ticker in tickers]
    assert len(rows) == (2 if market is REAL else 4)
    least = 0
    for action in actions(12, 3):
        expected = np.zeros_like(observations[2])
        expected[rows] = portfolio_features_of(theirs["observation"])
        assert observations[2] == pytest.approx(expected, abs=1e-6)
        observations, rewards, ended, cut, info = envs.step(action)
        theirs = game.step(action_toward(theirs["observation"], action[2, rows].tolist()))
        assert (rewards[2], ended[2], cut[2]) == (theirs["reward"], theirs["done"], False)
        least = min(least, *(asset["position"] for asset in theirs["observation"]["assets"]))
    assert (least < 0) == (terms is SHORTS)
    assert info["score"][2] == theirs["info"]["score"]
    assert 1 + info["return"][2] == pytest.approx(theirs["info"]["portfolio_value"] / 10_000)


def test_one_environment_is_a_row_of_the_vector() -> None:
    one, envs = (make(count, **SIMULATED, steps=3) for count in (None, 2))
    np.testing.assert_equal(one.reset(seed=6)[0], envs.reset(seed=5)[0][1])
    for action in actions(3, 2):
        *ours, info = one.step(action[1])
        *theirs, infos = envs.step(action)
        np.testing.assert_equal(ours, [each[1] for each in theirs])
    assert info["return"] == infos["return"][1] != 0


@pytest.mark.parametrize("count", [None, 2])
@pytest.mark.parametrize("market", [SIMULATED, REAL])
def test_a_pickled_environment_goes_on_as_the_first_does(market: dict, count: int | None) -> None:
    env = make(count, **market, **SHORTS, steps=4 if count else 12)
    played = actions(12, count) if count else actions(12)
    env.reset(seed=1)
    for action in played[:6]:
        env.step(action)
    twin = pickle.loads(pickle.dumps(env))
    assert twin.tickers == env.tickers
    np.testing.assert_equal(*([one.step(action) for action in played[6:]] for one in (env, twin)))
    np.testing.assert_equal(env.reset(), twin.reset())


def test_tickers_name_the_rows_of_a_real_portfolio() -> None:
    assert make(**REAL).tickers == make(2, **REAL).tickers == REAL["tickers"]
    assert len(make(task_id="portfolio").tickers) == 9
    assert make().tickers == []


@pytest.mark.parametrize(
    ("market", "other"),
    [
        (REAL, {"tickers": ["AAPL", "GOOG"]}),
        (SIMULATED, {"assets": 5}),
        ({"task_id": "portfolio"}, {"task_id": "portfolio_easy"}),
    ],
)
def test_a_reset_with_other_stocks_is_refused_and_moves_nothing(market: dict, other: dict) -> None:
    envs, twin = make(2, **market), make(2, **market)
    for env in (envs, twin):
        env.reset(seed=0)
    with pytest.raises(ValueError, match="other stocks than the environment was made for"):
        envs.reset(options=other)
    action = np.full(envs.action_space.shape, 0.1)
    np.testing.assert_equal(envs.step(action), twin.step(action))


@pytest.mark.parametrize(
    ("action", "cause"),
    [([0.5, 0.5], r"shape \(2, 4\), but has \(2,\)"), ([[0] * 4, [0, np.nan, 0, 0]], "NaN")],
)
def test_a_bad_action_is_refused(action: list, cause: str) -> None:
    envs = make(2, **SIMULATED)
    envs.reset(seed=0)
    with pytest.raises(ValueError, match=cause):
        envs.step(action)
