"""The parts of an observation or a state. Returns are simple, and None without enough history."""

from typing import Literal

from pydantic import BaseModel, ConfigDict

Side = Literal["buy", "sell", "hold"]
Origin = Literal["historical", "masked", "simulated"]


class Part(BaseModel):
    # A newer server may send more than this client knows of.
    model_config = ConfigDict(extra="allow")


class Order(Part):
    side: Side
    quantity: int


class Candle(Part):
    """The rest of the day's bar; its close is the observation's `price`."""

    open: float
    high: float
    low: float
    volume: float


class PastBar(Candle):
    date: str
    close: float


class Fundamentals(Part):
    sector: str | None = None
    company: str | None = None
    period_end: str | None = None
    """The end of the latest period whose report has been filed. The ratios are as of that."""
    revenue_growth: float | None = None
    net_margin: float | None = None
    earnings_yield: float | None = None


class Headline(Part):
    date: str
    headline: str
    source: str
    """The publisher, or `derived` for a fact that Stocker read off the bars."""
    sentiment_label: str
    time: str | None = None
    """HH:MM at the exchange, if it is known. Only a dataset that ranks its text says."""
    summary: str | None = None
    new: bool | None = None
    """Whether it came out after the close before. Only a dataset that ranks its text says."""


class ForumExcerpt(Part):
    date: str
    subreddit: str
    score: int
    post_text: str
    new: bool | None = None


class MacroEvent(Part):
    date: str
    country: str
    headline: str
    policy_signal: str
    source: str
    new: bool | None = None


class Indicators(Part):
    rsi14: float | None
    macd: float
    macd_signal: float
    sma20: float | None
    sma50: float | None
    sma200: float | None
    bb_lower: float | None
    bb_upper: float | None
    atr14: float | None


class Peer(Part):
    peer_ticker: str
    peer_close: float
    return_1d: float | None
    return_5d: float | None
    return_20d: float | None


class Peers(Part):
    peers: list[Peer]
    commodity: str | None
    commodity_price: float | None
    commodity_return_20d: float | None


class Trailing(Part):
    """The stock's own past, counted in bars back from this one."""

    return_1d: float | None
    return_5d: float | None
    return_20d: float | None
    return_60d: float | None
    return_252d: float | None
    volatility_20d: float | None
    range_position_60d: float | None
    same_month_return: float | None
    same_month_years: int | None


class Attention(Part):
    """How much notice the stock is getting."""

    abnormal_volume: float | None
    abnormal_range: float | None
    overnight_gap: float | None
    post_count: int


class MarketSeries(Part):
    """A change is a return, or for a yield a difference in percentage points."""

    name: str
    kind: Literal["index", "volatility", "yield"]
    level: float | None
    change_5d: float | None
    change_20d: float | None
