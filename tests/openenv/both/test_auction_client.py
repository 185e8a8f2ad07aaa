import pytest
from openenv.core import GenericEnvClient

from stocker import AuctionAction, AuctionEnv, PortfolioEnv, StockerEnv


def test_plays_a_whole_episode(url: str) -> None:
    with AuctionEnv(url).sync() as env:
        first = env.reset(task_id="auction", traders="zic:5,aa:2", seat="seller")
        result, rewards = env.step(AuctionAction(price=None)), []
        with pytest.raises(RuntimeError, match="may not ask below its limit"):
            env.step(AuctionAction(price=first.observation.limit - 1))
        while not result.done:
            result = env.step(AuctionAction(price=result.observation.limit + 5))
            rewards.append(result.reward)
        state = env.state()

    assert state.cash == sum(rewards) == result.observation.profit > 0
    assert state.action_history[0].price is None
    assert result.observation.features.average_price > 0 < len(result.observation.tape)


def test_the_generic_client_can_pass(url: str) -> None:
    with GenericEnvClient(url).sync() as env:
        env.reset(task_id="auction_easy")
        assert env.step({"price": None}).observation["turns_left"] == 9


@pytest.mark.parametrize(
    ("client", "task_id", "advice"),
    [
        (StockerEnv, "auction_easy", "AuctionEnv"),
        (PortfolioEnv, "auction_easy", "AuctionEnv"),
        (AuctionEnv, "task_easy", 'task_id="auction"'),
    ],
)
def test_another_games_client_says_what_to_use(
    url: str, client: type, task_id: str, advice: str
) -> None:
    with client(url).sync() as env, pytest.raises(RuntimeError, match=advice):
        env.reset(task_id=task_id)
