"""Datasets in the style of real ones, on which no strategy has an edge."""

from pathlib import Path
from string import ascii_uppercase

import numpy as np
import pandas as pd

BARS = 42
PERIODS = 10
TEST_FROM = 380
DAYS = pd.bdate_range("2001-01-01", periods=TEST_FROM + BARS * PERIODS).strftime("%Y-%m-%d")
COMMON_VARIANCE = 0.7


def martingales(seed: int, stocks: int) -> pd.DataFrame:
    """Stocks with a strong common factor and fat tails, whose simple returns have mean zero."""
    rng = np.random.default_rng(seed)
    common, own = rng.standard_t(5, len(DAYS)), rng.standard_t(5, (stocks, len(DAYS)))
    shocks = np.sqrt(COMMON_VARIANCE) * common + np.sqrt(1 - COMMON_VARIANCE) * own
    close = 50 * np.cumprod(1 + np.clip(0.015 * shocks, -0.25, 0.25), axis=1)
    opening = np.hstack([np.full((stocks, 1), 50.0), close[:, :-1]])
    columns = {
        "ticker": np.repeat([f"STK{letter}" for letter in ascii_uppercase[:stocks]], len(DAYS)),
        "date": np.tile(DAYS, stocks),
        "open": opening.ravel(),
        "high": 1.005 * np.maximum(opening, close).ravel(),
        "low": 0.995 * np.minimum(opening, close).ravel(),
        "close": close.ravel(),
        "volume": rng.lognormal(14, 0.3, close.size).round(),
    }
    return pd.DataFrame(columns)


def write_dataset(folder: Path, prices: pd.DataFrame) -> None:
    folder.mkdir()
    prices.to_parquet(folder / "prices.parquet", index=False)
    tickers = list(prices.ticker.unique())
    stocks = "".join(
        f'[stocks.{ticker}]\ncompany = "{ticker} Inc."\nsector = "tech"\n'
        f'peers = ["{tickers[index - 1]}", "{tickers[index - 2]}"]\n'
        for index, ticker in enumerate(tickers)
    )
    (folder / "manifest.toml").write_text(
        'format_version = 1\ntime_zone = "America/New_York"\nclose_time = "16:00"\n'
        f'[splits]\nvalidation_from = "{DAYS[TEST_FROM - 20]}"\n'
        f'test_from = "{DAYS[TEST_FROM]}"\n{stocks}'
    )
