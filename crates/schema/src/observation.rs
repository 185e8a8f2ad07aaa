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
    /// The money that is not in the stock. It is never negative.
    pub cash: f64,
    /// Shares held.
    pub position: u64,
    /// The cash and the shares together, at this close.
    pub portfolio_value: f64,
    /// The most shares affordable at this close, after costs.
    pub max_buy: u64,
    /// The task that is being played; `custom` for a window of your own.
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

/// One daily bar.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct PastBar {
    /// The trading day, as YYYY-MM-DD.
    pub date: String,
    /// The day's first price.
    pub open: f64,
    /// The day's highest price.
    pub high: f64,
    /// The day's lowest price.
    pub low: f64,
    /// The day's last price.
    pub close: f64,
    /// Shares traded, or 0 if unknown. Under a mask, a multiple of their mean over the 20 days to the first bar.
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
    /// The task that is being played.
    pub task_id: String,
    /// The stock's symbol, or under a mask its alias.
    pub ticker: String,
    /// Oldest first: up to 200 before the episode, and then its own up to the current one.
    pub bars: Vec<OhlcvBar>,
}

/// One daily bar.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct OhlcvBar {
    /// The trading day, as YYYY-MM-DD.
    pub time: String,
    /// The day's first price.
    pub open: f64,
    /// The day's highest price.
    pub high: f64,
    /// The day's lowest price.
    pub low: f64,
    /// The day's last price.
    pub close: f64,
    /// Shares traded, or 0 if unknown. Under a mask, a multiple of their mean over the 20 days to the first bar.
    pub volume: f64,
    /// False for a bar of the warm-up.
    pub in_episode: bool,
}
