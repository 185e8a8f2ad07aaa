"""A whole episode as tools, for TRL's `environment_factory`."""

import inspect
import json
from collections.abc import Iterable
from functools import cache
from typing import Literal

from stocker import _native
from stocker._runs import Json
from stocker.train.curriculum import counts

PROMPT = (
    "Trade one stock, a day at a time, to end with the most money. Call get_market when you want "
    "to look, and trade once for each day until it answers that the episode is done."
)
PORTFOLIO_PROMPT = (
    "Manage a portfolio of stocks, a day at a time, to end with the most money. Call get_market "
    "when you want to look, and trade once for each day until it answers that the episode is done."
)
AUCTION_PROMPT = (
    "Trade one unit a round in an auction, at a price as far inside your limit as you can get. "
    "Call get_market when you want to look, and trade once for each turn until it answers that the "
    "episode is done."
)
# Released programs import these two.
PORTFOLIO = (
    "price",
    "cash",
    "position",
    "portfolio_value",
    "max_buy",
    "step_number",
    "total_steps",
)
HOLD = {"side": "hold"}

_dataset = cache(_native.Dataset)


def episode_rows(source: str, count: int, *, seed: int = 0, **options: object) -> list[Json]:
    """Rows for the trainer's dataset. `source` is `train` or a simulated task.

    History is masked unless `mask=False`, because a model may remember it.
    """
    market: Json = {"split": "train", "mask": True} if source == "train" else {"task_id": source}
    others = {"portfolio": PORTFOLIO_PROMPT, "mandate": PORTFOLIO_PROMPT, "auction": AUCTION_PROMPT}
    prompt = others.get(source.partition("_")[0], PROMPT)
    return [
        {
            "prompt": [{"role": "user", "content": prompt}],
            "options": json.dumps(market | options | {"seed": number}),
        }
        for number in range(seed, seed + count)
    ]


def curriculum_rows(curriculum: str, count: int, *, seed: int = 0, **options: object) -> list[Json]:
    """The same for sources in order, such as `mandate_easy:3,mandate_medium:1`, all of one game.

    Give the trainer `shuffle_dataset=False`, or the order is lost.
    """
    rows: list[Json] = []
    for source, share in counts(curriculum, count):
        rows += episode_rows(source, share, seed=seed + len(rows), **options)
    return rows


class _Tools:
    """The server's MCP tools, as methods: a model reads the same words and gets the same text.

    TRL offers the model every public method but `reset` and `get_reward`.
    """

    def __init__(self, data: str | None = None) -> None:
        self._dataset = _dataset(data)
        self._env, self._has_episode = _native.Env(self._dataset), False

    def reset(self, options: str, **_: object) -> str:
        """Takes a row's columns. Its seed is in the row, so that a group shares one episode."""
        # A refused row leaves no episode, so that nothing held out can be seen or played.
        self._env, self._has_episode = _native.Env(self._dataset), False
        env = _native.Env(self._dataset)
        result = env.reset(**json.loads(options))
        if env.is_held_out():
            raise ValueError(f"{options} is held out; train on the train split or on its seeds")
        self._env, self._has_episode = env, True
        return f"\n\n{result['info']['description']}\n{self._account()}"

    def get_market(self) -> str:
        return self._env.call_tool("get_market", {}) if self._has_episode else "{}"

    def get_reward(self) -> float:
        """The episode's rewards, summed. A model that stops early holds to the end."""
        while not self._env.is_done():
            self._idle()
        return float(sum(self._env.state()["reward_history"]))

    def _trade(self, action: Json) -> str:
        if self._env.is_done():
            raise ValueError("the episode is done")
        return self._env.call_tool("trade", action)

    def _idle(self) -> None:
        self._env.idle()

    def _account(self) -> str:
        return self._env.call_tool("get_portfolio", {})


class StockerTools(_Tools):
    """The tools of one stock, for TRL's `environment_factory`."""

    # Each game's methods are its own, so that they can have its docstrings.
    def get_market(self) -> str:
        return super().get_market()

    def get_portfolio(self) -> str:
        return self._account()

    def trade(
        self,
        side: Literal["buy", "sell", "hold"] | None = None,
        quantity: int | None = None,
        target_weight: float | None = None,
    ) -> str:
        return self._trade({"side": side, "quantity": quantity, "target_weight": target_weight})


class AuctionTools(_Tools):
    """The same, for an auction's seat."""

    def get_market(self) -> str:
        return super().get_market()

    def trade(self, price: int | None = None) -> str:
        return self._trade({"price": price})

    def _account(self) -> str:
        return self.get_market()


class PortfolioTools(_Tools):
    """The same, for a simulated portfolio or a mandate task.

    A reward function can read `rubric` from each of TRL's `environments`, once `get_reward` has
    been called. It stays empty without a client.
    """

    def __init__(self, data: str | None = None) -> None:
        super().__init__(data)
        self.rubric: dict[str, float] = {}

    def reset(self, options: str, **_: object) -> str:
        self.rubric = {}
        return super().reset(options)

    def get_market(self) -> str:
        return super().get_market()

    def get_portfolio(self) -> str:
        return self._account()

    def trade(
        self,
        target_weights: dict[str, float] | None = None,
        orders: list[dict[str, str | float]] | None = None,
        mode: Literal["build", "hold", "rebalance", "de_risk", "raise_cash"] | None = None,
    ) -> str:
        text = self._trade({"target_weights": target_weights, "orders": orders, "mode": mode})
        self.rubric = json.loads(text)["info"].get("rubric", {})
        return text

    def _idle(self) -> None:
        self.rubric = self._env.idle()["info"].get("rubric", {})


def baseline_chats(rows: Iterable[Json], data: str | None = None) -> list[Json]:
    """`compliant`'s play of each row's mandate, as tool calls, for TRL's `SFTTrainer`.

    It looks at the market before each change of weights. Its forecasts come from the news, which a
    model is shown only in rows with `detail="full"`.
    """
    from transformers.utils import get_json_schema

    tools, chats = PortfolioTools(data), []
    methods = (tools.get_market, tools.get_portfolio, tools.trade)
    declared = json.dumps([get_json_schema(method) for method in methods])
    for row in rows:
        options = json.loads(row["options"])
        opening = row["prompt"][-1]["content"] + tools.reset(**row)
        messages: list[Json] = [{"role": "user", "content": opening}]
        for action in _native.baseline_episode(_dataset(data), options, [])["actions"]:
            looks: list[tuple[str, Json]] = (
                [("get_market", {})] if "target_weights" in action else []
            )
            for name, arguments in [*looks, ("trade", action)]:
                call = {"type": "function", "function": {"name": name, "arguments": arguments}}
                result = getattr(tools, name)(**arguments)
                messages.append({"role": "assistant", "content": "", "tool_calls": [call]})
                messages.append({"role": "tool", "name": name, "content": result})
        chats.append({"messages": messages, "tools": declared})
    return chats


def _describe_tools(tools: type[_Tools], task_id: str) -> None:
    """TRL tells the model of a tool from its docstring, so each is made from the toolbox."""
    env = _native.Env(_dataset(None))
    env.reset(task_id=task_id, steps=1)
    for tool in env.tools():
        method, fields = getattr(tools, tool["name"]), tool["input_schema"]["properties"]
        _, *names = inspect.signature(method).parameters
        arguments = "".join(f"\n    {name}: {fields[name]['description']}" for name in names)
        method.__doc__ = tool["description"] + (f"\n\nArgs:{arguments}" if names else "")


_describe_tools(StockerTools, "sim_null")
_describe_tools(PortfolioTools, "portfolio_null")
_describe_tools(AuctionTools, "auction_easy")
