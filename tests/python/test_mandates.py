"""A portfolio's client in `stocker.local`, `stocker.evaluate` and the tools."""

import json
import pickle

import gymnasium
import pytest
from transformers.utils import get_json_schema

import stocker
import stocker.gym
from stocker.local import Env
from stocker.train.tools import PortfolioTools, episode_rows

PARTS = {"return", "compliance", "milestones", "risk", "costs", "recovery", "mode", "total"}


def obedient(seen: dict) -> dict:
    """Equal weights in what the easy level's client has not named."""
    rules = [mandate["rule"] for mandate in seen["mandates"]]
    floor = max(rule.get("min_weight", 0) for rule in rules)
    named = {rule.get("ticker") for rule in rules}
    free = [one for one in seen["assets"] if one["ticker"] not in named and one["tradable"]]
    halted = sum(one["weight"] for one in seen["assets"] if not one["tradable"])
    weights = {one["ticker"]: (floor - halted) / len(free) for one in free}
    return {"target_weights": weights, "mode": seen["phase"]}


def test_a_users_agent_is_evaluated_with_the_rubric() -> None:
    result = stocker.evaluate(obedient, task="mandate_easy", episodes=5, policies=["filter"])
    served = {policy["name"]: policy["client"] for policy in result.summary["policies"]}
    assert set(served["obedient"]["rubric"]) == PARTS
    assert (served["obedient"]["fines"], served["obedient"]["rubric"]["mode"]) == (0, 1)
    episodes = result.episodes.groupby("policy")
    assert episodes.success.mean().to_dict() == {
        "cash": 0,
        "buy-and-hold": 0,
        "filter": 0,
        "obedient": 1,
    }
    for name, figures in served.items():
        assert episodes.rubric_total.mean()[name] == pytest.approx(figures["rubric"]["total"])
        assert episodes.reward.mean()[name] == pytest.approx(figures["reward"])
    fines = result.steps.query("policy == 'filter'").fines.sum()
    assert fines == pytest.approx(5 * 10_000 * served["filter"]["fines"])


def test_a_pickle_keeps_the_client() -> None:
    env = Env()
    env.reset(task_id="mandate_flagship")
    for _ in range(200):
        env.step({"orders": [], "mode": "hold"})
    twin = pickle.loads(pickle.dumps(env))
    while not env.is_done():
        last = env.idle()
        assert twin.idle() == last
    assert last["observation"]["withdrawn"] > 0
    assert set(last["info"]["rubric"]) == PARTS


def test_a_model_in_training_plays_through_the_tools_and_is_graded_if_it_stops() -> None:
    tools, env = PortfolioTools(), Env()
    (row,) = episode_rows("mandate_easy", 1, seed=3)
    seen = env.reset(**json.loads(row["options"]))["observation"]
    assert "portfolio of stocks" in row["prompt"][0]["content"]
    assert seen["messages"][0]["text"] in tools.reset(**row)
    for tool in env.tools():
        told = get_json_schema(getattr(tools, tool["name"]))["function"]
        assert told["description"] == tool["description"]
        served = set(tool["input_schema"]["properties"]) - {"metadata"}
        assert set(told["parameters"]["properties"]) == served
    action = obedient(seen)
    assert tools.trade(**action) == env.call_tool("trade", action)
    assert tools.rubric == {}
    while not env.is_done():
        last = env.idle()
    assert tools.get_reward() == sum(env.state()["reward_history"])
    assert tools.rubric == last["info"]["rubric"]
    tools.reset(**row)
    assert tools.rubric == {}


def test_gymnasium_says_why_it_cannot_have_a_client() -> None:
    with pytest.raises(ValueError, match="features cannot show a client's messages"):
        gymnasium.make("StockerPortfolio-v0", task_id="mandate_easy")
    env = gymnasium.make("StockerPortfolio-v0", task_id="mandate_easy", mandate="none")
    assert env.reset(seed=0)[0].shape[0] == 10
