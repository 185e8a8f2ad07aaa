"""The portfolio game in `stocker.local` and `stocker.evaluate`."""

import pickle

import httpx
import numpy as np
import pytest

import stocker
from harness import serve
from stocker.local import Env, action_toward, portfolio_features_of

PAIR = {"task_id": "portfolio", "tickers": ["AAPL", "NVDA"]}
SPAN = {"from_": "2022-01-01", "until": "2022-02-28", "steps": 10}
HEDGE = {"AAPL": 0.5, "NVDA": -0.4}


def test_it_plays_as_the_server_does_and_they_share_snapshots() -> None:
    env, restored = Env(), Env()
    options = PAIR | {"split": "test", "shorts": True, "borrow_rate": 0.03, "episode_id": "same"}
    with serve() as url, httpx.Client(base_url=url) as server:
        theirs = server.post("/reset", json=options).json()
        assert env.reset(**options)["observation"].items() <= theirs["observation"].items()
        theirs = server.post("/step", json={"target_weights": HEDGE}).json()
        ours = env.step({"target_weights": HEDGE | {"AAPL": np.float32(0.5)}})
        assert (ours["reward"], ours["info"]) == (theirs["reward"], theirs["info"])
        restored.load_snapshot(server.get("/state").json())
    twin = pickle.loads(pickle.dumps(env))
    held = env.step({"orders": []})
    assert restored.step({"orders": []}) == twin.step({"orders": []}) == held
    assert held["info"]["gains"]["borrow"] < 0


@pytest.mark.parametrize(
    ("terms", "expected"),
    [
        ({}, [1, 0]),
        ({"shorts": True}, [2 / 3, -1 / 3]),
        ({"shorts": True, "max_leverage": 2}, [1.5, -0.5]),
    ],
)
def test_weights_are_brought_within_the_terms(terms: dict, expected: list[float]) -> None:
    env = Env()
    action = action_toward(env.reset(**PAIR, **terms)["observation"], [1.5, -0.5])
    assert [action["target_weights"].get(name, 0) for name in HEDGE] == pytest.approx(expected)
    env.step(action)


def test_bad_input_is_an_exception_that_names_the_cause() -> None:
    env = Env()
    observation = env.reset(**PAIR)["observation"]
    before = env.state()
    cases = [
        (lambda: env.step({"target_weights": {"NOPE": 0.1}}), "NOPE: is not a stock"),
        (lambda: env.step({"target_weights": {"NVDA": np.float32("nan")}}), "target_weights.NVDA"),
        (lambda: env.step({"target_weights": HEDGE}), "NVDA: .*shorts"),
        (lambda: env.step({"target_weight": 0.5}), "target_weights"),
        (lambda: env.reset(task_id="portfolio", tickers=["AAPL", "NOPE"]), "NOPE"),
        (lambda: action_toward(observation, [0.5]), "2 finite weights"),
        (lambda: portfolio_features_of(observation), 'detail="full"'),
    ]
    for call, cause in cases:
        with pytest.raises(ValueError, match=cause):
            call()
    assert env.state() == before


def test_an_agent_is_evaluated_on_its_terms_and_its_positions_are_kept() -> None:
    seen = []

    def hedged(observation: dict) -> dict:
        seen.append(observation)
        return {"target_weights": HEDGE}

    result = stocker.evaluate(hedged, shorts=True, dividends=False, **PAIR, **SPAN)
    assert {(each["terms"]["shorts"], each["terms"]["dividends"]) for each in seen} == {
        (True, False)
    }
    assert {asset["ticker"] for each in seen for asset in each["assets"]} == set(HEDGE)
    own, positions = result.summary["policies"][2], result.positions.query("policy == 'hedged'")
    assert len(positions) == 2 * len(seen)
    assert positions.groupby("ticker").weight.mean().to_dict() == pytest.approx(HEDGE, abs=0.03)
    assert sum(own["contributions"].values()) == pytest.approx(own["mean_return"])
    # NVDA fell in these weeks.
    assert own["contributions"]["NVDA"] > 0


def test_dividends_are_on_unless_turned_off() -> None:
    def holds(observation: dict) -> dict:
        assert observation["terms"]["dividends"]
        return {"orders": []}

    assert stocker.evaluate(holds, **PAIR, **SPAN).summary["policies"][2]["exposure"] == 0


def test_one_stock_has_no_table_of_positions() -> None:
    result = stocker.evaluate(lambda _: 1, task="task_easy", steps=2)
    with pytest.raises(ValueError, match="only a portfolio has positions"):
        _ = result.positions


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        ({"target_weights": {"AAPL": 0.5, "NVDA": float("nan")}}, "target_weights.NVDA: .*nan"),
        ({"target_weights": HEDGE}, "at step 1 .*NVDA: .*shorts"),
        (0.5, "target_weights: is required"),
    ],
)
def test_an_agents_mistake_is_named(reply: object, cause: str) -> None:
    with pytest.raises(ValueError, match=cause):
        stocker.evaluate(lambda _: reply, **PAIR, **SPAN)
