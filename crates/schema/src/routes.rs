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

/// The body of a refusal or a failure.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct ErrorBody {
    /// What went wrong: a sentence, or for status 422 a list of the fields refused.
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
    Wrapped {
        /// The action. Its unknown keys are refused.
        action: TradeAction,
    },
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
    /// Always `healthy`.
    pub status: &'static str,
    /// The server's clock, as RFC 3339 in UTC.
    pub timestamp: String,
    /// Always `stocker`.
    pub service: &'static str,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Meta {
    /// Always `stocker`.
    pub name: &'static str,
    /// The release of Stocker that the server runs.
    pub version: &'static str,
    /// What the environment is, in brief.
    pub description: &'static str,
    /// The named tasks that the dataset covers.
    pub tasks: Vec<String>,
    /// These have a market for each seed.
    pub simulated_tasks: Vec<&'static str>,
    /// The task ids of each game. `/schema?game=` has its types.
    pub games: BTreeMap<&'static str, Vec<String>>,
    /// The game of a reset that names no task.
    pub default_game: &'static str,
    /// Each field's type in the default game, in words.
    pub action_space: BTreeMap<String, String>,
    /// The same for the default game's observation: each field's type, in words.
    pub observation_space: BTreeMap<String, String>,
    /// Who answers `/council`: a model's name, or `mock`.
    pub council: String,
    /// How that council works.
    pub procedure: CouncilProcedure,
    /// The reset options that each game reads.
    pub options: BTreeMap<&'static str, Vec<&'static str>>,
}

/// Who sits on the council, and how long it may take.
#[derive(Debug, Serialize, JsonSchema)]
pub struct CouncilProcedure {
    /// The specialists' names, in the order of their votes.
    pub seats: Vec<String>,
    /// The rounds of debate that follow the opening votes.
    pub rounds: usize,
    /// Whether a risk officer reviews each order.
    pub risk_officer: bool,
    /// The seconds that one call to the model may take; null for the offline rules.
    pub timeout: Option<f64>,
    /// How often a call is tried before the council fails; null for the offline rules.
    pub tries: Option<u64>,
}

/// OpenEnv's description of an environment.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Metadata {
    /// Always `stocker`.
    pub name: &'static str,
    /// What the environment is, in brief.
    pub description: &'static str,
    /// The release of Stocker that the server runs.
    pub version: &'static str,
    /// Always null.
    pub readme_content: Option<&'static str>,
    /// Always null.
    pub author: Option<&'static str>,
    /// Always null: the reference is at `/docs`.
    pub documentation_url: Option<&'static str>,
}

/// JSON Schemas, draft 2020-12.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Schemas {
    /// Of the game's action, as a step takes it.
    pub action: Value,
    /// Of the observation that a step returns.
    pub observation: Value,
    /// Of the observation that a reset returns, which is the same as a step's.
    pub reset_observation: Value,
    /// Of the body of `POST /reset`, with the options of every game.
    pub reset_options: Value,
    /// Of the snapshot that `GET /state` gives and `POST /state` takes.
    pub state: Value,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Restored {
    /// Always `restored`.
    pub status: &'static str,
    /// The snapshot's task, which the session now plays.
    pub task_id: String,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct SessionClosed {
    /// False if there was no such session.
    pub closed: bool,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct SplitInfo {
    /// What to give as `split`, to list its tasks or to draw one.
    pub name: Split,
    /// OpenEnv's kind of split, which here is always its name.
    #[serde(rename = "type")]
    pub kind: Split,
}

/// Which tasks to list. Positions count within the filtered list.
#[derive(Debug, JsonSchema)]
pub struct TaskQuery {
    /// The split whose tasks are listed.
    pub split: Split,
    #[serde(flatten)]
    pub filter: TaskFilter,
    /// For `task`, which requires it.
    pub index: Option<i64>,
    /// For `task_range`, as in a Python slice.
    pub start: Option<i64>,
    /// For `task_range`: the position after the last, as in a Python slice. By default the list's end.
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
    /// The split's tasks that pass the filter, or for `task_range` a slice of them.
    pub tasks: Vec<TaskInfo>,
    /// Always `stocker`.
    pub env_name: &'static str,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct TaskCount {
    /// How many of the split's tasks pass the filter.
    pub num_tasks: usize,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct OneTask {
    /// The one at `index` in the filtered list, counted from 0.
    pub task: TaskInfo,
}

/// What the dataset holds.
#[derive(Debug, Serialize, JsonSchema)]
pub struct CorpusSummary {
    /// Always true.
    pub available: bool,
    /// Every stock of the dataset.
    pub tickers: Vec<String>,
    /// The daily bars of all stocks together.
    pub n_price_rows: usize,
    /// The news rows of all stocks that are filings with the SEC.
    pub n_filings: usize,
    /// The other news rows of all stocks, with the facts that Stocker read off the bars.
    pub n_news: usize,
    /// The named tasks and those of every split, together.
    pub n_episodes: usize,
    /// The bars that each stock has.
    pub by_ticker: BTreeMap<String, CorpusRange>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct CorpusRange {
    /// How many daily bars the stock has.
    pub rows: usize,
    /// The day of its first bar, as YYYY-MM-DD.
    pub start: String,
    /// The day of its last bar, as YYYY-MM-DD.
    pub end: String,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct CorpusEpisode {
    /// What to give a reset to play it.
    pub task_id: String,
    /// The stock that it trades.
    pub ticker: String,
    /// The day of its first bar, as YYYY-MM-DD.
    pub episode_start: String,
    /// The day of its last bar, as YYYY-MM-DD.
    pub episode_end: String,
    /// Its true length in bars, which may be less than an episode's `total_steps`.
    pub n_steps: u64,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct CorpusFiling {
    /// The stock whose company filed it.
    pub ticker: String,
    /// The day of publication at the exchange, as YYYY-MM-DD.
    pub date: String,
    /// Null unless the title names it.
    pub form: Option<&'static str>,
    /// Its headline in the dataset's news.
    pub title: String,
    /// Always null: a dataset does not keep it.
    pub accession: Option<String>,
    /// Always null: a dataset does not keep it.
    pub url: Option<String>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct CorpusNews {
    /// The stock that it is about.
    pub ticker: String,
    /// The day of publication at the exchange, as YYYY-MM-DD.
    pub date: String,
    /// Its whole text, neither cut nor masked.
    pub headline: String,
    /// `derived` for a fact that Stocker read off the bars.
    pub publisher: String,
    /// Always null: a dataset does not keep it.
    pub url: Option<String>,
}

/// One daily bar.
#[derive(Debug, Serialize, JsonSchema)]
pub struct CorpusPrice {
    /// The stock, as the dataset spells it.
    pub ticker: String,
    /// The trading day, as YYYY-MM-DD.
    pub date: String,
    /// The day's first price.
    pub open: f64,
    /// The day's highest price.
    pub high: f64,
    /// The day's lowest price.
    pub low: f64,
    /// The day's last price.
    pub close: f64,
    /// Shares traded; 0 where that is not known.
    pub volume: f64,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct TrainingMetrics {
    /// `completed`, or `no_runs`.
    pub status: &'static str,
    /// The name of the newest evaluation's folder; null if there is none.
    pub run_name: Option<String>,
    /// A row for each episode of that evaluation's first policy.
    pub summary: Vec<RunRow>,
    /// The mean of the rows' `alpha_pct`, in percent; 0 without rows.
    pub mean_alpha_pct: f64,
    /// Always null: the curves are in the run's `report.html`.
    pub reward_curve_png: Option<String>,
    /// Always null: the curves are in the run's `report.html`.
    pub portfolio_curve_png: Option<String>,
}

/// One episode, as a row of `summary.csv`.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct RunRow {
    /// The task that the episode played.
    pub task_id: String,
    /// The sum of its steps' rewards.
    pub total_reward: f64,
    /// The account's value at its end, in cash.
    pub final_portfolio: f64,
    /// The final value of whole shares that were bought at the first close, without a fee.
    pub buy_and_hold: f64,
    /// How far `final_portfolio` is above `buy_and_hold`, in percent.
    pub alpha_pct: f64,
}
