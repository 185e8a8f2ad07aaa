//! Plays episodes of any game: one rollout loop, over a local or a remote environment, and its log.
//!
//! Where a type's game is left out, it is the stock game.

mod agent;
mod environment;
mod error;
mod log;
mod observer;
mod record;
mod remote;
mod replay;
mod rollout;
mod seated;
mod simulated_filter;
mod tools;

pub use agent::{Agent, FnAgent, Turn, Watched};
pub use environment::{Environment, Local};
pub use error::RolloutError;
pub use log::LogFormat;
pub use observer::Observer;
pub use record::{EpisodeRecord, StepRecord};
pub use remote::{Remote, RemoteServer};
pub use replay::{LoggedEpisode, Replay, ReplayError, logged_tasks, parse_log, verify};
pub use rollout::rollout;
pub use seated::{CouncilGame, Seated, Unasked, Vote};
pub use simulated_filter::{filter_for, portfolio_filter_for};
pub use tools::{ToolPlay, play_with_tools};
