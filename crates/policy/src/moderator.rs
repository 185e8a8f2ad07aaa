//! The offline moderator, which sizes a position from the weighted votes.

use serde::{Deserialize, Serialize};
use stocker_schema::{MarketObservation, Order, Side, Specialist, SpecialistVote};

/// How far each specialist is trusted.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Weights {
    pub chart_pattern: f64,
    pub seasonal_trend: f64,
    pub indicator: f64,
    pub news: f64,
    pub forum_sentiment: f64,
    pub peer_commodity: f64,
    pub geopolitics: f64,
}

impl Default for Weights {
    fn default() -> Self {
        Self {
            chart_pattern: 1.0,
            seasonal_trend: 1.0,
            indicator: 1.0,
            news: 1.0,
            forum_sentiment: 1.0,
            peer_commodity: 1.0,
            geopolitics: 1.0,
        }
    }
}

impl Weights {
    pub fn of(&self, name: Specialist) -> f64 {
        match name {
            Specialist::ChartPattern => self.chart_pattern,
            Specialist::SeasonalTrend => self.seasonal_trend,
            Specialist::Indicator => self.indicator,
            Specialist::News => self.news,
            Specialist::ForumSentiment => self.forum_sentiment,
            Specialist::PeerCommodity => self.peer_commodity,
            Specialist::Geopolitics => self.geopolitics,
            Specialist::Added(_) => 1.0,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct RuleModerator {
    pub weights: Weights,
    /// A consensus above this buys.
    pub buy_above: f64,
    /// A consensus below this sells everything. The band between the two saves fees.
    pub sell_below: f64,
    /// The consensus at which the account is fully invested; a weaker one buys in proportion.
    pub full_at: f64,
}

impl Default for RuleModerator {
    fn default() -> Self {
        Self { weights: Weights::default(), buy_above: 0.05, sell_below: -0.05, full_at: 0.15 }
    }
}

impl RuleModerator {
    /// The mean signal, weighted by trust and confidence; 0 if nobody has a view.
    pub fn consensus(&self, votes: &[SpecialistVote]) -> f64 {
        self.consensus_of(votes)
    }

    pub(crate) fn consensus_of(&self, votes: &[impl AsRef<SpecialistVote>]) -> f64 {
        let votes = votes.iter().map(AsRef::as_ref);
        let weight = |vote: &SpecialistVote| self.weights.of(vote.name) * vote.confidence.get();
        let total: f64 = votes.clone().map(|vote| weight(vote).abs()).sum();
        let sum: f64 = votes.map(|vote| weight(vote) * vote.signal.get()).sum();
        if total > 0.0 { sum / total } else { 0.0 }
    }

    /// A feasible order, and the reason for it.
    pub fn decide(
        &self,
        votes: &[SpecialistVote],
        observation: &MarketObservation,
    ) -> (Order, String) {
        let consensus = self.consensus(votes);
        let (order, plan) = if consensus > self.buy_above {
            let target = (consensus / self.full_at).clamp(0.0, 1.0);
            let plan = format!("hold at least {:.0}% in the stock", 100.0 * target);
            let order = observation.order_toward(target);
            (if order.side == Side::Buy { order } else { Order::HOLD }, plan)
        } else if consensus < self.sell_below {
            (observation.order_toward(0.0), "stay in cash".to_owned())
        } else {
            (Order::HOLD, "too weak to pay for a trade".to_owned())
        };
        (order, format!("consensus {consensus:+.2}: {plan}"))
    }
}

#[cfg(test)]
mod tests {
    use stocker_schema::MarketView;

    use super::*;

    fn order(signal: f64, cash: f64, position: u64) -> Order {
        let market = MarketView { price: 100.0, ..MarketView::default() }.into();
        let max_buy = (cash / 100.1) as u64;
        let observation =
            MarketObservation { market, cash, position, max_buy, ..Default::default() };
        let votes = [
            SpecialistVote::new(Specialist::News, signal, 0.5, String::new()),
            SpecialistVote::abstention(Specialist::Indicator, "counts for nothing"),
        ];
        RuleModerator::default().decide(&votes, &observation).0
    }

    #[test]
    fn sizes_a_position_from_the_consensus() {
        assert_eq!(order(0.9, 10_000.0, 0), Order::buy(99), "all that the fee allows");
        assert_eq!(order(0.075, 10_000.0, 0), Order::buy(50));
        assert_eq!(order(0.075, 0.0, 100), Order::HOLD, "good news never sells");
        assert_eq!(order(0.0, 5000.0, 50), Order::HOLD);
        assert_eq!(order(-0.2, 5000.0, 50), Order::sell(50));
        assert_eq!(order(-0.2, 5000.0, 0), Order::HOLD);
    }
}
