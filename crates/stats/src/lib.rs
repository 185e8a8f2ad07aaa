//! What a claim of an edge rests on, in an evaluation and in a contest. A figure that is undefined is `None`.

mod evidence;
mod holm;
mod interval;
mod moments;

pub use evidence::{ENOUGH_EVIDENCE, Evidence, LARGEST_SAFE_MOVE, LogWealths, Outcome, Round};
pub use holm::holm;
pub use interval::{Interval, SIGNIFICANCE};
pub use moments::Moments;
