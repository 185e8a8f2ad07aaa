//! The bodies of the HTTP routes that do not carry an episode.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::action::{TradeAction, UnknownKeys};
use crate::fields::{Fields, Invalid, read};
use crate::task::{Regime, Split, TaskFilter, TaskInfo};

/// The header that names a session.
pub const SESSION_HEADER: &str = "x-session-id";
/// It carries the server's key or an entrant's token, where a proxy wants `Authorization` for itself.
pub const KEY_HEADER: &str = "x-api-key";
/// The key with which a step names the `step_number` that it answers.
pub const EXPECTED_STEP: &str = "expected_step";

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct ErrorBody {
    pub detail: Detail,
}

/// A sentence, or for status 422 a list of the fields refused.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum Detail {
    Message(String),
    Fields(Invalid),
}

/// An action, bare as in Stocker 0.1 or wrapped as in OpenEnv.
#[derive(Clone, Copy, Debug, JsonSchema)]
#[serde(untagged)]
pub enum StepRequest {
    Bare(TradeAction),
    Wrapped { action: TradeAction },
}

impl StepRequest {
    pub fn from_json(body: &Value) -> Result<Self, Invalid> {
        let mut fields = Fields::of(body)?;
        let is_bare = fields.has("side") || fields.has("target_weight") || !fields.has("action");
        if is_bare && !body["action"].is_object() {
            // A trade without a size is a hold, so its stray key is most likely a misspelt `quantity`.
            let lacks_size =
                fields.has("side") && !fields.has("quantity") && body["side"] != "hold";
            let unknown_keys = if lacks_size { UnknownKeys::Refuse } else { UnknownKeys::Ignore };
            return TradeAction::from_json(body, unknown_keys).map(Self::Bare);
        }
        if is_bare {
            fields.refuse(Invalid::field(
                "action",
                "give one action, bare or wrapped",
                body.clone(),
            ));
        }
        let action = TradeAction::from_json(&body["action"], UnknownKeys::Refuse);
        fields.finish(Self::Wrapped { action: action.map_err(|invalid| invalid.under("action"))? })
    }

    pub fn action(self) -> TradeAction {
        let (Self::Bare(action) | Self::Wrapped { action }) = self;
        action
    }
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Health {
    pub status: &'static str,
    pub timestamp: String,
    pub service: &'static str,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Meta {
    pub name: &'static str,
    pub version: &'static str,
    pub description: &'static str,
    /// The named tasks that the dataset covers.
    pub tasks: Vec<String>,
    /// These have a market for each seed.
    pub simulated_tasks: Vec<&'static str>,
    /// The task ids of each game. `/schema?game=` has its types.
    pub games: BTreeMap<&'static str, Vec<String>>,
    /// Each field's type in the default game, in words.
    pub action_space: BTreeMap<String, String>,
    pub observation_space: BTreeMap<String, String>,
    /// Who answers `/council`: a model's name, or `mock`.
    pub council: String,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Metadata {
    pub name: &'static str,
    pub description: &'static str,
    pub version: &'static str,
    pub readme_content: Option<&'static str>,
    pub author: Option<&'static str>,
    pub documentation_url: Option<&'static str>,
}

/// JSON Schemas, draft 2020-12.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Schemas {
    pub action: Value,
    pub observation: Value,
    pub reset_observation: Value,
    pub reset_options: Value,
    pub state: Value,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Restored {
    pub status: &'static str,
    pub task_id: String,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct SessionClosed {
    /// False if there was no such session.
    pub closed: bool,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct SplitInfo {
    pub name: Split,
    #[serde(rename = "type")]
    pub kind: Split,
}

/// Which tasks to list. Positions count within the filtered list.
#[derive(Debug, JsonSchema)]
pub struct TaskQuery {
    pub split: Split,
    #[serde(flatten)]
    pub filter: TaskFilter,
    /// For `task`, which requires it.
    pub index: Option<i64>,
    /// For `task_range`, as in a Python slice.
    pub start: Option<i64>,
    pub stop: Option<i64>,
}

impl TaskQuery {
    pub fn from_json(body: &Value) -> Result<Self, Invalid> {
        let position = |value: &Value| {
            let refusal = || Invalid::value("int_parsing", "must be a whole number", value.clone());
            read::finite(value)
                .ok()
                .filter(|n| n.fract() == 0.0)
                .map(|n| n as i64)
                .ok_or_else(refusal)
        };
        let mut fields = Fields::of(body)?;
        let query = Self {
            split: fields.required("split", Split::read),
            filter: TaskFilter {
                ticker: fields.optional("ticker", read::name),
                regime: fields.optional("regime", read::one_of(&Regime::ALL, Regime::as_str)),
            },
            index: fields.optional("index", position),
            start: fields.optional("start", position),
            stop: fields.optional("stop", position),
        };
        fields.finish(query)
    }
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct TaskList {
    pub tasks: Vec<TaskInfo>,
    pub env_name: &'static str,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct TaskCount {
    pub num_tasks: usize,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct OneTask {
    pub task: TaskInfo,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct CorpusSummary {
    pub available: bool,
    pub tickers: Vec<String>,
    pub n_price_rows: usize,
    pub n_filings: usize,
    pub n_news: usize,
    pub n_episodes: usize,
    pub by_ticker: BTreeMap<String, CorpusRange>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct CorpusRange {
    pub rows: usize,
    pub start: String,
    pub end: String,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct CorpusEpisode {
    pub task_id: String,
    pub ticker: String,
    pub episode_start: String,
    pub episode_end: String,
    pub n_steps: u64,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct CorpusFiling {
    pub ticker: String,
    pub date: String,
    /// Null unless the title names it.
    pub form: Option<&'static str>,
    pub title: String,
    /// Always null: a dataset does not keep it.
    pub accession: Option<String>,
    /// Always null: a dataset does not keep it.
    pub url: Option<String>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct CorpusNews {
    pub ticker: String,
    pub date: String,
    pub headline: String,
    /// `derived` for a fact that Stocker read off the bars.
    pub publisher: String,
    /// Always null: a dataset does not keep it.
    pub url: Option<String>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct CorpusPrice {
    pub ticker: String,
    pub date: String,
    pub open: f64,
    pub high: f64,
    pub low: f64,
    pub close: f64,
    pub volume: f64,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct TrainingMetrics {
    /// `completed`, or `no_runs`.
    pub status: &'static str,
    pub run_name: Option<String>,
    pub summary: Vec<RunRow>,
    pub mean_alpha_pct: f64,
    /// Always null: the curves are in the run's `report.html`.
    pub reward_curve_png: Option<String>,
    pub portfolio_curve_png: Option<String>,
}

/// One episode, as a row of `summary.csv`.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct RunRow {
    pub task_id: String,
    pub total_reward: f64,
    pub final_portfolio: f64,
    /// The final value of whole shares that were bought at the first close, without a fee.
    pub buy_and_hold: f64,
    /// How far `final_portfolio` is above `buy_and_hold`, in percent.
    pub alpha_pct: f64,
}
