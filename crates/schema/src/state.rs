use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;

use crate::action::Order;
use crate::fields::{Fields, Invalid, read};
use crate::options::{MAX_STEPS, ResetOptions};
use crate::protocol::Protocol;

/// The newest format of snapshots.
pub const SNAPSHOT_VERSION: u64 = 1;

/// The state of an episode of the game that speaks `P`.
pub type Snapshot<P> = EnvironmentState<<P as Protocol>::Move, <P as Protocol>::Position>;

/// An episode so far. It doubles as a snapshot that any server with the same data can restore.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct EnvironmentState<M = Order, P = u64> {
    /// The task on which a restore replays `action_history`.
    pub task_id: String,
    /// The steps taken.
    pub current_step: u64,
    /// The planned length, which an episode may fall short of; 0 before the first reset.
    pub total_steps: u64,
    /// Whether the episode has ended. It is also true before the first reset.
    pub done: bool,
    /// The account's cash now; in an auction, the profit in ticks.
    pub cash: f64,
    /// Shares held: a count, or in a portfolio a count by ticker. In an auction, the units traded.
    pub position: P,
    /// The cash and the shares together, at the current close; in an auction, the profit in ticks.
    pub portfolio_value: f64,
    /// The orders as asked, with each target weight as the order that it became.
    pub action_history: Vec<M>,
    /// The reward of each step taken, oldest first.
    pub reward_history: Vec<f64>,
    /// Null before the first reset.
    pub episode_id: Option<String>,
    /// OpenEnv's name for `current_step`.
    #[serde(default)]
    pub step_count: u64,
    /// The reset options in force.
    #[serde(default)]
    pub options: ResetOptions,
    /// The version of the snapshot format.
    #[serde(default)]
    pub format_version: u64,
}

/// Requires the fields of Stocker 0.1, and no others.
pub fn read_snapshot<P: Protocol>(value: &Value) -> Result<Snapshot<P>, Invalid> {
    let mut fields = Fields::of(value)?;
    let version = fields.optional("format_version", read::integer(0..=u64::MAX));
    if version > Some(SNAPSHOT_VERSION) {
        let msg =
            format!("this Stocker reads snapshots up to version {SNAPSHOT_VERSION}; upgrade it");
        return Err(Invalid::field("format_version", msg, version));
    }
    let current_step = fields.required("current_step", read::integer(0..=MAX_STEPS));
    let state = EnvironmentState {
        task_id: fields.required("task_id", read::name),
        current_step,
        total_steps: fields.required("total_steps", read::integer(0..=MAX_STEPS)),
        done: fields.required("done", read::boolean),
        cash: fields.required("cash", read::finite),
        position: fields.required("position", P::read_position),
        portfolio_value: fields.required("portfolio_value", read::finite),
        action_history: fields.required("action_history", read::list(P::read_move)),
        reward_history: fields.required("reward_history", read::list(read::finite)),
        episode_id: fields.optional("episode_id", read::name),
        step_count: current_step,
        options: fields.optional("options", ResetOptions::from_json).unwrap_or_default(),
        format_version: SNAPSHOT_VERSION,
    };
    fields.finish(state)
}
