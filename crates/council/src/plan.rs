//! What deciding would cost. This checks the endpoints and reads the cache, but asks for no completion.

use stocker_policy::auction::rule_quote;
use stocker_schema::auction::{AuctionAction, AuctionObservation};
use stocker_schema::{MarketObservation, MarketView, Order};

use crate::council::Council;
use crate::debate::outcome;
use crate::deliberation::Unfinished;
use crate::error::CouncilError;
use crate::memory::DecisionMemory;
use crate::question::Role;
use crate::uncalled::Uncalled;

/// What deciding at one bar would cost.
#[derive(Debug, Default)]
pub struct Plan {
    /// The specialists' requests that are not cached, each with its fingerprint.
    pub uncached_votes: Vec<(Role, String)>,
    /// The order, if it is known without a call.
    pub order: Option<Order>,
}

impl Council {
    pub async fn plan(
        &self,
        seen: &MarketObservation,
        chart: Option<&[u8]>,
    ) -> Result<Plan, CouncilError> {
        self.plan_with(seen, chart, &mut DecisionMemory::default()).await
    }

    /// The same, within the episode that `memory` follows.
    pub async fn plan_with(
        &self,
        seen: &MarketObservation,
        chart: Option<&[u8]>,
        memory: &mut DecisionMemory,
    ) -> Result<Plan, CouncilError> {
        let Some(models) = self.models() else {
            return Ok(Plan {
                order: Some(self.decide(seen, chart).await?.action),
                ..Plan::default()
            });
        };
        let source = Uncalled::new(models);
        Ok(match models.deliberation(&source).rounds(&seen.market, chart).await? {
            Ok(rounds) => {
                let (votes, _) = outcome(rounds, self.procedure().max_confidence);
                let ruling = models.deliberation(&source).moderate(&votes, seen, memory).await?;
                Plan { order: ruling.ok().map(|ruling| ruling.order), ..Plan::default() }
            }
            Err(unfinished) => {
                Plan { uncached_votes: self.with_later_rounds(unfinished), order: None }
            }
        })
    }

    /// The specialists' requests about `market` that are not cached, each with its fingerprint.
    pub async fn uncached_votes(
        &self,
        market: &MarketView,
        chart: Option<&[u8]>,
    ) -> Result<Vec<(Role, String)>, CouncilError> {
        let Some(models) = self.models() else { return Ok(Vec::new()) };
        let rounds = models.deliberation(&Uncalled::new(models)).rounds(market, chart).await?;
        Ok(rounds.err().map(|unfinished| self.with_later_rounds(unfinished)).unwrap_or_default())
    }

    /// The moderator's quote in an auction, if it is known without a call.
    pub async fn cached_quote(
        &self,
        seen: &AuctionObservation,
    ) -> Result<Option<AuctionAction>, CouncilError> {
        let Some(models) = self.models() else { return Ok(Some(rule_quote(seen).0)) };
        let ruling = models.deliberation(&Uncalled::new(models)).quote(seen).await?;
        Ok(ruling.ok().map(|ruling| ruling.order))
    }

    /// A later round's requests cannot be written yet, so each is named after one that it waits for.
    fn with_later_rounds(&self, unfinished: Unfinished<(Role, String)>) -> Vec<(Role, String)> {
        let (Unfinished { round, first, others }, procedure) = (unfinished, self.procedure());
        let mut requests = [vec![first.clone()], others].concat();
        for later in round + 1..=procedure.rounds {
            let roles = procedure.seats.iter().copied().map(Role::Specialist);
            requests.extend(roles.map(|role| (role, format!("{} {later} {role}", first.1))));
        }
        requests
    }
}
