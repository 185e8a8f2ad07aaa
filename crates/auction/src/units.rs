//! Prices, times and sides.

use serde::{Deserialize, Serialize};

/// In ticks, from 1 to a market's highest price.
pub type Price = u32;
/// Since the session opened.
pub type Micros = u64;

pub const SECOND: Micros = 1_000_000;

pub fn seconds(time: Micros) -> f64 {
    time as f64 / SECOND as f64
}

/// A trader only buys or only sells.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::IntoStaticStr)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Side {
    Buyer,
    Seller,
}

impl Side {
    pub const BOTH: [Self; 2] = [Self::Buyer, Self::Seller];

    #[must_use]
    pub fn other(self) -> Self {
        match self {
            Self::Buyer => Self::Seller,
            Self::Seller => Self::Buyer,
        }
    }

    /// What a trade at `price` earns with this `limit`. It is negative beyond the limit.
    pub fn surplus(self, limit: Price, price: Price) -> i64 {
        match self {
            Self::Buyer => i64::from(limit) - i64::from(price),
            Self::Seller => i64::from(price) - i64::from(limit),
        }
    }
}
