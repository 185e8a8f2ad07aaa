use stocker_chart::ChartError;
use stocker_council::{CouncilError, UselessRun};
use stocker_env::EnvError;

/// Why an episode stopped before its end.
#[derive(Debug, thiserror::Error)]
pub enum RolloutError {
    #[error(transparent)]
    Env(#[from] EnvError),
    #[error(transparent)]
    Council(#[from] CouncilError),
    #[error(transparent)]
    Chart(#[from] ChartError),
    #[error("{0}")]
    Other(String),
}

impl From<UselessRun> for RolloutError {
    fn from(error: UselessRun) -> Self {
        Self::Other(error.to_string())
    }
}

impl RolloutError {
    pub(crate) fn no_chart() -> Self {
        Self::Other("the agent wants a chart, and this game has none".to_owned())
    }

    pub fn is_budget_spent(&self) -> bool {
        matches!(self, Self::Council(CouncilError::BudgetSpent(_)))
    }
}
