//! The whole record of a session, with the names and limits that its traders are never shown.
//!
//! Traders are numbered from 0: the buyers, and then the sellers.

use serde::{Deserialize, Serialize};

use crate::schedule::Schedule;
use crate::units::{Micros, Price, Side};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tape {
    pub trades: Vec<Trade>,
    pub cancellations: Vec<Cancellation>,
    /// How many quotes reached the book.
    pub quotes: u64,
    /// How many came after their customer's order had been filled or replaced, and were dropped.
    pub late_quotes: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "StoredTrade", from = "StoredTrade")]
pub struct Trade {
    pub time: Micros,
    pub price: Price,
    /// Whose quote crossed the other's.
    pub taker: Side,
    /// The buyer, and the seller.
    pub traders: [u32; 2],
    pub limits: [Price; 2],
}

impl Trade {
    pub fn profit(&self, side: Side) -> i64 {
        side.surplus(self.limits[side as usize], self.price)
    }
}

/// A quote that a new customer's order took off the book.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "StoredCancellation", from = "StoredCancellation")]
pub struct Cancellation {
    pub time: Micros,
    pub price: Price,
    pub trader: u32,
}

// Without the fields' names, a stored tape is a third of the size.
type StoredTrade = (Micros, Price, Side, [u32; 2], [Price; 2]);
type StoredCancellation = (Micros, Price, u32);

impl From<Trade> for StoredTrade {
    fn from(Trade { time, price, taker, traders, limits }: Trade) -> Self {
        (time, price, taker, traders, limits)
    }
}

impl From<StoredTrade> for Trade {
    fn from((time, price, taker, traders, limits): StoredTrade) -> Self {
        Self { time, price, taker, traders, limits }
    }
}

impl From<Cancellation> for StoredCancellation {
    fn from(Cancellation { time, price, trader }: Cancellation) -> Self {
        (time, price, trader)
    }
}

impl From<StoredCancellation> for Cancellation {
    fn from((time, price, trader): StoredCancellation) -> Self {
        Self { time, price, trader }
    }
}

impl Tape {
    /// Whether a session on that schedule and of that size could have left it. Ask this of one from a file.
    pub fn fits(&self, schedule: &Schedule, a_side: usize) -> bool {
        let length = schedule.length();
        let is_sound = |trade: &Trade| {
            let sides = trade.traders.map(|trader| trader as usize / a_side);
            let [value, cost] = trade.limits;
            trade.time < length
                && sides == [0, 1]
                && [1, cost, trade.price, value, schedule.max_price].is_sorted()
        };
        let is_known =
            |entry: &Cancellation| entry.time < length && (entry.trader as usize) < 2 * a_side;
        self.trades.iter().all(is_sound) && self.cancellations.iter().all(is_known)
    }
}
