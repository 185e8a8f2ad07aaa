"""The action, observation and state, as the server's `/schema` describes them."""

from typing import Literal, Self

from pydantic import ConfigDict, Field, field_validator, model_validator

# Before Python 3.12, pydantic refuses the standard library's TypedDict.
from typing_extensions import TypedDict

from stocker import parts
from stocker._openenv import Action, Observation, State

NamedTask = Literal[
    "task_easy", "task_medium", "task_hard", "sim_easy", "sim_medium", "sim_hard", "sim_null"
]


class ResetOptions(TypedDict, total=False):
    """The keyword arguments of `reset`: which episode to play, and on what terms."""

    task_id: NamedTask | str
    """A named task, or a split's, such as `train-7`. A `sim_` task has one market per seed."""
    seed: int
    episode_id: str
    split: Literal["train", "validation", "test"]
    ticker: str
    start: str
    until: str
    steps: int
    mask: bool
    starting_cash: float
    fee_rate: float
    slippage: float
    fill: Literal["close", "next_open"]
    drawdown_weight: float
    history: int
    tickers: list[str]
    """The options from here to `mandate` are for the `portfolio` and `mandate` tasks."""
    assets: int
    shorts: bool
    max_leverage: float
    borrow_rate: float
    cash_yield: float
    fractional: bool
    fee_per_share: float
    min_fee: float
    dividends: bool
    detail: Literal["brief", "full"]
    mandate: Literal["none", "easy", "medium", "hard", "flagship"]
    traders: str
    """This option and the next are for the `auction` tasks."""
    seat: Literal["buyer", "seller"]


class StockerAction(Action):
    """Either `side` and `quantity`, or `target_weight`."""

    side: parts.Side | None = None
    quantity: int | None = Field(default=None, ge=0, description="Whole shares; 0 if left out.")
    target_weight: float | None = Field(
        default=None, ge=0, le=1, description="The share of the portfolio's value to hold."
    )

    @model_validator(mode="after")
    def _has_one_form(self) -> Self:
        if self.target_weight is None:
            if self.side is None:
                raise ValueError("give side or target_weight")
        elif self.side is not None or self.quantity is not None:
            raise ValueError("give either target_weight or side and quantity, not both")
        return self


class StockerObservation(Observation):
    """Everything that an agent is shown at a close. `metadata` is the result's `info`."""

    model_config = ConfigDict(extra="allow")

    ticker: str
    date: str = Field(description="YYYY-MM-DD, or [EPISODE COMPLETE] after the last step.")
    price: float = Field(description="The close.")
    origin: parts.Origin
    candle: parts.Candle
    fundamentals: parts.Fundamentals
    headlines: list[parts.Headline]
    forum_excerpts: list[parts.ForumExcerpt]
    indicators: parts.Indicators | None = Field(description="None after the last step.")
    peers: parts.Peers | None = Field(description="None after the last step.")
    macro: list[parts.MacroEvent]
    trailing: parts.Trailing
    attention: parts.Attention
    markets: list[parts.MarketSeries]
    price_history: list[float] = Field(description="The episode's closes, the last 252 at most.")
    cash: float
    position: int = Field(description="Shares held.")
    portfolio_value: float
    max_buy: int = Field(description="The most shares affordable at this close, after costs.")
    task_id: str
    step_number: int = Field(description="Counted from 1.")
    total_steps: int
    chart_path: str = Field(description="The URL path of a PNG of the bars up to this one.")
    bars: list[parts.PastBar] = Field(
        default_factory=list, description="With the option `history`, the latest bars."
    )

    @field_validator("indicators", "peers", mode="before")
    @classmethod
    def _empty_as_none(cls, part: object) -> object:
        return None if part == {} else part


class StockerState(State):
    """An episode so far. It doubles as a snapshot that a server with the same data can restore."""

    task_id: str
    current_step: int
    total_steps: int
    done: bool
    cash: float
    position: int
    portfolio_value: float
    action_history: list[parts.Order]
    reward_history: list[float]
    options: ResetOptions
    format_version: int
