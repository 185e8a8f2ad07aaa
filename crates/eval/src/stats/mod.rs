//! The statistics of evaluations and experiments. A figure that is undefined is `None`, never 0 or infinity.

mod deflated_sharpe;
mod performance;
mod rank;
mod regression;

pub(crate) use stocker_env::portfolio::max_drawdown;
pub use stocker_stats::Interval;
pub(crate) use stocker_stats::{
    ENOUGH_EVIDENCE, Evidence, LARGEST_SAFE_MOVE, Moments, Outcome, Round, SIGNIFICANCE, holm,
};

pub(crate) use self::deflated_sharpe::deflated_sharpe;
pub use self::performance::{DailyReturns, Performance};
pub(crate) use self::performance::{TRADING_DAYS, days_in_a_year};
pub(crate) use self::rank::{rank_correlation, signed_rank_test};
pub(crate) use self::regression::Regression;

pub(crate) fn mean(values: impl IntoIterator<Item = f64>) -> Option<f64> {
    values.into_iter().collect::<Moments>().mean()
}
