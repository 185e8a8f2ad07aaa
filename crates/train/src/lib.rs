//! What trainers need of the stock game: examples for a moderator, and many episodes at once.

pub mod examples;
pub mod vector;
