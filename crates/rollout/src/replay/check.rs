//! What `stocker replay` and the server both do with a log: plan each episode, and word its verdict.

use std::collections::HashMap;
use std::sync::Arc;

use stocker_env::{Catalog, Game, PlannedEpisode, Planner};
use stocker_schema::ResetOptions;

use super::error::ReplayError;
use super::parse::{LoggedEpisode, parse_log};
use super::verify;

/// One episode of a log, and the options that its run would have given it.
#[derive(Debug)]
pub struct Replay<G: Game> {
    pub logged: LoggedEpisode<G::Protocol>,
    pub planned: PlannedEpisode,
}

impl<G: Game> Replay<G> {
    /// A task that the log repeats is played with the seed counted up.
    pub fn all_in(log: &str, planner: Planner<'_>) -> Result<Vec<Self>, ReplayError> {
        let mut repeats: HashMap<String, u64> = HashMap::new();
        let plan = |logged: LoggedEpisode<G::Protocol>| {
            let repeat = repeats.entry(logged.task_id.clone()).or_default();
            let planned = planner.episode(Some(&logged.task_id), *repeat);
            *repeat += 1;
            planner.games.check_options(&planned.options).map_err(stocker_env::EnvError::from)?;
            Ok(Self { logged, planned })
        };
        parse_log(log)?.into_iter().map(plan).collect()
    }

    /// The verdict, as an error unless the log is true. If it is not, the first `seeds` seeds are tried on it.
    pub fn check(&self, catalog: &Arc<Catalog>, seeds: u64) -> Result<String, String> {
        let record = verify::<G>(catalog, &self.planned.options, &self.logged)
            .map_err(|error| format!("{error}{}", self.advice(&error, catalog, seeds)))?;
        Ok(match (record.steps.len(), record.finished()) {
            (0, _) => "aborted before its first step, so there is nothing to verify".to_owned(),
            (steps, false) => format!("verified, {steps} steps, aborted"),
            (steps, true) => format!("verified, {steps} steps, score {:.4}", record.score()),
        })
    }

    fn advice(&self, error: &ReplayError, catalog: &Arc<Catalog>, seeds: u64) -> String {
        // A portfolio's action names its stocks, which other options would not have.
        let ReplayError::Differs { field: "action" | "reward" | "done", .. } = error else {
            return String::new();
        };
        let general = "\nEither the log was altered, or the run had other episode options or data.";
        if !self.planned.is_simulated() {
            return general.to_owned();
        }
        let fits = |seed: &u64| {
            let options = ResetOptions { seed: Some(*seed), ..self.planned.options.clone() };
            verify::<G>(catalog, &options, &self.logged).is_ok()
        };
        match (0..seeds).find(fits) {
            Some(seed) => {
                format!("\nThis episode looks like another seed's: it verifies with seed {seed}.")
            }
            None => format!("{general} It may be another seed's: check the seed and the split."),
        }
    }
}
