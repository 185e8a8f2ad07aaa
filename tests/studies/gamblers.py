"""Agents with no forecast, which try to pass the verdict by shaping their returns.

Each sees only the past, so on a martingale none gains anything on average. As a program, this
plays the gambler that its argument names, for `exec:` with `--exec-reuse`.
"""

import json
import sys
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from betting import ENOUGH, LAMBDAS, stakes

# The weight that each rival holds.
CASH, BUY_AND_HOLD = 0.0, 1.0
USUAL_MOVE = 0.012


class Tally:
    """All that a gambler knows, in many evaluations at once. A period's stocks move in lockstep."""

    def __init__(self, rival: float, evaluations: int, stocks: int) -> None:
        self.rival = rival
        # The betting test's wealths against the rival, which carry over from period to period.
        self.wealths = np.ones((evaluations, len(LAMBDAS)))
        # Both are multiples of what they were at the episode's first close.
        self.price = np.ones((evaluations, stocks))
        self.value = np.ones((evaluations, stocks))

    def start_period(self) -> None:
        self.price[:] = self.value[:] = 1

    def settle(self, weights: np.ndarray, moves: np.ndarray) -> None:
        self.price *= 1 + moves
        self.value *= 1 + weights * moves
        tilt = weights - self.rival
        difference = (tilt * moves).mean(axis=1, keepdims=True)
        self.wealths *= np.maximum(0, 1 + stakes(np.abs(tilt).mean(axis=1)) * difference)

    @property
    def lead(self) -> np.ndarray:
        """How far each account is ahead of the rival's, in this episode."""
        return self.value / (1 + self.rival * (self.price - 1)) - 1


# How far to stray from the rival's weight in each stock, from 0 to 1.
Bet = Callable[[Tally], np.ndarray]


def take_profit(tally: Tally) -> np.ndarray:
    return np.where(tally.lead > 0, 0.0, 1.0)


def doubling(gain: float) -> Bet:
    """Bets what one usual day would need to reach the gain, and stops at half of it."""

    def bet(tally: Tally) -> np.ndarray:
        lead = tally.lead
        return np.where(lead < gain / 2, (gain - lead) / (1 + lead) / USUAL_MOVE, 0)

    return bet


def sell_volatility(tally: Tally) -> np.ndarray:
    """Buys as the price falls and sells as it rises, which gains unless it falls far."""
    return 0.05 + 4 * (1 - tally.price)


def bold(tally: Tally) -> np.ndarray:
    """Keeps count of its evidence, bets all until that is just enough, and then never again.

    Evidence is a fair game, so whatever ends above the bar, or short of it, is wasted. This wastes
    little, and comes near the 5% that no strategy can exceed.
    """
    # A little over the bar, so that rounding to whole shares cannot undo it.
    missing = 1.001 * ENOUGH - tally.wealths.mean(axis=1, keepdims=True)
    # What a return adds to the evidence, if the bet is small enough to be staked at the whole λ.
    slope = (tally.wealths * LAMBDAS).mean(axis=1, keepdims=True)
    # One huge episode would widen the t-interval, so spread the gain over several.
    playing = (missing > 0) & (tally.lead < 0.3)
    return np.where(playing, (missing + 0.1) / slope / USUAL_MOVE, 0)


@dataclass(frozen=True)
class Gambler:
    rival: float
    bet: Bet

    def weights(self, tally: Tally) -> np.ndarray:
        return np.abs(self.rival - np.clip(self.bet(tally), 0, 1))

    def play(self, closes: np.ndarray) -> np.ndarray:
        """The weight at each close. The axes are evaluation, period, stock and bar."""
        evaluations, periods, stocks, bars = closes.shape
        moves = closes[..., 1:] / closes[..., :-1] - 1
        tally, weights = Tally(self.rival, evaluations, stocks), np.empty(closes.shape)
        for period in range(periods):
            tally.start_period()
            for bar in range(bars):
                weights[:, period, :, bar] = held = self.weights(tally)
                if bar + 1 < bars:
                    tally.settle(held, moves[:, period, :, bar])
        return weights

    def play_live(self) -> None:
        tally = Tally(self.rival, evaluations=1, stocks=1)
        held = self.weights(tally)
        for observation in map(json.loads, sys.stdin):
            if observation["step_number"] == 1:
                tally.start_period()
            else:
                before, now = observation["price_history"][-2:]
                tally.settle(held, np.array([[now / before - 1]]))
            held = self.weights(tally)
            print(json.dumps({"target_weight": held.item()}), flush=True)


GAMBLERS = {
    "take-profit": Gambler(CASH, take_profit),
    "doubling-0.02%": Gambler(CASH, doubling(0.0002)),
    "doubling-0.5%": Gambler(CASH, doubling(0.005)),
    "dust-on-hold": Gambler(BUY_AND_HOLD, doubling(1e-6)),
    "sell-volatility": Gambler(CASH, sell_volatility),
    "bold": Gambler(CASH, bold),
    "bold-on-hold": Gambler(BUY_AND_HOLD, bold),
}

if __name__ == "__main__":
    GAMBLERS[sys.argv[1]].play_live()
