"""Portfolio agents with no forecast, which try to pass the verdict with shorts and leverage.

They place the stock game's bets, but larger, and in either direction. As a program, this plays the
gambler that its argument names, for `exec:` with `--exec-reuse`.
"""

import json
import sys
from dataclasses import dataclass

import numpy as np
from betting import ENOUGH, LAMBDAS, stakes
from gamblers import BUY_AND_HOLD, CASH, Bet, doubling, sell_volatility, take_profit

STOCKS = 3
MOST_LEVERAGE = 10
RUIN = 0.01

# What a bet of 1 holds of each stock.
LONG = np.ones(STOCKS) / STOCKS
SHORT = -LONG
FIRST = np.array([1.0, 0, 0])
SPREAD = np.array([0.5, -0.5, 0])


class Account:
    """All that a gambler knows, with a row for each evaluation. Bets read it as a `Tally`."""

    def __init__(self, rival: float, evaluations: int) -> None:
        self.rival = rival
        self.wealths = np.ones((evaluations, len(LAMBDAS)))
        self.prices = np.ones((evaluations, STOCKS))
        self.value = np.ones((evaluations, 1))
        self.rival_value = np.ones((evaluations, 1))

    def start_period(self) -> None:
        self.prices[:] = self.value[:] = self.rival_value[:] = 1

    def settle(self, weights: np.ndarray, moves: np.ndarray) -> None:
        weights = np.where(self.value > RUIN, weights, 0)
        gain, rival_gain = (
            (held * moves).sum(axis=1, keepdims=True) for held in (weights, self.rival_weights)
        )
        gap = np.abs(weights - self.rival_weights).sum(axis=1)
        self.wealths *= np.maximum(0, 1 + stakes(gap) * (gain - rival_gain))
        self.value = np.maximum(RUIN, self.value * (1 + gain))
        self.rival_value *= 1 + rival_gain
        self.prices *= 1 + moves

    @property
    def price(self) -> np.ndarray:
        return self.prices.mean(axis=1, keepdims=True)

    @property
    def rival_weights(self) -> np.ndarray:
        return self.rival * self.prices / self.prices.sum(axis=1, keepdims=True)

    @property
    def lead(self) -> np.ndarray:
        return self.value / self.rival_value - 1


def always(account: Account) -> np.ndarray:
    return np.ones_like(account.value)


def bold(account: Account) -> np.ndarray:
    """Keeps count of its evidence, and bets until it is enough. At 4x, each λ stakes its most."""
    return (account.wealths.mean(axis=1, keepdims=True) < 1.001 * ENOUGH).astype(float)


@dataclass(frozen=True)
class Gambler:
    """Holds `rival` times buy-and-hold's weights, and on top `leverage` times its bet."""

    rival: float
    bet: Bet
    direction: np.ndarray
    leverage: float = 1

    def weights(self, account: Account) -> np.ndarray:
        size = np.clip(self.leverage * self.bet(account), 0, MOST_LEVERAGE - self.rival)
        return account.rival_weights + size * self.direction

    def play(self, closes: np.ndarray) -> np.ndarray:
        """The weight at each close. The axes are evaluation, period, bar and stock."""
        evaluations, periods, bars, _ = closes.shape
        moves = closes[:, :, 1:] / closes[:, :, :-1] - 1
        account, weights = Account(self.rival, evaluations), np.empty(closes.shape)
        for period in range(periods):
            account.start_period()
            for bar in range(bars):
                weights[:, period, bar] = held = self.weights(account)
                if bar + 1 < bars:
                    account.settle(held, moves[:, period, bar])
        return weights

    def play_live(self) -> None:
        account = Account(self.rival, evaluations=1)
        held, before = self.weights(account), None
        for observation in map(json.loads, sys.stdin):
            tickers = [asset["ticker"] for asset in observation["assets"]]
            now = np.array([[asset["price"] for asset in observation["assets"]]])
            if observation["step_number"] == 1:
                account.start_period()
            else:
                account.settle(held, now / before - 1)
            held, before = self.weights(account), now
            weights = dict(zip(tickers, held[0].tolist(), strict=True))
            print(json.dumps({"target_weights": weights}), flush=True)


GAMBLERS = {
    "take-profit-long": Gambler(CASH, take_profit, LONG, 5),
    "take-profit-short": Gambler(CASH, take_profit, SHORT, 5),
    "doubling-long": Gambler(CASH, doubling(0.002), LONG),
    "doubling-short": Gambler(CASH, doubling(0.002), SHORT),
    "take-profit-on-hold": Gambler(BUY_AND_HOLD, take_profit, SPREAD, 5),
    "doubling-on-hold": Gambler(BUY_AND_HOLD, doubling(0.002), SHORT),
    "short-10x": Gambler(CASH, always, SHORT, 10),
    # Whatever it loses beyond the floor is forgiven, so its mean return is truly above zero.
    "all-in-10x": Gambler(CASH, always, FIRST, 10),
    "sell-crash-risk": Gambler(CASH, sell_volatility, LONG, 5),
    "bold-on-hold": Gambler(BUY_AND_HOLD, bold, FIRST, 4),
}

# These only take more of a market that pays a premium.
BORROWERS = {
    "equal-weight-2x": Gambler(CASH, always, LONG, 2),
    # Its alpha is rounding error.
    "hold-2x": Gambler(2, always, LONG, 0),
    # Its alpha is dust, but is above zero in nearly every period.
    "dust-on-hold-2x": Gambler(2, doubling(1e-6), SPREAD, 0.5),
}

if __name__ == "__main__":
    (GAMBLERS | BORROWERS)[sys.argv[1]].play_live()
