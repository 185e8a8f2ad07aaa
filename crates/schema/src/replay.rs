//! The reply to `POST /replay`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::council::{Confidence, RiskReview, Signal};
use crate::options::ResetOptions;

/// What came of playing a log's orders again. Its votes and its model's name cannot be checked.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct LogCheck {
    /// Every episode is as logged.
    pub verified: bool,
    /// In the order of the log.
    pub episodes: Vec<EpisodeCheck>,
    /// The one that `episode` asks for, or else null.
    pub shown: Option<ShownEpisode>,
}

/// The verdict on one episode of a log.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct EpisodeCheck {
    /// As its `[START]` line has it.
    pub task_id: String,
    /// As that line has it too.
    pub model: String,
    /// How many `[STEP]` lines it has.
    pub steps: usize,
    /// Whether the last of them says `done=true`.
    pub finished: bool,
    /// Every reward and its `[END]` line are as logged.
    pub verified: bool,
    /// What `stocker replay` says of it.
    pub verdict: String,
}

/// What is needed to step through one episode of a log.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct ShownEpisode {
    /// Those with which it was replayed.
    pub options: ResetOptions,
    /// One for each `[STEP]` line.
    pub turns: Vec<LoggedTurn>,
}

/// One step of a log.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct LoggedTurn {
    /// In the form that `POST /step` takes.
    pub action: Value,
    /// Null without a `[COUNCIL]` line.
    pub council: Option<LoggedCouncil>,
}

/// The payload of a `[COUNCIL]` line.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct LoggedCouncil {
    /// As the moderator was given them.
    pub votes: Vec<LoggedVote>,
    /// The moderator's reason.
    pub rationale: String,
    /// The moderator gave no readable answer.
    #[serde(default)]
    pub abstained: bool,
    /// After a debate: the opening votes, and then the answers of each round.
    #[serde(default)]
    pub rounds: Vec<Vec<LoggedVote>>,
    /// The moderator's own order as text, if it was cut.
    pub proposed: Option<String>,
    /// Null unless a risk officer was asked.
    pub risk: Option<RiskReview>,
}

/// A specialist's vote in any game.
// It holds no `Specialist`, since a name that is parsed as one is never freed.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct LoggedVote {
    /// In a portfolio, the stock that it is about.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ticker: Option<String>,
    /// The seat's, which may be any text.
    pub name: String,
    /// From -1 (the price will fall) to 1 (it will rise).
    pub signal: Signal,
    /// From 0 (no view) to 1 (certain).
    pub confidence: Confidence,
    /// The seat's reason.
    pub rationale: String,
    /// The seat gave no readable answer.
    #[serde(default)]
    pub abstained: bool,
}
