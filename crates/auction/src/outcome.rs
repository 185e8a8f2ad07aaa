//! What a session came to, worked out from its tape.

use crate::customers::Customers;
use crate::equilibrium::Equilibrium;
use crate::tape::Tape;
use crate::units::Side;

#[derive(Clone, Debug, PartialEq)]
pub struct Outcome {
    /// For each trader.
    pub profits: Vec<u64>,
    /// These two are for each round.
    pub equilibria: Vec<Equilibrium>,
    pub deviations: Vec<Deviation>,
}

/// How far some trades lay from their rounds' equilibrium prices.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Deviation {
    trades: f64,
    /// In ticks.
    sum: f64,
    /// Of shares of the equilibrium price.
    squares: f64,
}

impl Deviation {
    #[must_use]
    pub fn and(self, other: Self) -> Self {
        Self {
            trades: self.trades + other.trades,
            sum: self.sum + other.sum,
            squares: self.squares + other.squares,
        }
    }

    /// By how many ticks they lay above, on average. `None` without a trade.
    pub fn mean(self) -> Option<f64> {
        (self.trades > 0.0).then(|| self.sum / self.trades)
    }

    /// Smith's α (1962): the root mean square distance, in percent of the equilibrium price.
    /// `None` without a trade.
    pub fn alpha(self) -> Option<f64> {
        (self.trades > 0.0).then(|| 100.0 * (self.squares / self.trades).sqrt())
    }
}

impl Outcome {
    /// The tape must [fit](Tape::fits) the customers.
    pub fn of(tape: &Tape, customers: Customers<'_>) -> Self {
        let rounds = 0..customers.schedule.rounds as usize;
        let equilibria: Vec<_> = rounds.map(|round| customers.round(round).equilibrium()).collect();
        let mut outcome = Self {
            profits: vec![0; 2 * customers.a_side],
            deviations: vec![Deviation::default(); equilibria.len()],
            equilibria,
        };
        for trade in &tape.trades {
            for (side, trader) in Side::BOTH.into_iter().zip(trade.traders) {
                outcome.profits[trader as usize] += trade.profit(side).unsigned_abs();
            }
            let round = customers.schedule.round_at(trade.time);
            let equilibrium = outcome.equilibria[round].price;
            let ticks = f64::from(trade.price) - equilibrium;
            let (share, deviation) = (ticks / equilibrium, &mut outcome.deviations[round]);
            *deviation =
                deviation.and(Deviation { trades: 1.0, sum: ticks, squares: share * share });
        }
        outcome
    }

    pub fn surplus(&self) -> u64 {
        self.profits.iter().sum()
    }

    pub fn most_surplus(&self) -> u64 {
        self.equilibria.iter().map(|round| round.surplus).sum()
    }

    /// Allocative efficiency. `None` if there was nothing to earn.
    pub fn efficiency(&self) -> Option<f64> {
        (self.most_surplus() > 0).then(|| self.surplus() as f64 / self.most_surplus() as f64)
    }

    /// Over all the session's trades.
    pub fn deviation(&self) -> Deviation {
        self.deviations.iter().copied().fold(Deviation::default(), Deviation::and)
    }
}
