//! The offline moderator of a portfolio. It treats each stock as the stock game's does its one.

use std::collections::HashMap;

use stocker_schema::portfolio::{Asset, PortfolioAction, PortfolioObservation, StockVote};

use super::limits::Limits;
use crate::moderator::RuleModerator;

/// A stock at full conviction gets this many times an equal weight.
const MOST_EQUAL_WEIGHTS: f64 = 2.0;
/// With a client, as [`Limits`] takes them. A fall of a fifth in one day just reaches a limit on drawdown.
const CUSHIONS: f64 = 5.0;
const LEAST_TRADE: f64 = 0.05;

impl RuleModerator {
    /// An allowed action, and the reason for it. Each stock's votes must stand together. It keeps
    /// within the mandates that the observation lists.
    pub fn allocate(
        &self,
        votes: &[StockVote],
        observation: &PortfolioObservation,
    ) -> (PortfolioAction, String) {
        let of_stocks = votes.chunk_by(|first, second| first.ticker == second.ticker);
        let consensus: HashMap<_, _> =
            of_stocks.map(|votes| (votes[0].ticker.as_str(), self.consensus_of(votes))).collect();
        let (assets, terms) = (&observation.assets, observation.terms);
        let most = (MOST_EQUAL_WEIGHTS / assets.len() as f64).min(1.0);
        let target = |asset: &Asset| {
            let consensus = consensus.get(asset.ticker()).copied().unwrap_or(0.0);
            let size = most * (consensus / self.full_at).clamp(-1.0, 1.0);
            match consensus {
                _ if consensus > self.buy_above => asset.weight.max(size),
                _ if consensus < self.sell_below && terms.shorts => asset.weight.min(size),
                _ if consensus < self.sell_below => 0.0,
                _ => asset.weight,
            }
        };
        let weights: Vec<_> = assets.iter().map(target).collect();
        let changes =
            weights.iter().zip(assets).filter(|(weight, asset)| **weight != asset.weight).count();
        let favoured = consensus.values().filter(|consensus| **consensus > self.buy_above).count();
        let rationale = format!(
            "the consensus favours {favoured} of {} stocks, and changes {changes} weights",
            assets.len()
        );
        let action = match &observation.client {
            Some(_) => {
                let merits = assets
                    .iter()
                    .map(|asset| consensus.get(asset.ticker()).copied().unwrap_or(0.0));
                Limits::of(observation, CUSHIONS).action_toward(
                    weights,
                    &merits.collect::<Vec<_>>(),
                    LEAST_TRADE,
                )
            }
            None if changes == 0 => PortfolioAction::HOLD,
            None => observation.action_toward(weights),
        };
        (action, rationale)
    }
}
