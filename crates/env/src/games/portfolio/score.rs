//! An episode's score: its growth beyond that of equal-weight buy-and-hold, in units of that one's risk.
//!
//! Unlike a score against hindsight, it does not flatten as episodes grow long.

use stocker_schema::mandate::Review;

use super::broker::Request;
use super::episode::Episode;
use super::performance::score_of;
use crate::score::MIN_SCORE;

impl Episode {
    /// The benchmark's value at the start and after each step, until the end or its ruin.
    pub fn benchmark_values(&self) -> Vec<f64> {
        self.benchmark_values_to(usize::MAX)
    }

    /// The same for no more than `steps`.
    pub(super) fn benchmark_values_to(&self, steps: usize) -> Vec<f64> {
        let mut held = self.restarted_as_benchmark();
        let mut values = vec![held.value()];
        while !held.done() && held.steps_taken() < steps {
            match held.weights_to_buy_in() {
                Some(weights) => held.advance(Request::Weights(&weights)),
                None => held.advance(Request::Orders(&[])),
            };
            values.push(held.value());
        }
        values
    }

    /// Equal weights, while there is a stock that it could hold and does not.
    fn weights_to_buy_in(&self) -> Option<Vec<f64>> {
        let cells = self.panel().on(self.day());
        let mut held = cells.iter().zip(self.positions());
        held.any(|(cell, shares)| cell.is_trading() && *shares == 0.0).then(|| {
            let halted = cells.iter().zip(self.weights()).filter(|(cell, _)| !cell.is_trading());
            let free = 1.0 - halted.map(|(_, weight)| weight).sum::<f64>();
            let trading = cells.iter().filter(|cell| cell.is_trading()).count();
            let share = free.max(0.0) / trading as f64;
            cells.iter().map(|cell| share * f64::from(cell.is_trading())).collect()
        })
    }

    /// `None` until the episode is done.
    pub fn score(&self) -> Option<f64> {
        self.done().then(|| self.score_against(&self.benchmark_values()))
    }

    /// `None` until the episode is done, and without a client. Its rubric's return is the score.
    pub fn review(&self) -> Option<Review> {
        let client = self.client().filter(|_| self.done())?;
        let benchmark = self.benchmark_values();
        Some(client.review(&benchmark, self.score_against(&benchmark)))
    }

    fn score_against(&self, benchmark: &[f64]) -> f64 {
        if self.is_ruined() {
            return MIN_SCORE;
        }
        let returns = benchmark.windows(2).map(|pair| pair[1] / pair[0] - 1.0);
        score_of(libm::log(self.adjusted_value() / benchmark[benchmark.len() - 1]), returns)
    }
}
