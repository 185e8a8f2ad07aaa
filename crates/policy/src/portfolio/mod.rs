//! Rules for the portfolio game.

mod baselines;
pub mod features;
mod filter;
mod moderator;
mod sizing;

pub use self::baselines::Allocation;
pub use self::filter::{Beliefs, Filter};
pub use self::sizing::{Forecast, Risks};
