//! Rewards a moderator's reply.

use stocker_council::read_action;
use stocker_env::Episode;
use stocker_schema::{Order, TradeAction};

/// How far an infeasible order ranks below the worst feasible one, and an unreadable reply below that.
const MARGIN: f64 = 0.01;

/// They add up to a reply's reward.
///
/// The penalties are only as large as this decision's stakes call for. A fixed one that outweighed
/// any outcome would be a hundred times the usual outcome, and would drown it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Rewards {
    /// 0 for a reply that can be read, and otherwise negative.
    pub format: f64,
    /// 0 unless the order is beyond the cash or the position, and then negative.
    pub feasibility: f64,
    /// The environment's reward for the capped order and some holds, less that of holding throughout.
    pub outcome: f64,
}

impl Rewards {
    pub fn total(self) -> f64 {
        self.format + self.feasibility + self.outcome
    }
}

/// It knows the future, and so is never shown to a model.
#[derive(Debug)]
pub struct Judge {
    /// Every reply is played through the same ones.
    futures: Vec<Episode>,
    holds: usize,
    value: f64,
    price: f64,
    max_buy: u64,
    position: u64,
    holding: f64,
    worst_outcome: f64,
}

impl Judge {
    /// For the step that `episode` is about to take, and `holds` more. At least one future is played.
    pub fn new(episode: &Episode, futures: usize, holds: usize) -> Self {
        let (max_buy, position) = (episode.max_buy(), episode.position());
        let futures = episode.futures(futures.max(1), holds + 1);
        let (value, price) = (episode.value(), episode.price());
        let mut judge = Self {
            futures,
            holds,
            value,
            price,
            max_buy,
            position,
            holding: 0.0,
            worst_outcome: 0.0,
        };
        judge.holding = judge.outcome(Order::HOLD);
        // Log wealth is concave in the size of the order, so the worst one is at an end.
        judge.worst_outcome =
            judge.outcome(Order::buy(max_buy)).min(judge.outcome(Order::sell(position)));
        judge
    }

    /// As at inference, an order is capped, and a reply that cannot be read is a hold.
    pub fn reward(&self, reply: &str) -> Rewards {
        let Ok((action, _)) = read_action(reply) else {
            return Rewards {
                format: self.worst_outcome.min(0.0) - 2.0 * MARGIN,
                ..Rewards::default()
            };
        };
        let asked = match action {
            TradeAction::Order(order) => order,
            // Any weight is feasible, though the fee leaves the highest a few shares short.
            TradeAction::Weight { target_weight } => {
                Order::toward_weight(target_weight, self.value, self.price, self.position)
                    .capped(self.max_buy, self.position)
            }
        };
        let order = asked.capped(self.max_buy, self.position);
        let outcome = if order == Order::HOLD { 0.0 } else { self.outcome(order) };
        let floor = self.worst_outcome.min(0.0).min(outcome) - MARGIN;
        let feasibility = if order.quantity < asked.quantity { floor - outcome } else { 0.0 };
        Rewards { format: 0.0, feasibility, outcome }
    }

    fn outcome(&self, order: Order) -> f64 {
        let play = |future: &Episode| {
            let mut episode = future.clone();
            let orders = std::iter::once(order).chain(std::iter::repeat_n(Order::HOLD, self.holds));
            orders
                .map_while(|order| episode.advance(order.into()))
                .map(|step| step.reward.total())
                .sum::<f64>()
        };
        self.futures.iter().map(play).sum::<f64>() / self.futures.len() as f64 - self.holding
    }
}
