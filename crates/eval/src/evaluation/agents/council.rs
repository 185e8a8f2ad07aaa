use stocker_council::Council;
use stocker_env::Observation;
use stocker_rollout::{Agent, CouncilGame, RolloutError, Turn, Vote};
use stocker_schema::{Protocol, Specialist};

/// A council that can keep an episode's votes, so that its ablations need only the moderator.
pub(crate) struct CouncilAgent<'a, G: CouncilGame> {
    pub council: &'a Council,
    /// For each step; empty until the whole council has played. `None` keeps none.
    pub votes: Option<&'a mut Vec<Vec<Vote<G>>>>,
    pub without: Option<Specialist>,
    pub notes: G::Notes,
}

impl<G: CouncilGame> Agent<G::Protocol> for CouncilAgent<'_, G> {
    fn wants_chart(&self) -> bool {
        G::IS_SENT_A_CHART && self.without.is_none() && self.council.wants_chart()
    }

    async fn act(
        &mut self,
        observation: &Observation<G>,
        chart: Option<&[u8]>,
    ) -> Result<Turn<G::Protocol>, RolloutError> {
        let step = G::Protocol::step_number(observation) as usize - 1;
        let mut votes = match self.votes.as_ref().and_then(|kept| kept.get(step)) {
            Some(votes) => votes.clone(),
            None => {
                let votes = G::votes(self.council, observation, chart).await?;
                self.votes.iter_mut().for_each(|kept| kept.push(votes.clone()));
                votes
            }
        };
        votes.retain(|vote| Some(vote.as_ref().name) != self.without);
        Ok(G::moderate(self.council, votes, &G::recall(&mut self.notes, observation)).await?.into())
    }
}
