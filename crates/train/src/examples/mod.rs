//! What a moderator is trained on: single decisions, and the worth of each answer to one.

mod example;
mod judge;
mod recipe;
mod sampler;

pub use self::example::{Example, Teachers};
pub use self::judge::{Judge, Rewards};
pub use self::recipe::Recipe;
pub use self::sampler::{Sampler, Votes};
