//! Rules for the portfolio game.

mod baselines;
mod compliant;
pub mod features;
mod filter;
mod limits;
mod memory;
mod moderator;
mod random;
mod sizing;

pub use self::baselines::Allocation;
pub use self::compliant::{Compliant, Tuning};
pub use self::filter::{Beliefs, Filter};
pub use self::limits::Limits;
pub use self::memory::Memory;
pub use self::random::RandomWeights;
pub use self::sizing::{Forecast, Risks};
