//! The built-in policies as agents of the rollout loop.

use stocker_council::Council;
use stocker_env::sim::{self, Level};
use stocker_policy::{Beliefs, Filter};
use stocker_schema::{MarketObservation, Specialist, SpecialistVote, TradeAction};

use crate::agent::{Agent, Turn};
use crate::rollout::RolloutError;

/// An agent that needs nothing but the observation, and never waits.
pub(super) struct Instant<F>(pub F);

impl<F: FnMut(&MarketObservation) -> A + Send, A: Into<TradeAction>> Agent for Instant<F> {
    async fn act(
        &mut self,
        observation: &MarketObservation,
        _: Option<&[u8]>,
    ) -> Result<Turn, RolloutError> {
        Ok(Turn::plain(self.0(observation)))
    }
}

/// A council that keeps an episode's votes, so that its ablations need only the moderator.
pub(super) struct Seated<'a> {
    pub council: &'a Council,
    /// For each step; empty until the whole council has played.
    pub votes: &'a mut Vec<Vec<SpecialistVote>>,
    pub without: Option<Specialist>,
}

impl Agent for Seated<'_> {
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

/// A filter that knows how `level` works. On the null market it believes in the easy one's drift,
/// or it would never trade, and so never show that its trades are worth nothing there.
pub(crate) fn filter(level: Level) -> Filter {
    let model = if level == Level::Null { Level::Easy } else { level }.model();
    Filter::new(Beliefs {
        drift: model.drift,
        persistence: sim::PERSISTENCE,
        volatility: sim::VOLATILITY,
        next_variance: sim::next_variance,
        seasonal: model.seasonal,
        // A view of a later drift is a fainter view of today's.
        news: model.news * sim::PERSISTENCE.powi(sim::NEWS_LEAD as i32),
        forum: model.forum,
        peers: model.peers,
        macro_events: model.macro_events,
        seasonal_scale: sim::SEASONAL_SCALE,
        peer_scale: sim::PEER_SCALE,
        seasonal_error_persistence: sim::SEASONAL_ERROR_PERSISTENCE,
    })
}
