use stocker_schema::{Protocol, ResetOptions, StepInfo};

use crate::agent::Agent;
use crate::environment::Environment;
use crate::error::RolloutError;
use crate::observer::Observer;

/// A local agent never waits, so without a yield nothing could stop its episode.
const STEPS_BETWEEN_YIELDS: u64 = 64;

/// Plays one episode to its end.
pub async fn rollout<P: Protocol>(
    env: &mut impl Environment<P>,
    agent: &mut impl Agent<P>,
    options: &ResetOptions,
    observer: &mut impl Observer<P>,
) -> Result<(), RolloutError> {
    let reset = env.reset(options).await?;
    observer.began(&reset);
    let mut observation = reset.observation;
    for step in 1..=reset.info.total_steps {
        if step % STEPS_BETWEEN_YIELDS == 0 {
            tokio::task::yield_now().await;
        }
        let chart = if agent.wants_chart() { Some(env.chart(&observation).await?) } else { None };
        let turn = agent.act(&observation, chart.as_deref()).await?;
        let result = env.step(turn.action.clone()).await?;
        let StepInfo::Trade(info) = result.info else { break };
        observer.stepped(&observation, turn, result.reward, info);
        if result.done {
            return Ok(());
        }
        observation = result.observation;
    }
    Err(RolloutError::Other("the environment lost track of the episode".to_owned()))
}
