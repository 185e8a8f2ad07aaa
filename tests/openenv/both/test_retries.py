"""The typed clients behind a proxy that holds a reply back."""

import asyncio
import json
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

import pytest
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect
from websockets.sync.server import ServerConnection, serve

from stocker import (
    AuctionAction,
    AuctionEnv,
    PortfolioAction,
    PortfolioEnv,
    StockerAction,
    StockerEnv,
)

BUY = StockerAction(side="buy", quantity=1)
SELL = StockerAction(side="sell", quantity=1)
GAMES = pytest.mark.parametrize(
    ("client", "task", "action"),
    [
        (StockerEnv, "task_easy", BUY),
        (PortfolioEnv, "portfolio_easy", PortfolioAction(orders=[])),
        (AuctionEnv, "auction_easy", AuctionAction(price=None)),
    ],
)


class Proxy:
    """Its episode outlives a client's socket, as a contest's does."""

    def __init__(self, ask: Callable[[str], str]) -> None:
        self.url = ""
        self.requests: list[dict] = []
        self.flowing = threading.Event()
        self.flowing.set()
        self.lose_a_reply = self.cut_before_a_reply = False
        self._ask = ask
        self._step = 1
        self._turn = threading.Lock()

    def relay(self, client: ServerConnection) -> None:
        with suppress(ConnectionClosed):
            for text in client:
                if (request := json.loads(text))["type"] == "close":
                    return
                with self._turn:
                    reply = self._answer(request)
                    lose, self.lose_a_reply = self.lose_a_reply, False
                    cut, self.cut_before_a_reply = self.cut_before_a_reply, False
                if cut:
                    return
                if not lose:
                    self.flowing.wait()
                    client.send(json.dumps(reply))

    def _answer(self, request: dict) -> dict:
        self.requests.append(request)
        expected = request.get("data", {}).get("metadata", {}).get("expected_step", self._step)
        if expected != self._step:
            error = {"code": "EXECUTION_ERROR", "message": f"expected_step: it is {self._step}"}
            return {"type": "error", "data": error}
        reply = json.loads(self._ask(json.dumps(request)))
        if reply["type"] == "observation":
            self._step = reply["data"]["observation"]["step_number"]
        return reply

    def sent(self, kind: str) -> list[dict]:
        return [request["data"] for request in self.requests if request["type"] == kind]

    @contextmanager
    def times_out(self, env: StockerEnv) -> Iterator[None]:
        """Only the call within has little time, so that a slow machine fails no other."""
        client = getattr(env, "async_client", env)
        usual, client._message_timeout = client._message_timeout, 0.02
        self.flowing.clear()
        with pytest.raises(TimeoutError, match="repeat the call"):
            yield
        client._message_timeout = usual


@pytest.fixture
def proxy(url: str) -> Iterator[Proxy]:
    with connect(f"{url.replace('http', 'ws', 1)}/ws", proxy=None) as upstream:

        def ask(text: str) -> str:
            upstream.send(text)
            return upstream.recv(30)

        proxy = Proxy(ask)
        with serve(proxy.relay, "127.0.0.1", 0) as server:
            threading.Thread(target=server.serve_forever, daemon=True).start()
            proxy.url = f"http://127.0.0.1:{server.socket.getsockname()[1]}"
            yield proxy
            proxy.flowing.set()


@GAMES
def test_a_repeated_step_is_applied_once_and_gets_its_own_reply(
    proxy: Proxy, client: type, task: str, action: object
) -> None:
    with client(proxy.url).sync() as env:
        env.reset(task_id=task)
        for _ in range(2):
            with proxy.times_out(env):
                env.step(action)
        proxy.flowing.set()

        assert env.state().step_count == 1
        assert [env.step(action).observation.step_number for _ in range(2)] == [2, 3]
        assert env.state().step_count == 2

    assert [step["metadata"] for step in proxy.sent("step")] == [
        {"expected_step": 1},
        {"expected_step": 2},
    ]


async def test_a_cancelled_step_can_be_repeated_with_other_metadata(proxy: Proxy) -> None:
    async with StockerEnv(proxy.url) as env:
        await env.reset()
        proxy.flowing.clear()
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(env.step(BUY), 0.02)
        proxy.flowing.set()

        again = StockerAction(side="buy", quantity=1, metadata={"try": 2})
        assert (await env.step(again)).observation.position == 1
        assert (await env.state()).position == 1


async def test_another_step_is_refused_until_the_late_result_is_taken(proxy: Proxy) -> None:
    async with StockerEnv(proxy.url) as env:
        await env.reset()
        with proxy.times_out(env):
            await env.step(BUY)
        proxy.flowing.set()

        with pytest.raises(RuntimeError, match=r'not sent.*repeat that step, {"side": "buy"'):
            await env.step(SELL)
        assert (await env.step(BUY)).observation.position == 1
        assert (await env.step(SELL)).observation.position == 0


def test_a_late_reset_goes_only_to_its_repeat(proxy: Proxy) -> None:
    with StockerEnv(proxy.url).sync() as env:
        for _ in range(2):
            with proxy.times_out(env):
                env.reset(task_id="task_hard")
        proxy.flowing.set()

        with pytest.raises(RuntimeError, match="repeat that reset"):
            env.step(BUY)
        assert env.reset(task_id="task_hard").observation.task_id == "task_hard"
        assert len(proxy.sent("reset")) == 1


@pytest.mark.parametrize(
    "call", [lambda env: env.step(BUY), lambda env: env.reset(task_id="task_hard")]
)
def test_a_new_episode_forgets_a_late_reply(proxy: Proxy, call: Callable) -> None:
    with StockerEnv(proxy.url).sync() as env:
        env.reset()
        with proxy.times_out(env):
            call(env)
        proxy.flowing.set()

        first, second = env.reset(task_id="task_medium"), env.step(BUY)

    seen = [(r.observation.task_id, r.observation.step_number) for r in (first, second)]
    assert seen == [("task_medium", 1), ("task_medium", 2)]


@pytest.mark.parametrize("call", [lambda env: env.state(), lambda env: env.reset(task_id="none")])
def test_a_late_state_or_refusal_holds_nothing_up(proxy: Proxy, call: Callable) -> None:
    with StockerEnv(proxy.url).sync() as env:
        env.reset()
        with proxy.times_out(env):
            call(env)
        proxy.flowing.set()

        assert env.step(BUY).observation.step_number == 2
        assert env.state().step_count == 1


def test_a_reset_leaves_a_socket_whose_reply_never_comes(proxy: Proxy) -> None:
    with StockerEnv(proxy.url, message_timeout_s=1).sync() as env:
        proxy.lose_a_reply = True
        with proxy.times_out(env):
            env.state()
        proxy.flowing.set()

        assert env.reset().observation.step_number == 1


@GAMES
def test_a_step_repeated_on_a_new_socket_is_not_applied_twice(
    proxy: Proxy, client: type, task: str, action: object
) -> None:
    with client(proxy.url).sync() as env:
        env.reset(task_id=task)
        proxy.cut_before_a_reply = True
        with pytest.raises(ConnectionClosed):
            env.step(action)

        for _ in range(2):
            with pytest.raises(RuntimeError, match=r"expected_step:.*call state\(\)"):
                env.step(action)
        assert env.state().step_count == 1
        assert env.step(action).observation.step_number == 3

    assert proxy.sent("step")[-1]["metadata"] == {"expected_step": 2}


async def test_calls_made_at_once_each_get_their_own_reply(url: str) -> None:
    async with StockerEnv(url) as env:
        await env.reset()
        first, state, second = await asyncio.gather(env.step(BUY), env.state(), env.step(BUY))

    assert (first.observation.position, state.position, second.observation.position) == (1, 1, 2)


def test_a_step_is_named_only_in_answer_to_an_open_observation(proxy: Proxy) -> None:
    with StockerEnv(proxy.url).sync() as env:
        env.reset(task_id="sim_easy", steps=3)
    noted = StockerAction(side="hold", metadata={"why": "calm"})

    with StockerEnv(proxy.url).sync() as env:
        assert [env.step(noted).done for _ in range(4)] == [False, False, True, True]

    assert noted.metadata == {"why": "calm"}
    assert [step["metadata"] for step in proxy.sent("step")] == [
        {"why": "calm"},
        {"why": "calm", "expected_step": 2},
        {"why": "calm", "expected_step": 3},
        {"why": "calm"},
    ]
