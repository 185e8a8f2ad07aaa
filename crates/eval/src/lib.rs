//! Evaluations of policies, and experiments among an auction's robots. Both journal what was played,
//! and work out every figure from that journal.

mod error;
pub mod evaluation;
pub mod experiment;
mod folder;
pub mod journal;
mod page;
mod released;
mod shard;
mod stats;

pub use released::*;
