//! The tuned `compliant` policy as a teacher, in the episodes that may be trained on.

use std::sync::Arc;

use serde::Serialize;
use stocker_council::CouncilError;
use stocker_env::portfolio::level_of;
use stocker_env::{Catalog, Env, EnvError, Game, Portfolio, Task};
use stocker_policy::portfolio::{Compliant, Memory, Tuning};
use stocker_rollout::portfolio_filter_for;
use stocker_schema::portfolio::{PortfolioAction, PortfolioInfo, PortfolioObservation};
use stocker_schema::{Detail, ResetOptions, Split, StepInfo};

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

pub(crate) struct Teacher {
    pub env: Env<Portfolio>,
    pub task: Task,
    policy: Compliant,
    memory: Memory,
}

impl Teacher {
    /// With the first observation. It is shown the market in full, which changes no price.
    pub fn begin(
        catalog: &Arc<Catalog>,
        options: &ResetOptions,
    ) -> Result<(Self, PortfolioObservation), TraceError> {
        let options = ResetOptions { detail: Some(Detail::Full), history: None, ..options.clone() };
        let task = options.task_id.as_deref().and_then(|id| catalog.games().task(id));
        let task =
            task.filter(|task| task.game() == Portfolio::NAME).ok_or(TraceError::NoClient)?;
        let mut env = Env::<Portfolio>::new(Arc::clone(catalog));
        let seen = env.reset(&options)?.observation;
        if seen.client.is_none() {
            return Err(TraceError::NoClient);
        }
        let is_for_training = match options.split {
            Some(split) => split == Split::Train,
            None => !task.is_held_out(options.seed()),
        };
        if !is_for_training {
            return Err(TraceError::HeldOut);
        }
        let policy = Compliant::new(level_of(task).map(portfolio_filter_for), Tuning::default());
        Ok((Self { env, task, policy, memory: Memory::default() }, seen))
    }

    /// Its action, and the observation with the mandates that it recalls. It must see every step.
    pub fn act(&mut self, seen: &PortfolioObservation) -> (PortfolioAction, PortfolioObservation) {
        let told = self.memory.recall(seen).into_owned();
        (self.policy.act(&told), told)
    }
}

/// An episode that the teacher has played to its end.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Finished {
    pub actions: Vec<PortfolioAction>,
    /// The last step's, with the rubric.
    pub info: PortfolioInfo,
}

/// The episode begins with the `given` actions, and the teacher plays the rest.
pub fn finish(
    catalog: &Arc<Catalog>,
    options: &ResetOptions,
    given: &[PortfolioAction],
) -> Result<Finished, TraceError> {
    let (mut teacher, mut seen) = Teacher::begin(catalog, options)?;
    let mut actions = Vec::new();
    loop {
        let (own, _) = teacher.act(&seen);
        let action = given.get(actions.len()).cloned().unwrap_or(own);
        let result = teacher.env.step(action.clone())?;
        actions.push(action);
        if let (true, StepInfo::Trade(info)) = (result.done, result.info) {
            return Ok(Finished { actions, info });
        }
        seen = result.observation;
    }
}
