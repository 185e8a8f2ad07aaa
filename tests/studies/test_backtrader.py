"""A portfolio's account agrees with backtrader's, on random long and short orders."""

import json
import shlex
import sys
from pathlib import Path

import backtrader as bt
import numpy as np
import pandas as pd
import pytest
from martingales import DAYS, TEST_FROM, martingales, write_dataset
from runs import evaluate

STOCKS = 5
STEPS = 120
STARTING_CASH = 1e6
TOLERANCE = 1e-9
FEES = {
    "--fee-rate": (0.002, bt.CommInfoBase.COMM_PERC),
    "--fee-per-share": (0.05, bt.CommInfoBase.COMM_FIXED),
}
# An `exec:` agent that answers each observation with the next line of a file.
RECITE = "import sys\nfor _, line in zip(sys.stdin, open(sys.argv[1])): print(line, end='')"


def market(seed: int) -> pd.DataFrame:
    """Its opens differ from the closes before them, so that a fill at the wrong one shows."""
    prices = martingales(seed, STOCKS)
    prices["open"] *= np.random.default_rng(seed).uniform(0.98, 1.02, len(prices))
    ends = prices[["open", "close"]]
    return prices.assign(high=1.005 * ends.max(axis=1), low=0.995 * ends.min(axis=1))


def random_orders(seed: int, tickers: list[str], *, fractional: bool) -> pd.DataFrame:
    """The shares to trade at each step. They are never so many that either broker would refuse."""
    rng = np.random.default_rng(seed)
    positions = pd.DataFrame(rng.uniform(-1000, 1000, (STEPS, STOCKS)), columns=tickers)
    positions = positions if fractional else positions.round()
    # Some are closed, and some are left as they were.
    positions = positions.mask(rng.random(positions.shape) < 0.1, 0)
    is_left = rng.random(positions.shape) < 0.3
    # Backtrader fills nothing that is ordered at the last bar.
    is_left[-1] = True
    positions = positions.mask(is_left).ffill().fillna(0)
    return positions - positions.shift(fill_value=0)


def action(shares: pd.Series) -> str:
    orders = [
        {"ticker": ticker, "side": "buy" if count > 0 else "sell", "quantity": abs(count)}
        for ticker, count in shares[shares != 0].items()
    ]
    return json.dumps({"orders": orders})


def stocker_account(
    folder: Path, prices: pd.DataFrame, orders: pd.DataFrame, *flags: object
) -> pd.DataFrame:
    """The cash, the value and each position, at the close after each step but the last."""
    write_dataset(folder / "data", prices)
    (folder / "actions").write_text("".join(f"{action(row)}\n" for _, row in orders.iterrows()))
    agent = f"exec:{shlex.join([sys.executable, '-uc', RECITE, str(folder / 'actions')])}"
    span = ["--task", "portfolio", "--start", DAYS[TEST_FROM], "--steps", STEPS]
    terms = ["--shorts", "--starting-cash", STARTING_CASH, *flags]
    evaluate(folder / "out", [agent], "--data", folder / "data", *span, *terms)
    steps, positions = (
        pd.read_parquet(folder / f"out/{name}.parquet", filters=[("policy", "==", agent)])
        for name in ("steps", "positions")
    )
    held = positions.pivot(index="step", columns="ticker", values="position")
    account = steps.set_index("step")[["cash", "portfolio_value"]].join(held)
    return account.fillna(0).iloc[:-1]


def backtrader_account(
    prices: pd.DataFrame, orders: pd.DataFrame, fee: str, fill: str
) -> pd.DataFrame:
    """The same, by backtrader."""
    rows = []

    class Recital(bt.Strategy):
        def next(self) -> None:
            held = {data._name: self.getposition(data).size for data in self.datas}
            rows.append({"cash": broker.getcash(), "portfolio_value": broker.getvalue()} | held)
            for ticker, shares in orders.iloc[len(self) - 1].items():
                (self.buy if shares > 0 else self.sell)(ticker, size=abs(shares))

    cerebro = bt.Cerebro(stdstats=False)
    cerebro.broker = broker = bt.brokers.BackBroker(cash=STARTING_CASH, coc=fill == "close")
    amount, kind = FEES[fee]
    broker.setcommission(amount, commtype=kind, percabs=True, stocklike=True)
    for ticker, bars in prices.groupby("ticker"):
        bars_by_date = bars.set_index(pd.to_datetime(bars.date)).iloc[TEST_FROM:][:STEPS]
        cerebro.adddata(bt.feeds.PandasData(dataname=bars_by_date), name=ticker)
    cerebro.addstrategy(Recital)
    cerebro.run()
    return pd.DataFrame(rows).iloc[1:]


def disagreement(ours: pd.DataFrame, theirs: pd.DataFrame) -> float:
    """The largest relative difference. Below one share, it is the difference in shares."""
    assert ours.shape == theirs.shape == (STEPS - 1, 2 + STOCKS)
    return ((ours - theirs).abs() / theirs.abs().clip(lower=1)).to_numpy().max()


@pytest.mark.parametrize("fee", FEES)
@pytest.mark.parametrize(
    ("seed", "fill", "fractional"),
    [(0, "next_open", False), (1, "next_open", True), (2, "close", False)],
)
def test_the_account_agrees_at_every_step(
    seed: int, fill: str, fractional: bool, fee: str, tmp_path: Path
) -> None:
    prices = market(seed)
    orders = random_orders(seed, list(prices.ticker.unique()), fractional=fractional)
    flags = [fee, FEES[fee][0], "--fill", fill, *["--fractional"] * fractional]
    ours = stocker_account(tmp_path, prices, orders, *flags)
    largest = disagreement(ours, backtrader_account(prices, orders, fee, fill))

    held = ours[orders.columns]
    to_short = ((held.shift() > 1) & (held < -1)).to_numpy().sum()
    to_long = ((held.shift() < -1) & (held > 1)).to_numpy().sum()
    print(f"Apart by at most {largest:.1e}, with {to_short} flips to short and {to_long} to long")
    assert largest < TOLERANCE
    assert min(to_short, to_long) > 30


@pytest.mark.parametrize(("fill", "fee_rate"), [("close", 0.002), ("next_open", 0.00201)])
def test_another_fill_or_fee_disagrees(fill: str, fee_rate: float, tmp_path: Path) -> None:
    prices = market(0)
    orders = random_orders(0, list(prices.ticker.unique()), fractional=False)
    ours = stocker_account(tmp_path, prices, orders, "--fee-rate", fee_rate, "--fill", fill)
    theirs = backtrader_account(prices, orders, "--fee-rate", "next_open")
    assert disagreement(ours, theirs) > 1000 * TOLERANCE
