"""A portfolio's action, observation and state, as `/schema?game=portfolio` describes them."""

from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field, FiniteFloat, model_validator

from stocker import parts
from stocker._openenv import Action, Observation, State
from stocker.mandate_models import Mandate, Message, Mode, Phase
from stocker.models import ResetOptions


class StockOrder(BaseModel):
    model_config = ConfigDict(extra="forbid")

    ticker: str
    side: parts.Side
    quantity: FiniteFloat = Field(ge=0, description="Whole, unless the episode is fractional.")


class PortfolioAction(Action):
    """Either `target_weights`, in which a stock that is left out is closed, or `orders`."""

    target_weights: dict[str, FiniteFloat] | None = Field(
        default=None, description="Shares of the portfolio's value; negative for a short."
    )
    orders: list[StockOrder] | None = Field(default=None, description="An empty list holds.")
    mode: Mode | None = Field(default=None, description="What you are doing for the client.")

    @model_validator(mode="after")
    def _has_one_form(self) -> Self:
        if (self.target_weights is None) == (self.orders is None):
            raise ValueError("give either target_weights or orders")
        return self


class Terms(parts.Part):
    """Each is the reset option of its name, as it is in force."""

    starting_cash: float
    shorts: bool
    max_leverage: float
    fractional: bool
    fill: Literal["close", "next_open"]
    fee_rate: float
    fee_per_share: float
    min_fee: float
    slippage: float
    borrow_rate: float
    cash_yield: float
    dividends: bool


class Asset(parts.Part):
    """One stock, and what the account has of it."""

    ticker: str
    price: float = Field(description="The latest close.")
    position: float = Field(description="Shares held; negative for a short.")
    weight: float
    tradable: bool
    status: Literal["trading", "halted", "delisted"]
    recalled: bool = Field(default=False, description="It cannot be short.")
    stale: bool = Field(default=False, description="All but its price is an earlier day's.")
    sector: str | None
    return_1d: float | None
    return_5d: float | None
    return_20d: float | None
    return_60d: float | None
    return_252d: float | None
    volatility_20d: float | None
    bars: list[parts.PastBar] = Field(default_factory=list, description="With `history`.")

    # The rest come with `detail="full"`.
    date: str | None = None
    origin: parts.Origin | None = None
    candle: parts.Candle | None = None
    fundamentals: parts.Fundamentals | None = None
    headlines: list[parts.Headline] | None = None
    forum_excerpts: list[parts.ForumExcerpt] | None = None
    indicators: parts.Indicators | None = None
    peers: parts.Peers | None = None
    macro: list[parts.MacroEvent] | None = None
    trailing: parts.Trailing | None = None
    attention: parts.Attention | None = None
    markets: list[parts.MarketSeries] | None = None


class PortfolioObservation(Observation):
    """Everything that an agent is shown at a close. `metadata` is the result's `info`."""

    model_config = ConfigDict(extra="allow")

    task_id: str
    date: str = Field(description="YYYY-MM-DD, or [EPISODE COMPLETE] after the last step.")
    origin: parts.Origin
    step_number: int = Field(description="Counted from 1.")
    total_steps: int
    cash: float
    portfolio_value: float
    leverage: float = Field(description="Longs and shorts together, over the value.")
    terms: Terms
    assets: list[Asset]

    # The rest come with a client.
    messages: list[Message] = Field(default_factory=list, description="Of the last five steps.")
    mandates: list[Mandate] | None = Field(default=None, description="None on the hard levels.")
    phase: Phase | None = Field(default=None, description="None on the hard levels.")
    adjusted_value: float | None = Field(default=None, description="Had nothing been withdrawn.")
    withdrawn: float = 0.0
    fined: float = 0.0


class PortfolioState(State):
    """An episode so far. It doubles as a snapshot that a server with the same data can restore."""

    task_id: str
    current_step: int
    total_steps: int
    done: bool
    cash: float
    position: dict[str, float]
    portfolio_value: float
    action_history: list[PortfolioAction]
    reward_history: list[float]
    options: ResetOptions
    format_version: int
