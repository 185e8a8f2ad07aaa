"""A whole episode as tools, for TRL's `environment_factory`."""

import json
from functools import cache
from typing import Literal

from stocker import _native
from stocker._runs import Json

PROMPT = (
    "Trade one stock, a day at a time, to end with the most money. Call get_market when you want "
    "to look, and trade once for each day until it answers that the episode is done."
)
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
    return [
        {
            "prompt": [{"role": "user", "content": PROMPT}],
            "options": json.dumps(market | options | {"seed": number}),
        }
        for number in range(seed, seed + count)
    ]


class StockerTools:
    """TRL offers the model every public method but `reset` and `get_reward`."""

    def __init__(self, data: str | None = None) -> None:
        self._env = _native.Env(_dataset(data))
        self._observation: Json = {}
        self._reward, self._done = 0.0, True

    def reset(self, options: str, **_: object) -> str:
        """Takes a row's columns. Its seed is in the row, so that a group shares one episode."""
        self._done = True
        result = self._env.reset(**json.loads(options))
        state = self._env.state()
        task = state["task_id"]
        is_training_seed = state["options"]["seed"] < _native.SEEDS_IN_A_SPLIT
        if not (task.startswith("train-") or (task.startswith("sim_") and is_training_seed)):
            raise ValueError(f"{options} is held out; train on the train split or on its seeds")
        self._observation, self._reward, self._done = result["observation"], 0.0, False
        return f"\n\n{result['info']['description']}\n{self.get_portfolio()}"

    def get_market(self) -> str:
        """Look at today's close, indicators, news, posts, peers and macro events.

        Returns:
            The market, as JSON.
        """
        hidden = (*PORTFOLIO[1:], "chart_path", "task_id")
        return _text({key: value for key, value in self._observation.items() if key not in hidden})

    def get_portfolio(self) -> str:
        """Look at your cash, shares and value, and the most shares that you can buy.

        Returns:
            The portfolio, as JSON.
        """
        return _text({key: self._observation[key] for key in PORTFOLIO} | {"done": self._done})

    def trade(self, side: Literal["buy", "sell", "hold"], quantity: int = 0) -> str:
        """Place today's one order, and move to the next day.

        Args:
            side: What to do. To wait a day, hold.
            quantity: How many whole shares.

        Returns:
            What came of the order, and the portfolio on the next day.
        """
        if self._done:
            raise ValueError("the episode is done")
        info = self._step({"side": side, "quantity": quantity})
        return f"{info['trade_feedback']}\n{self.get_portfolio()}"

    def get_reward(self) -> float:
        """The episode's rewards, summed. A model that stops early holds to the end."""
        while not self._done:
            self._step(HOLD)
        return self._reward

    def _step(self, action: Json) -> Json:
        result = self._env.step(action)
        self._observation, self._done = result["observation"], result["done"]
        self._reward += result["reward"]
        info: Json = result["info"]
        return info


def _text(value: Json) -> str:
    """Long fractions cost tokens, and tell a model nothing."""
    rounded = json.loads(json.dumps(value), parse_float=lambda text: round(float(text), 4))
    return json.dumps(rounded, separators=(",", ":"))
