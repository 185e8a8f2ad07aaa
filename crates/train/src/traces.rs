//! The `compliant` policy's episodes, as a moderator's prompts and replies for a supervised warm-up.

use std::sync::Arc;

use serde::Serialize;
use serde_json::{Value, json};
use stocker_council::{CouncilError, Prompts, read_allocation, write_allocation};
use stocker_env::portfolio::level_of;
use stocker_env::{Catalog, Env, EnvError, PlannedEpisode, Portfolio};
use stocker_policy::portfolio::{Compliant, Memory, Tuning};
use stocker_policy::rule_votes;
use stocker_rollout::portfolio_filter_for;
use stocker_schema::portfolio::{
    PortfolioAction, PortfolioObservation, PortfolioProtocol, StockVote,
};
use stocker_schema::text::counted;
use stocker_schema::{Detail, Protocol, ResetOptions, Split, StepInfo};

const FORMAT_VERSION: u64 = 1;

/// One step, in the conversational form of TRL's `SFTTrainer`.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct TraceRow {
    pub format_version: u64,
    pub task_id: String,
    pub seed: u64,
    pub step: u64,
    /// What the moderator is sent at inference, when the offline rules vote.
    pub prompt: Vec<Value>,
    pub completion: Vec<Value>,
    pub reward: f64,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Trace {
    pub rows: Vec<TraceRow>,
    /// The episode reached every milestone.
    pub success: bool,
}

#[derive(Debug, thiserror::Error)]
pub enum TraceError {
    #[error("traces need a client: choose a mandate task, or add --mandate to a portfolio's")]
    NoClient,
    #[error("these episodes are held out; use a simulated task's training seeds, or --split train")]
    HeldOut,
    #[error("the moderator's reader refuses the reply of step {0}")]
    Unreadable(u64),
    #[error(transparent)]
    Env(#[from] EnvError),
    #[error(transparent)]
    Prompt(#[from] CouncilError),
}

/// Plays the replies as the council would read them, so each prompt follows from the reply before it.
pub fn trace(
    catalog: &Arc<Catalog>,
    prompts: &Prompts,
    planned: &PlannedEpisode,
) -> Result<Trace, TraceError> {
    let options =
        ResetOptions { detail: Some(Detail::Full), history: None, ..planned.options.clone() };
    let mut env = Env::<Portfolio>::new(Arc::clone(catalog));
    let task = planned.task.filter(|_| planned.has_a_client()).ok_or(TraceError::NoClient)?;
    let is_for_training = match options.split {
        Some(split) => split == Split::Train,
        None => !task.is_held_out(options.seed()),
    };
    if !is_for_training {
        return Err(TraceError::HeldOut);
    }
    let mut seen = env.reset(&options)?.observation;
    let mut teacher = Compliant::new(level_of(task).map(portfolio_filter_for), Tuning::default());
    let (mut memory, mut rows) = (Memory::default(), Vec::new());
    loop {
        let (told, step) = (memory.recall(&seen), seen.step_number);
        let question = prompts.for_portfolio_moderator(&votes(&told), &told)?;
        let action = teacher.act(&told);
        let reply = write_allocation(&action, &rationale(&action, &told));
        let (action, _) =
            read_allocation(&reply, &told).map_err(|_| TraceError::Unreadable(step))?;
        let result = env.step(action)?;
        rows.push(TraceRow {
            format_version: FORMAT_VERSION,
            task_id: task.to_string(),
            seed: options.seed(),
            step,
            prompt: question.messages(None),
            completion: vec![json!({"role": "assistant", "content": reply})],
            reward: result.reward,
        });
        if result.done {
            let success = matches!(&result.info, StepInfo::Trade(info) if PortfolioProtocol::met_its_goal(info) == Some(true));
            return Ok(Trace { rows, success });
        }
        seen = result.observation;
    }
}

fn votes(seen: &PortfolioObservation) -> Vec<StockVote> {
    let views = seen.assets.iter().filter_map(|asset| asset.view());
    views
        .flat_map(|view| {
            rule_votes(view).into_iter().map(|vote| StockVote { ticker: view.ticker.clone(), vote })
        })
        .collect()
}

fn rationale(action: &PortfolioAction, seen: &PortfolioObservation) -> String {
    let binding = counted(seen.binding_mandates().count(), "binding mandate");
    match action.trades == PortfolioAction::HOLD.trades {
        true => format!("With {binding}, no trade is needed or worth its cost."),
        false => format!("These weights follow the evidence, within {binding}."),
    }
}
