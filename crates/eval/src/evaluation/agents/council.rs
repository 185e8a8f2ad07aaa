use stocker_council::Council;
use stocker_rollout::{Agent, RolloutError, Turn};
use stocker_schema::{MarketObservation, Specialist, SpecialistVote};

/// A council that keeps an episode's votes, so that its ablations need only the moderator.
pub(crate) struct CouncilAgent<'a> {
    pub council: &'a Council,
    /// For each step; empty until the whole council has played.
    pub votes: &'a mut Vec<Vec<SpecialistVote>>,
    pub without: Option<Specialist>,
}

impl Agent for CouncilAgent<'_> {
    fn wants_chart(&self) -> bool {
        self.without.is_none() && self.council.wants_chart()
    }

    async fn act(
        &mut self,
        observation: &MarketObservation,
        chart: Option<&[u8]>,
    ) -> Result<Turn, RolloutError> {
        let step = observation.step_number as usize - 1;
        if self.votes.len() <= step {
            self.votes.push(self.council.votes(&observation.market, chart).await?);
        }
        let votes = self.votes[step]
            .iter()
            .filter(|vote| Some(vote.name) != self.without)
            .cloned()
            .collect();
        let decision = self.council.moderate(votes, observation).await?;
        Ok(Turn { action: decision.action.into(), council: Some(decision) })
    }
}
