//! An episode's score: its growth beyond that of equal-weight buy-and-hold, in units of that one's risk.
//!
//! Unlike a score against hindsight, it does not flatten as episodes grow long.

use stocker_schema::portfolio::Terms;

use super::broker::Request;
use super::episode::Episode;
use crate::score::{MAX_SCORE, MIN_SCORE};

/// For a whole episode. A market that hardly moves would otherwise make a cent decide the score.
const LEAST_RISK: f64 = 0.005;

impl Episode {
    /// The benchmark's value at the start and after each step. It has fractional shares, so that it
    /// is invested however little the cash. It reads the whole episode, and is not for an agent.
    pub fn benchmark_values(&self) -> Vec<f64> {
        let mut held = self.restarted_on(Terms { fractional: true, ..*self.terms() });
        let cells = self.panel().on(0);
        let share = 1.0 / cells.iter().filter(|cell| cell.is_trading()).count().max(1) as f64;
        let weights: Vec<_> =
            cells.iter().map(|cell| share * f64::from(cell.is_trading())).collect();
        let (mut values, mut request) = (vec![held.value()], Request::Weights(&weights));
        while held.advance(request) {
            values.push(held.value());
            request = Request::Orders(&[]);
        }
        values
    }

    /// `None` until the episode is done.
    pub fn score(&self) -> Option<f64> {
        if self.is_ruined() {
            return Some(MIN_SCORE);
        }
        let values = self.done().then(|| self.benchmark_values())?;
        let squares = values.windows(2).map(|pair| (pair[1] / pair[0] - 1.0).powi(2));
        let risk = squares.sum::<f64>().sqrt().max(LEAST_RISK);
        let lead = libm::log(self.value() / values.last()?) / risk;
        Some((1.0 / (1.0 + libm::exp(-lead))).clamp(MIN_SCORE, MAX_SCORE))
    }
}
