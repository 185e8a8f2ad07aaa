//! The statistics of evaluations and experiments. A figure that is undefined is `None`, never 0 or infinity.

mod deflated_sharpe;
mod evidence;
mod holm;
mod interval;
mod moments;
mod performance;
mod rank;
mod regression;

pub(crate) use stocker_env::portfolio::max_drawdown;

pub(crate) use self::deflated_sharpe::deflated_sharpe;
pub(crate) use self::evidence::{ENOUGH_EVIDENCE, Evidence, LARGEST_SAFE_MOVE, Outcome, Round};
pub(crate) use self::holm::holm;
pub use self::interval::Interval;
pub(crate) use self::interval::SIGNIFICANCE;
pub(crate) use self::moments::Moments;
pub use self::performance::{DailyReturns, Performance};
pub(crate) use self::performance::{TRADING_DAYS, days_in_a_year};
pub(crate) use self::rank::{rank_correlation, signed_rank_test};
pub(crate) use self::regression::Regression;

pub(crate) fn mean(values: impl IntoIterator<Item = f64>) -> Option<f64> {
    values.into_iter().collect::<Moments>().mean()
}
