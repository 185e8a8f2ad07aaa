"""The official clients enter a contest with nothing but a token."""

from collections.abc import Iterator

import httpx
import pytest
from mcp import ClientSession
from mcp.client.streamable_http import streamable_http_client
from openenv.core import GenericEnvClient
from openenv.core.mcp_client import MCPToolClient

from harness import new_contest, serve
from stocker import StockerAction, StockerEnv

NAMES = ["generic", "typed", "tools", "sdk"]

# Its URL, and its entrants' tokens.
Contest = tuple[str, dict[str, str]]


@pytest.fixture(scope="module")
def contest(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Contest]:
    folder = tmp_path_factory.mktemp("contest")
    tokens = new_contest(folder, "sim_easy", NAMES, "--steps", "2", "--episodes", "1")
    with serve("--contest", str(folder)) as url:
        yield url, tokens


def address(contest: Contest, name: str) -> str:
    url, tokens = contest
    return url.replace("://", f"://{name}:{tokens[name]}@")


def assert_played_in_full(contest: Contest, name: str) -> None:
    rows = httpx.get(f"{contest[0]}/leaderboard").json()["entrants"]
    row = next(row for row in rows if row["name"] == name)
    assert (row["finished"], row["abandoned"]) == (True, 0)


async def test_the_generic_client_plays_each_episode_once(contest: Contest) -> None:
    async with GenericEnvClient(address(contest, "generic")) as env:
        with pytest.raises(RuntimeError, match="seed: cannot be chosen"):
            await env.reset(seed=1)
        result = await env.reset()
        while not result.done:
            result = await env.step({"target_weight": 1})
        with pytest.raises(RuntimeError, match="none can be played again"):
            await env.reset()

    assert_played_in_full(contest, "generic")


async def test_the_typed_client_goes_on_over_a_new_socket(contest: Contest) -> None:
    async with StockerEnv(address(contest, "typed")) as env:
        await env.reset()
        await env.step(StockerAction(target_weight=1))
    async with StockerEnv(address(contest, "typed")) as env:
        assert (await env.step(StockerAction(target_weight=0))).done

    assert_played_in_full(contest, "typed")


async def test_openenvs_tool_client_plays(contest: Contest) -> None:
    async with MCPToolClient(address(contest, "tools")) as env:
        await env.reset()
        while not (await env.call_tool("trade", target_weight=1))["done"]:
            pass

    assert_played_in_full(contest, "tools")


async def test_a_standard_mcp_client_plays(contest: Contest) -> None:
    async with (
        streamable_http_client(f"{address(contest, 'sdk')}/mcp") as (read, write, *_),
        ClientSession(read, write) as session,
    ):
        await session.initialize()
        await session.call_tool("start_episode", {})
        for _ in range(2):
            await session.call_tool("trade", {"target_weight": 1})

    assert_played_in_full(contest, "sdk")
