use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::fields::{Invalid, read};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[derive(strum::VariantArray, strum::IntoStaticStr, strum::VariantNames, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum Split {
    #[default]
    Train,
    Validation,
    Test,
}

crate::list_variants!(Split);

impl Split {
    pub fn read(value: &Value) -> Result<Self, Invalid> {
        read::one_of(&Self::ALL, Self::as_str)(value)
    }
}

/// How a task's market went. It is for reports, and no agent is shown it.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "lowercase")]
#[derive(strum::VariantArray, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum Regime {
    Rising,
    Falling,
    Sideways,
    Turbulent,
}

crate::list_variants!(Regime);

/// A task as the experimenter sees it. The whole object is also a valid set of reset options.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct TaskInfo {
    /// What to give a reset to play it.
    pub task_id: String,
    /// Null for a named task.
    pub split: Option<Split>,
    /// The stock that it trades.
    pub ticker: String,
    /// The day of its first bar, as YYYY-MM-DD.
    pub start: String,
    /// The day of its last bar, as YYYY-MM-DD.
    pub end: String,
    /// Its true length in bars, which may be less than an episode's `total_steps`.
    pub steps: u64,
    /// `turbulent` if daily returns have a root mean square of 3.15% or more; else by a move of 5% up or down.
    pub regime: Regime,
}

/// Narrows a list of tasks.
#[derive(Clone, Debug, Default, PartialEq, JsonSchema)]
pub struct TaskFilter {
    /// Keeps only the tasks of this stock, in upper or lower case.
    pub ticker: Option<String>,
    /// Keeps only the tasks whose market went this way.
    pub regime: Option<Regime>,
}

impl TaskFilter {
    pub fn admits(&self, task: &TaskInfo) -> bool {
        self.ticker.as_ref().is_none_or(|ticker| ticker.eq_ignore_ascii_case(&task.ticker))
            && self.regime.is_none_or(|regime| regime == task.regime)
    }
}
