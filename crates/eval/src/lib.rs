//! Plays episodes: one rollout loop, over a local or a remote environment, and its log.

mod agent;
mod environment;
pub mod evaluation;
mod log;
mod record;
mod remote;
mod replay;
mod rollout;
pub mod training;
pub mod vector;

pub use agent::{Agent, Turn, Watched};
pub use environment::{Environment, Local};
pub use log::LogFormat;
pub use record::{EpisodeRecord, StepRecord};
pub use remote::{Remote, RemoteServer};
pub use replay::{LoggedEpisode, ReplayError, parse_log, verify};
pub use rollout::{Observer, RolloutError, rollout};
