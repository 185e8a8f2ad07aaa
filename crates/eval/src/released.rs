//! The rollout and the training code, under the paths that released programs import them by.
//! Each generic type is fixed to the stock game here, so that those programs need name no game.

use std::sync::Arc;

use stocker_env::{Catalog, Stock};
pub use stocker_rollout::{
    Agent, Environment, LogFormat, Observer, RemoteServer, ReplayError, RolloutError, Watched,
    rollout,
};
use stocker_schema::ResetOptions;
pub use stocker_train::{examples as training, vector};

pub type EpisodeRecord = stocker_rollout::EpisodeRecord;
pub type Local = stocker_rollout::Local;
pub type LoggedEpisode = stocker_rollout::LoggedEpisode;
pub type Remote = stocker_rollout::Remote;
pub type StepRecord = stocker_rollout::StepRecord;
pub type Turn = stocker_rollout::Turn;

pub fn parse_log(log: &str) -> Result<Vec<LoggedEpisode>, ReplayError> {
    stocker_rollout::parse_log(log)
}

pub fn verify(
    catalog: &Arc<Catalog>,
    options: &ResetOptions,
    logged: &LoggedEpisode,
) -> Result<EpisodeRecord, ReplayError> {
    stocker_rollout::verify::<Stock>(catalog, options, logged)
}
