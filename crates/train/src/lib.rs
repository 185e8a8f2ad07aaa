//! What trainers need: examples, a teacher, each game as text, and many episodes at once.

pub mod baseline;
pub mod cases;
pub mod dtx;
pub mod examples;
pub mod text;
pub mod traces;
pub mod vector;
