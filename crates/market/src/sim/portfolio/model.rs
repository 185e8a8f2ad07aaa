//! The numbers of a simulated portfolio. Returns and their deviations are a day's.

use std::ops::Range;

use crate::sim::{self, Level};

/// The long-run deviation of the market's shock, without its crashes.
pub const MARKET_VOLATILITY: f64 = 0.009;
pub const SECTOR_VOLATILITY: f64 = 0.01;
/// Each stock draws the deviation of its own shock from this range, and its beta from the next.
pub const OWN_VOLATILITY: Range<f64> = 0.014..0.034;
pub(super) const BETA: Range<f64> = 0.6..1.4;
pub const FIRST_PRICE: Range<f64> = 10.0..60.0;
pub(super) const CRASH_CHANCE: f64 = 0.004;
pub(super) const CRASH_SIZE: Range<f64> = 0.04..0.1;
/// The chance each day that a source which sees the truth loses sight of it, for all stocks at once.
pub const FAILURE_CHANCE: f64 = 1.0 / 24.0;
pub const RECOVERY_CHANCE: f64 = 1.0 / 16.0;
pub const RELIABLE_SHARE: f64 = RECOVERY_CHANCE / (RECOVERY_CHANCE + FAILURE_CHANCE);

/// What moves expected returns, and each source's correlation with its drift while it is reliable.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Model {
    /// What a beta of 1 earns on average, crashes included.
    pub premium: f64,
    /// The market's expected return when its drift is at one standard deviation.
    pub market_drift: f64,
    /// A stock's own drift, and the sources. Macro events tell of the market's drift.
    pub stock: sim::Model,
}

impl Model {
    pub fn of(level: Level) -> Self {
        let (drift, [seasonal, news, forum, peers, macro_events]) = match level {
            Level::Easy => (0.002, [0.4, 0.6, -0.5, 0.5, 0.6]),
            Level::Medium => (0.0015, [0.2, 0.5, -0.4, 0.4, 0.4]),
            Level::Hard => (0.001, [0.0, 0.5, -0.4, 0.3, 0.0]),
            Level::Null => {
                let stock = sim::Model { drift: 0.0, ..Self::of(Level::Easy).stock };
                return Self { premium: 0.0, market_drift: 0.0, stock };
            }
        };
        let stock = sim::Model { drift, seasonal, news, forum, peers, macro_events };
        Self { premium: 0.0004, market_drift: drift / 4.0, stock }
    }
}
