//! What a Kalman filter believes of a hidden drift, which has unit variance.

/// A text's tone, in five steps, has this slope on the view behind it, and this variance.
pub(crate) const TONE_SLOPE: f64 = 0.6;
pub(crate) const TONE_VARIANCE: f64 = 0.38;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Estimate {
    pub mean: f64,
    pub variance: f64,
}

impl Estimate {
    pub const UNKNOWN: Self = Self { mean: 0.0, variance: 1.0 };

    pub fn pass_a_day(&mut self, persistence: f64) {
        self.mean *= persistence;
        self.variance = persistence.powi(2) * (self.variance - 1.0) + 1.0;
    }

    /// Takes in `value`, which is `slope` times the drift plus an error of `error_variance`.
    pub fn observe(&mut self, value: f64, slope: f64, error_variance: f64) {
        let gain = self.variance * slope / (slope * slope * self.variance + error_variance);
        self.mean += gain * (value - slope * self.mean);
        self.variance *= 1.0 - gain * slope;
    }
}
