use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::market::Origin;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[derive(strum::VariantNames, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum SeatSide {
    #[default]
    Buyer,
    Seller,
}

/// Everything that the seat is shown at its turn. No other trader's name or limit is in it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct AuctionObservation {
    pub task_id: String,
    pub origin: Origin,
    /// Counted from 1.
    pub step_number: u64,
    /// The most turns that the seat can have. A trade ends its turns for that round.
    pub total_steps: u64,
    pub seat: SeatSide,
    /// The most that a buyer may pay for this round's unit, or the least that a seller may take.
    pub limit: u32,
    /// The seat's own quote, which is also among the bids or the asks.
    pub quote: Option<u32>,
    pub profit: u64,
    /// Counted from 1.
    pub round: u64,
    pub total_rounds: u64,
    /// In this round, with this one.
    pub turns_left: u64,
    /// In seconds since the session opened.
    pub time: f64,
    pub max_price: u32,
    /// The best first.
    pub bids: Vec<PriceLevel>,
    pub asks: Vec<PriceLevel>,
    /// The last twenty trades, the latest last.
    pub tape: Vec<TapeEntry>,
    pub features: BookFeatures,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct PriceLevel {
    pub price: u32,
    pub quantity: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct TapeEntry {
    pub time: f64,
    pub price: u32,
    /// Whose quote crossed the other's.
    pub taker: SeatSide,
}

/// The thirteen inputs of the robot `dtx`. One that needs a missing price is 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct BookFeatures {
    /// The share of the session that has passed.
    pub time: f64,
    /// 0 for a buyer, and 1 for a seller.
    pub side: f64,
    pub limit: f64,
    pub mid: f64,
    /// The best prices, each weighed by the other side's number of quotes.
    pub microprice: f64,
    /// Bids less asks, over both.
    pub imbalance: f64,
    pub spread: f64,
    pub best_bid: f64,
    pub best_ask: f64,
    /// In seconds. Before the first trade it counts from the opening.
    pub time_since_trade: f64,
    pub quotes: f64,
    /// The root mean square distance of all trades from `average_price`.
    pub deviation: f64,
    /// Of all trades, each weighing 0.9 of the next.
    pub average_price: f64,
}

impl AuctionObservation {
    /// What a trade at `price` would earn the seat. It is negative beyond its limit.
    pub fn surplus_at(&self, price: f64) -> f64 {
        match self.seat {
            SeatSide::Buyer => f64::from(self.limit) - price,
            SeatSide::Seller => price - f64::from(self.limit),
        }
    }

    /// The price that comes nearest to earning `surplus`, of those that the seat may quote.
    pub fn price_earning(&self, surplus: f64) -> u32 {
        let ticks = surplus.round() as u32;
        match self.seat {
            SeatSide::Buyer => self.limit.saturating_sub(ticks).max(1),
            SeatSide::Seller => self.limit.saturating_add(ticks).min(self.max_price),
        }
    }

    /// The price at which it could trade now.
    pub fn best_offer(&self) -> Option<u32> {
        let offers = if self.seat == SeatSide::Buyer { &self.asks } else { &self.bids };
        offers.first().map(|level| level.price)
    }
}
