//! The `compliant` policy's episodes, as a moderator's prompts and replies for a supervised warm-up.

use std::sync::Arc;

use serde::Serialize;
use serde_json::{Value, json};
use stocker_council::{Prompts, read_allocation, write_allocation};
use stocker_env::{Catalog, PlannedEpisode};
use stocker_policy::rule_votes;
use stocker_schema::portfolio::{
    PortfolioAction, PortfolioObservation, PortfolioProtocol, StockVote,
};
use stocker_schema::text::counted;
use stocker_schema::{Protocol, StepInfo};

use crate::baseline::Teacher;
pub use crate::baseline::TraceError;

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

/// Plays the replies as the council would read them, so each prompt follows from the reply before it.
pub fn trace(
    catalog: &Arc<Catalog>,
    prompts: &Prompts,
    planned: &PlannedEpisode,
) -> Result<Trace, TraceError> {
    let ((mut teacher, mut seen), mut rows) =
        (Teacher::begin(catalog, &planned.options)?, Vec::new());
    loop {
        let ((action, told), step) = (teacher.act(&seen), seen.step_number);
        let question = prompts.for_portfolio_moderator(&votes(&told), &told)?;
        let reply = write_allocation(&action, &rationale(&action, &told));
        let (action, _) =
            read_allocation(&reply, &told).map_err(|_| TraceError::Unreadable(step))?;
        let result = teacher.env.step(action)?;
        rows.push(TraceRow {
            format_version: FORMAT_VERSION,
            task_id: teacher.task.to_string(),
            seed: planned.options.seed(),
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
