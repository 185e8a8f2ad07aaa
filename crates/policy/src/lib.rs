//! Trading rules that need no model. They see only what an agent sees. No I/O, no async.

pub mod auction;
mod baselines;
mod estimate;
pub mod features;
mod filter;
mod moderator;
mod parameters;
pub mod portfolio;
mod tone;
mod votes;

pub use baselines::{Baseline, BaselinePlayer};
pub use filter::{Beliefs, Filter};
pub use moderator::{RuleModerator, Weights};
pub use parameters::{ParameterError, Parameters};
pub use tone::tone;
pub use votes::rule_votes;
