//! The policies that are more than a function of the observation, each as an agent of the rollout.

mod council;
mod exec;
mod hosted;
mod reply;

pub(super) use self::council::CouncilAgent;
pub(super) use self::exec::{Launch, Subprocess};
pub(super) use self::hosted::Hosted;
pub use self::hosted::{Call, Question};
pub(super) use self::reply::{Answers, UsersAgent};
