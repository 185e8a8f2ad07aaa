use stocker_chart::ChartError;
use stocker_council::{CouncilError, UselessRun};
use stocker_env::EnvError;
use stocker_schema::{MarketObservation, ResetOptions, ResetResult, StepInfo, TradeInfo};

use crate::agent::{Agent, Turn};
use crate::environment::Environment;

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
    pub fn is_budget_spent(&self) -> bool {
        matches!(self, Self::Council(CouncilError::BudgetSpent(_)))
    }
}

/// Is told of an episode as it goes, so that one which is cut short still leaves its record.
pub trait Observer {
    fn began(&mut self, _reset: &ResetResult) {}

    /// `seen` is what the agent acted on.
    fn stepped(&mut self, _seen: &MarketObservation, _turn: Turn, _reward: f64, _info: TradeInfo) {}
}

impl Observer for () {}

/// Plays one episode to its end.
pub async fn rollout(
    env: &mut impl Environment,
    agent: &mut impl Agent,
    options: &ResetOptions,
    observer: &mut impl Observer,
) -> Result<(), RolloutError> {
    let reset = env.reset(options).await?;
    observer.began(&reset);
    let mut observation = reset.observation;
    for _ in 0..reset.info.total_steps {
        let chart = if agent.wants_chart() { Some(env.chart(&observation).await?) } else { None };
        let turn = agent.act(&observation, chart.as_deref()).await?;
        let result = env.step(turn.action).await?;
        let StepInfo::Trade(info) = result.info else { break };
        observer.stepped(&observation, turn, result.reward, info);
        if result.done {
            return Ok(());
        }
        observation = result.observation;
    }
    Err(RolloutError::Other("the environment lost track of the episode".to_owned()))
}
