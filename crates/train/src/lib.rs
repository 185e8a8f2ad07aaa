//! What trainers need: examples for a moderator and for `dtx`, and many episodes at once.

pub mod dtx;
pub mod examples;
pub mod traces;
pub mod vector;
