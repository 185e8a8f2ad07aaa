"""The auction's action, observation and state, as `/schema?game=auction` describes them."""

from typing import Literal

from pydantic import ConfigDict, Field

from stocker import parts
from stocker._openenv import Action, Observation, State
from stocker.models import ResetOptions

Seat = Literal["buyer", "seller"]


class AuctionAction(Action):
    """A quote for one unit, within the seat's limit."""

    price: int | None = Field(ge=1, description="None passes, and leaves any earlier quote.")


class PriceLevel(parts.Part):
    price: int
    quantity: int


class TapeEntry(parts.Part):
    time: float
    price: int
    taker: Seat = Field(description="Whose quote crossed the other's.")


class BookFeatures(parts.Part):
    """The thirteen inputs of the robot `dtx`. One that needs a missing price is 0."""

    time: float
    side: float
    limit: float
    mid: float
    microprice: float
    imbalance: float
    spread: float
    best_bid: float
    best_ask: float
    time_since_trade: float
    quotes: float
    deviation: float
    average_price: float


class AuctionObservation(Observation):
    """Everything that the seat is shown at its turn. `metadata` is the result's `info`."""

    model_config = ConfigDict(extra="allow")

    task_id: str
    origin: parts.Origin
    step_number: int = Field(description="Counted from 1.")
    total_steps: int = Field(description="At most; a trade ends the seat's turns for that round.")
    seat: Seat
    limit: int = Field(description="The most that a buyer may bid, or the least a seller may ask.")
    quote: int | None = Field(description="The seat's own quote on the book.")
    profit: int
    round: int
    total_rounds: int
    turns_left: int = Field(description="In this round, with this one.")
    time: float = Field(description="In seconds.")
    max_price: int
    bids: list[PriceLevel] = Field(description="The best first.")
    asks: list[PriceLevel] = Field(description="The best first.")
    tape: list[TapeEntry] = Field(description="The last twenty trades, the latest last.")
    features: BookFeatures


class AuctionState(State):
    """An episode so far. It doubles as a snapshot that any server can restore."""

    task_id: str
    current_step: int
    total_steps: int
    done: bool
    cash: float = Field(description="The profit.")
    position: int = Field(description="The units traded.")
    portfolio_value: float
    action_history: list[AuctionAction]
    reward_history: list[float]
    options: ResetOptions
    format_version: int
