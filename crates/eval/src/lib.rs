//! Evaluations: which episodes to play, a journal of what each policy did, and the figures.

pub mod evaluation;
pub mod journal;
mod released;

pub use released::*;
