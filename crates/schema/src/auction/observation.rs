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
    /// The task that is being played.
    pub task_id: String,
    /// Always `simulated`.
    pub origin: Origin,
    /// Counted from 1.
    pub step_number: u64,
    /// The most turns that the seat can have. A trade ends its turns for that round.
    pub total_steps: u64,
    /// The side on which the agent trades.
    pub seat: SeatSide,
    /// The most that a buyer may pay for this round's unit, or the least that a seller may take.
    pub limit: u32,
    /// The seat's own quote, which is also among the bids or the asks.
    pub quote: Option<u32>,
    /// The sum of the rewards so far, in ticks.
    pub profit: u64,
    /// Counted from 1.
    pub round: u64,
    /// How many rounds the session has. The seat may trade one unit in each.
    pub total_rounds: u64,
    /// In this round, with this one.
    pub turns_left: u64,
    /// In seconds since the session opened.
    pub time: f64,
    /// The highest price that may be quoted, in ticks. The lowest is 1.
    pub max_price: u32,
    /// The best first.
    pub bids: Vec<PriceLevel>,
    /// The sellers' quotes by price, the lowest first.
    pub asks: Vec<PriceLevel>,
    /// The last twenty trades, the latest last.
    pub tape: Vec<TapeEntry>,
    /// The market in thirteen figures, which are the inputs of the robot `dtx`.
    pub features: BookFeatures,
}

/// The quotes on one side of the book at one price.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct PriceLevel {
    /// In ticks.
    pub price: u32,
    /// How many quotes wait at it, each for one unit.
    pub quantity: u64,
}

/// A trade of one unit.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct TapeEntry {
    /// In seconds since the session opened.
    pub time: f64,
    /// In ticks. It is that of the quote that was waiting.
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
    /// The seat's limit in this round, in ticks.
    pub limit: f64,
    /// Halfway between the best bid and the best ask, in ticks; 0 unless there are both.
    pub mid: f64,
    /// The best prices, each weighed by the other side's number of quotes.
    pub microprice: f64,
    /// Bids less asks, over both.
    pub imbalance: f64,
    /// The best ask less the best bid, in ticks; 0 unless there are both.
    pub spread: f64,
    /// The highest bid, in ticks; 0 if there is none.
    pub best_bid: f64,
    /// The lowest ask, in ticks; 0 if there is none.
    pub best_ask: f64,
    /// In seconds. Before the first trade it counts from the opening.
    pub time_since_trade: f64,
    /// How many bids and asks are on the book.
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
