//! Student's t-interval for a mean. With ten periods, a percentile bootstrap would claim about
//! twice too many edges.

use serde::Serialize;
use statrs::distribution::{ContinuousCDF, StudentsT};

use crate::moments::Moments;

/// Intervals are at 95%, and tests are two-sided at 5%.
pub const SIGNIFICANCE: f64 = 0.05;

/// All but the mean are undefined for a single value.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Interval {
    pub mean: Option<f64>,
    pub ci_low: Option<f64>,
    pub ci_high: Option<f64>,
    /// For a true mean of 0. Undefined if all the values are equal.
    pub p_value: Option<f64>,
    /// In a comparison of two policies: what a gambler who bet on the first each day made of 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub evidence: Option<f64>,
}

impl Interval {
    /// The values must be independent of each other.
    pub fn of(values: impl IntoIterator<Item = f64>) -> Self {
        let moments: Moments = values.into_iter().collect();
        let student = StudentsT::new(0.0, 1.0, moments.count - 1.0).ok();
        let (Some(mean), Some(deviation), Some(student)) =
            (moments.mean(), moments.deviation(), student)
        else {
            return Self { mean: moments.mean(), ..Self::default() };
        };
        let error = deviation / moments.count.sqrt();
        let reach = student.inverse_cdf(1.0 - SIGNIFICANCE / 2.0) * error;
        let p_value = (error > 0.0).then(|| 2.0 * student.sf((mean / error).abs()));
        Self {
            mean: Some(mean),
            ci_low: Some(mean - reach),
            ci_high: Some(mean + reach),
            p_value,
            evidence: None,
        }
    }

    /// Of `first` less `second`, pair by pair.
    pub fn paired(first: &[f64], second: &[f64]) -> Self {
        Self::of(first.iter().zip(second).map(|(first, second)| first - second))
    }

    /// The p-value if the mean is positive, and otherwise 1.
    pub fn p_value_of_gain(&self) -> Option<f64> {
        self.ci_low.map(|_| self.p_value.filter(|_| self.mean > Some(0.0)).unwrap_or(1.0))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn three_values_have_the_interval_of_the_tables() {
        let interval = Interval::of([1.0, 2.0, 3.0]);
        assert!((interval.ci_high.unwrap() - (2.0 + 4.302_653 / 3_f64.sqrt())).abs() < 1e-5);
        assert!((interval.p_value.unwrap() - 0.074_18).abs() < 1e-5);
    }

    #[test]
    fn one_value_has_no_interval_and_equal_ones_no_test() {
        assert_eq!(Interval::of([0.5]), Interval { mean: Some(0.5), ..Interval::default() });
        assert_eq!(Interval::of([0.5; 3]).p_value_of_gain(), Some(1.0));
    }
}
