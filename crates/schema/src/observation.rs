use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::action::{Order, TradeAction};
use crate::price_history::PriceHistory;
use crate::shared::SharedView;

/// The `date` of the observation that follows the last step.
pub const EPISODE_COMPLETE: &str = "[EPISODE COMPLETE]";

/// Everything that an agent is shown at a close.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct MarketObservation {
    #[serde(flatten)]
    pub market: SharedView,
    /// The episode's closes so far, the last 252 at most.
    #[schemars(with = "Vec<f64>")]
    pub price_history: PriceHistory,
    pub cash: f64,
    /// Shares held.
    pub position: u64,
    pub portfolio_value: f64,
    /// The most shares affordable at this close, after costs.
    pub max_buy: u64,
    pub task_id: String,
    /// Counted from 1.
    pub step_number: u64,
    /// The planned length. An episode ends sooner, and unannounced, if its stock's bars do.
    pub total_steps: u64,
    /// The URL path of a 768×768 PNG of the bars up to this one.
    pub chart_path: String,
    /// With the option `history`: that many bars, or all that there are, oldest first and ending with this one.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub bars: Vec<PastBar>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct PastBar {
    pub date: String,
    pub open: f64,
    pub high: f64,
    pub low: f64,
    pub close: f64,
    pub volume: f64,
}

impl MarketObservation {
    /// The share of the portfolio's value that is in the stock.
    pub fn weight(&self) -> f64 {
        let held = self.position as f64 * self.market.price;
        if held > 0.0 { held / (held + self.cash) } else { 0.0 }
    }

    /// The largest feasible part of `order`.
    pub fn cap(&self, order: Order) -> Order {
        order.capped(self.max_buy, self.position)
    }

    /// The feasible order that comes nearest to `action`.
    pub fn order_for(&self, action: TradeAction) -> Order {
        match action {
            TradeAction::Order(order) => self.cap(order),
            TradeAction::Weight { target_weight } => self.order_toward(target_weight),
        }
    }

    /// The feasible order that comes nearest to `weight`.
    pub fn order_toward(&self, weight: f64) -> Order {
        let price = self.market.price;
        let value = self.cash + self.position as f64 * price;
        self.cap(Order::toward_weight(weight, value, price, self.position))
    }

    /// The order of a trader who is either all in or all out, and who never rebalances.
    pub fn order_in_or_out(&self, wants_in: bool) -> Order {
        let stays = wants_in == (self.position > 0);
        if stays { Order::HOLD } else { self.order_toward(wants_in.into()) }
    }
}

/// The warm-up and the episode's bars so far.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct OhlcvResult {
    pub task_id: String,
    pub ticker: String,
    pub bars: Vec<OhlcvBar>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct OhlcvBar {
    pub time: String,
    pub open: f64,
    pub high: f64,
    pub low: f64,
    pub close: f64,
    pub volume: f64,
    pub in_episode: bool,
}
