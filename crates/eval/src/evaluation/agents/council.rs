use stocker_env::Observation;
use stocker_rollout::{Agent, CouncilGame, RolloutError, Seated, Turn, Vote};
use stocker_schema::{Protocol, Specialist};

/// A council that can keep an episode's opening votes, so that its ablations need not ask for them.
pub(crate) struct CouncilAgent<'a, G: CouncilGame> {
    pub seated: Seated<'a, G>,
    /// For each step; empty until the whole council has played. `None` keeps none.
    pub votes: Option<&'a mut Vec<Vec<Vote<G>>>>,
    /// It leaves before the debate, so that no other seat passes its view on.
    pub without: Option<Specialist>,
}

impl<G: CouncilGame> Agent<G::Protocol> for CouncilAgent<'_, G> {
    fn wants_chart(&self) -> bool {
        let asks_a_seat = self.without.is_none() || self.seated.council.procedure().rounds > 0;
        asks_a_seat && self.seated.wants_chart()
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
                let votes = G::votes(self.seated.council, observation, chart).await?;
                self.votes.iter_mut().for_each(|kept| kept.push(votes.clone()));
                votes
            }
        };
        votes.retain(|vote| Some(vote.as_ref().name) != self.without);
        self.seated.act_on(votes, observation, chart).await
    }
}
