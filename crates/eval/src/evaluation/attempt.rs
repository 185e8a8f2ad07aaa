//! A user's agent at one episode. Its failure is recorded, and is no error of the run.

use std::marker::PhantomData;
use std::sync::OnceLock;

use stocker_env::EnvError;
use stocker_rollout::RolloutError;

use super::agents::{Answers, UsersAgent};
use super::games::Evaluated;
use super::stage::{Kept, Stage};
use crate::journal::Play;

#[derive(Clone, Copy)]
pub(super) struct Attempt<'a> {
    /// The agent's first failure in this run, in whichever episode.
    pub failure: &'a OnceLock<String>,
    /// How far it got in this episode in an earlier run.
    pub earlier: Option<&'a Play>,
}

impl Attempt<'_> {
    pub async fn play<G: Evaluated>(
        self,
        source: &mut impl Answers,
        wants_chart: bool,
        stage: &mut Stage<G>,
    ) -> Result<Play, RolloutError> {
        let Play { orders: given, notes, .. } = self.earlier.cloned().unwrap_or_default();
        let (failure, asked, game) = (self.failure, String::new(), PhantomData::<G>);
        let mut agent =
            UsersAgent { source, wants_chart, failure, given: &given, notes, asked, game };
        let options = stage.planned.options.clone();
        let (play, outcome) = stage.attempt(&mut agent, &options, Kept::Orders).await;
        let cause = match outcome {
            Ok(()) => None,
            Err(RolloutError::Other(cause)) => Some(cause),
            Err(RolloutError::Env(EnvError::Invalid(invalid))) if !agent.asked.is_empty() => {
                Some(format!("{} gave an action that was refused: {invalid}", agent.asked))
            }
            Err(error) => return Err(error),
        };
        let (failed, notes) =
            (cause.map(|cause| failure.get_or_init(|| cause).clone()), agent.notes);
        let orders = std::cmp::max_by_key(given, play.orders, Vec::len);
        Ok(Play { orders, notes, failed, ..Play::default() })
    }
}
