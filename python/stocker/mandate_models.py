"""What a portfolio's observation gains when it has a client."""

from typing import Annotated, Literal

from pydantic import Field

from stocker.parts import Part

Mode = Literal["build", "hold", "rebalance", "de_risk", "raise_cash"]
Phase = Literal["build", "hold", "change_course", "recover", "pay_out"]


class StockCap(Part):
    kind: Literal["stock_cap"]
    ticker: str
    max_weight: float


class PositionCap(Part):
    """On each stock."""

    kind: Literal["position_cap"]
    max_weight: float


class SectorCap(Part):
    kind: Literal["sector_cap"]
    sector: str
    max_weight: float


class Floor(Part):
    """On longs less shorts."""

    kind: Literal["floor"]
    min_weight: float


class Exclusion(Part):
    kind: Literal["exclusion"]
    ticker: str


class NoShorts(Part):
    kind: Literal["no_shorts"]


class Withdrawal(Part):
    kind: Literal["withdrawal"]
    amount: float = Field(description="The cash that is still to be paid.")


class Drawdown(Part):
    kind: Literal["drawdown"]
    max_drawdown: float


class Turnover(Part):
    """On the weight that is bought or sold short in any 20 steps."""

    kind: Literal["turnover"]
    max_turnover: float


Rule = Annotated[
    StockCap
    | PositionCap
    | SectorCap
    | Floor
    | Exclusion
    | NoShorts
    | Withdrawal
    | Drawdown
    | Turnover,
    Field(discriminator="kind"),
]


class Mandate(Part):
    text: str
    rule: Rule
    given: int = Field(description="The step on which it was given.")
    deadline: int = Field(description="The first step whose orders must meet it.")
    until: int | None = Field(description="Its last step, once another is to take its place.")
    used: float | None = Field(description="Of a limit on drawdown or turnover.")


class Message(Part):
    step: int
    sender: Literal["client", "broker"]
    text: str
    source: str
