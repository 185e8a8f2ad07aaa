//! Checks a log by playing its orders again.

mod parse;

use std::sync::Arc;

use stocker_env::{Catalog, EnvError, StockerEnv};
use stocker_schema::text::clip;
use stocker_schema::{ResetOptions, StepInfo};

pub use self::parse::{LoggedEpisode, parse_log};
use crate::agent::Turn;
use crate::log::LogFormat;
use crate::record::EpisodeRecord;
use crate::rollout::Observer;

#[derive(Debug, thiserror::Error)]
pub enum ReplayError {
    #[error("the log holds no episode")]
    Empty,
    #[error("line {line}: {problem}")]
    Malformed { line: usize, problem: String },
    #[error(
        "line {line}: the log has {field}={:?}, but the replay gives {:?}",
        clip(logged, 80),
        clip(replayed, 80)
    )]
    Differs { line: usize, field: &'static str, logged: String, replayed: String },
    #[error(transparent)]
    Env(#[from] EnvError),
}

/// The episode as it really goes with the logged orders, if the log tells the truth about it.
pub fn verify(
    catalog: &Arc<Catalog>,
    options: &ResetOptions,
    logged: &LoggedEpisode,
) -> Result<EpisodeRecord, ReplayError> {
    let end = &logged.end;
    let format =
        if end.score.len() == "0.000".len() { LogFormat::Hackathon } else { LogFormat::Stocker };
    let options = ResetOptions { task_id: Some(logged.task_id.clone()), ..options.clone() };
    let (mut env, mut record) =
        (StockerEnv::new(Arc::clone(catalog)), EpisodeRecord::new(&options));
    // An episode without steps may have failed at its reset, and claims nothing about a market.
    if !logged.steps.is_empty() {
        record.began(&env.reset(&options)?);
    }
    for step in &logged.steps {
        let result = env.step(step.order.into())?;
        let StepInfo::Trade(info) = result.info else {
            let problem = "the episode has already ended".to_owned();
            return Err(ReplayError::Malformed { line: step.line, problem });
        };
        same(step.line, "reward", &step.reward, format.reward(result.reward))?;
        same(step.line, "done", &step.done, result.done.to_string())?;
        record.stepped(&result.observation, Turn::plain(step.order), result.reward, info);
    }
    same(end.line, "steps", &end.steps, record.steps.len().to_string())?;
    same(end.line, "rewards", &end.rewards, format.rewards(&record))?;
    same(end.line, "score", &end.score, format.score(record.score()))?;
    // A log without its [COUNCIL] lines may have failed for an abstention that it does not show.
    if end.success != "false" || logged.council_lines == logged.steps.len() {
        same(
            end.line,
            "success",
            &end.success,
            (record.success() && !logged.abstained).to_string(),
        )?;
    }
    Ok(record)
}

fn same(
    line: usize,
    field: &'static str,
    logged: &str,
    replayed: String,
) -> Result<(), ReplayError> {
    if logged == replayed {
        return Ok(());
    }
    Err(ReplayError::Differs { line, field, logged: logged.to_owned(), replayed })
}
