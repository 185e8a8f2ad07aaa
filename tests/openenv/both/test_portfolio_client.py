import httpx
import pytest
from openenv.core import GenericEnvClient
from pydantic import ValidationError

from stocker import PortfolioAction, PortfolioEnv, StockerEnv
from stocker.portfolio import StockOrder

PAIR = {"task_id": "portfolio", "tickers": ["AAPL", "NVDA"], "split": "test"}
HEDGED = PortfolioAction(target_weights={"AAPL": 0.5, "NVDA": -0.4})
HOLD = PortfolioAction(orders=[])


def order(ticker: str, side: str, quantity: float) -> PortfolioAction:
    return PortfolioAction(orders=[StockOrder(ticker=ticker, side=side, quantity=quantity)])


def test_plays_a_whole_episode(url: str) -> None:
    with PortfolioEnv(url).sync() as env:
        first = env.reset(**PAIR, steps=4, shorts=True, detail="full", history=2)
        hedged = env.step(HEDGED).observation
        env.step(order("AAPL", "sell", 3))
        env.step(HOLD)
        last = env.step(HOLD)
        state = env.state()

    apple = first.observation.assets[0]
    assert first.observation.terms.shorts
    assert apple.candle.low <= apple.price == apple.bars[-1].close
    assert [asset.weight for asset in hedged.assets] == pytest.approx([0.5, -0.4], abs=0.05)
    long, short = (asset.position for asset in hedged.assets)
    assert (state.step_count, state.position) == (4, {"AAPL": long - 3, "NVDA": short})
    assert (last.done, last.observation.done, last.observation.reward) == (True, True, last.reward)
    assert 0 < last.metadata["score"] < 1


def test_a_clients_mandates_are_typed_and_a_mode_is_kept(url: str, http: httpx.Client) -> None:
    with PortfolioEnv(url).sync() as env:
        first = env.reset(task_id="mandate_easy", steps=42).observation
        results = [env.step(PortfolioAction(orders=[], mode="build")) for _ in range(42)]
        state = env.state()

    (floor,) = (mandate for mandate in first.mandates if mandate.rule.kind == "floor")
    assert floor.text in [message.text for message in first.messages]
    (breach,) = results[floor.deadline - 1].metadata["breaches"]
    assert breach["excess"] == floor.rule.min_weight
    assert results[-1].observation.fined > 0 == results[-1].metadata["rubric"]["mode"]
    assert state.action_history[0].mode == "build"
    http.post("/state", json=state.model_dump()).raise_for_status()


async def test_a_state_restores_as_a_snapshot(url: str, http: httpx.Client) -> None:
    async with PortfolioEnv(url) as env:
        assert (await env.state()).position == {}
        await env.reset(**PAIR, shorts=True, fractional=True, fill="next_open")
        await env.step(HEDGED)
        await env.step(order("NVDA", "buy", 0.5))
        snapshot = (await env.state()).model_dump()
        http.post("/state", json=snapshot).raise_for_status()
        ours, theirs = await env.step(HOLD), http.post("/step", json={"orders": []}).json()

    assert ours.reward == theirs["reward"] != 0
    assert theirs["observation"]["assets"][1]["position"] == snapshot["position"]["NVDA"] < 0


@pytest.mark.parametrize(
    ("action", "cause"),
    [
        (PortfolioAction(target_weights={"AAPL": 0.5, "NOPE": 0.1}), "NOPE: is not a stock"),
        (order("NOPE", "buy", 1), "NOPE"),
        (HEDGED, "NVDA: .*shorts"),
        (PortfolioAction(target_weights={"AAPL": 0.7, "NVDA": 0.7}), "max_leverage"),
    ],
)
async def test_a_refusal_names_its_cause_and_changes_nothing(
    url: str, action: PortfolioAction, cause: str
) -> None:
    async with PortfolioEnv(url) as env:
        await env.reset(**PAIR)
        before = await env.state()
        with pytest.raises(RuntimeError, match=cause):
            await env.step(action)
        assert await env.state() == before


@pytest.mark.parametrize(
    "action", [PortfolioAction(target_weights={"AAPL": 0.5}), order("AAPL", "buy", 1)]
)
async def test_the_generic_client_takes_a_typed_action(url: str, action: PortfolioAction) -> None:
    async with GenericEnvClient(url) as env:
        await env.reset(**PAIR)
        assert (await env.step(action)).observation["assets"][0]["position"] > 0


@pytest.mark.parametrize(
    "fields",
    [
        {},
        {"target_weight": 0.5},
        {"target_weights": {}, "orders": []},
        {"target_weights": {"AAPL": float("nan")}},
        {"orders": [{"ticker": "AAPL", "side": "buy", "quantity": -1}]},
        {"orders": [{"ticker": "AAPL", "side": "buy", "quantity": 1, "limit": 9}]},
    ],
)
def test_a_bad_action_is_refused_before_it_is_sent(fields: dict) -> None:
    with pytest.raises(ValidationError):
        PortfolioAction(**fields)


@pytest.mark.parametrize(
    ("client", "task", "advice"),
    [(PortfolioEnv, "task_easy", "StockerEnv"), (StockerEnv, "portfolio_easy", "PortfolioEnv")],
)
async def test_the_other_games_client_is_named(
    url: str, client: type, task: str, advice: str
) -> None:
    async with client(url) as env:
        with pytest.raises(RuntimeError, match=advice):
            await env.reset(task_id=task)
