//! A least-squares line through daily returns, whose intercept has an interval over independent samples.

use super::{Interval, Moments};

#[derive(Clone, Debug, Default)]
pub(crate) struct Regression {
    x: Moments,
    y: Moments,
    /// The sum of the products of their deviations, kept as `Moments` keeps its squares.
    products: f64,
    /// For each sample, the days of both that it holds.
    samples: Vec<[Moments; 2]>,
}

impl Regression {
    /// The day belongs to the sample of that number.
    pub fn push(&mut self, x: f64, y: f64, sample: usize) {
        let step = x - self.x.mean().unwrap_or(0.0);
        self.x.push(x);
        self.y.push(y);
        self.products += step * (y - self.y.mean().unwrap_or(0.0));
        self.samples.resize(self.samples.len().max(sample + 1), Default::default());
        self.samples[sample]
            .iter_mut()
            .zip([x, y])
            .for_each(|(moments, value)| moments.push(value));
    }

    /// Undefined unless `x` varies by more than rounding error.
    pub fn slope(&self) -> Option<f64> {
        let deviation = self.x.deviation().filter(|deviation| *deviation > 1e-12)?;
        Some(self.products / (self.x.count - 1.0) / (deviation * deviation))
    }

    /// Times `scale`, with each sample weighing the same.
    pub fn intercept(&self, scale: f64) -> Interval {
        let slope = self.slope();
        Interval::of(
            self.samples.iter().filter_map(|[x, y]| Some(scale * (y.mean()? - slope? * x.mean()?))),
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn leverage_is_all_slope_and_a_steady_gain_all_intercept() {
        let mut line = Regression::default();
        for (day, market) in [0.01, -0.02, 0.04, 0.0, 0.03, -0.01].into_iter().enumerate() {
            line.push(market, 2.0 * market + 0.001, day / 2);
        }
        assert!((line.slope().unwrap() - 2.0).abs() < 1e-12);
        assert!((line.intercept(252.0).ci_low.unwrap() - 0.252).abs() < 1e-9);
    }

    #[test]
    fn a_market_that_never_moves_gives_no_line() {
        let mut line = Regression::default();
        (0..5).for_each(|day| line.push(0.0, 0.01, day));
        assert_eq!((line.slope(), line.intercept(1.0)), (None, Interval::default()));
    }
}
