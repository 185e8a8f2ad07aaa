//! A user's agent at one episode. Its failure is recorded, and is no error of the run.

use std::sync::OnceLock;

use stocker_rollout::RolloutError;

use super::agents::{Answers, UsersAgent};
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
    pub async fn play(
        self,
        source: &mut impl Answers,
        wants_chart: bool,
        stage: &mut Stage,
    ) -> Result<Play, RolloutError> {
        let Play { orders: given, notes, .. } = self.earlier.cloned().unwrap_or_default();
        let mut agent =
            UsersAgent { source, wants_chart, failure: self.failure, given: &given, notes };
        let (play, outcome) = stage.attempt(&mut agent, Kept::Orders).await;
        let failed = match outcome {
            Ok(()) => None,
            Err(RolloutError::Other(cause)) => Some(self.failure.get_or_init(|| cause).clone()),
            Err(error) => return Err(error),
        };
        let notes = agent.notes;
        let orders = std::cmp::max_by_key(given, play.orders, Vec::len);
        Ok(Play { orders, notes, failed, ..Play::default() })
    }
}
