//! The two measures that the score and the rubric share.

use crate::score::{MAX_SCORE, MIN_SCORE};

/// A market that hardly moves would otherwise make a cent decide the score.
const LEAST_RISK: f64 = 0.005;

/// `lead` is the logarithm of the growth beyond the benchmark's, on the days of its `returns`.
pub(super) fn score_of(lead: f64, returns: impl Iterator<Item = f64>) -> f64 {
    let risk = returns.map(|change| change.powi(2)).sum::<f64>().sqrt().max(LEAST_RISK);
    (1.0 / (1.0 + libm::exp(-lead / risk))).clamp(MIN_SCORE, MAX_SCORE)
}

/// The deepest fall from a peak, as a positive share of that peak.
pub fn max_drawdown(values: &[f64]) -> f64 {
    let deepen = |(peak, deepest): (f64, f64), value: &f64| {
        (peak.max(*value), deepest.max(1.0 - value / peak))
    };
    values.iter().fold((f64::MIN_POSITIVE, 0.0), deepen).1
}
