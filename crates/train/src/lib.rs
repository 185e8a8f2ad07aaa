//! What trainers need: examples for a moderator, and many episodes at once.

pub mod examples;
pub mod traces;
pub mod vector;
