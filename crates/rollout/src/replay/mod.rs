//! Checks a log by playing its orders again.

mod check;
mod error;
mod parse;

use std::sync::Arc;

use stocker_env::{Action, Catalog, Env, Game};
use stocker_schema::{ResetOptions, StepInfo};

pub use self::check::Replay;
pub use self::error::ReplayError;
pub use self::parse::{LoggedEpisode, logged_tasks, parse_log};
use crate::agent::Turn;
use crate::log::LogFormat;
use crate::observer::Observer;
use crate::record::EpisodeRecord;

/// The episode as it really goes with the logged orders, if the log tells the truth about it.
pub fn verify<G: Game>(
    catalog: &Arc<Catalog>,
    options: &ResetOptions,
    logged: &LoggedEpisode<G::Protocol>,
) -> Result<EpisodeRecord<G::Protocol>, ReplayError> {
    let end = &logged.end;
    let format =
        if end.score.len() == "0.000".len() { LogFormat::Hackathon } else { LogFormat::Stocker };
    let options = ResetOptions { task_id: Some(logged.task_id.clone()), ..options.clone() };
    let (mut env, mut record) = (Env::<G>::new(Arc::clone(catalog)), EpisodeRecord::new(&options));
    // An episode without steps may have failed at its reset, and claims nothing about a market.
    if !logged.steps.is_empty() {
        record.began(&env.reset(&options)?);
    }
    for step in &logged.steps {
        let action: Action<G> = step.played.clone().into();
        let result = env.step(action.clone()).map_err(|refusal| ReplayError::Differs {
            line: step.line,
            field: "action",
            logged: step.played.to_string(),
            replayed: format!("refused: {refusal}"),
        })?;
        let StepInfo::Trade(info) = result.info else {
            let problem = "the episode has already ended".to_owned();
            return Err(ReplayError::Malformed { line: step.line, problem });
        };
        same(step.line, "reward", &step.reward, format.reward(result.reward))?;
        same(step.line, "done", &step.done, result.done.to_string())?;
        record.stepped(&result.observation, Turn::plain(action), result.reward, info);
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
