use serde::{Deserialize, Serialize};
use stocker_schema::{Order, Side};

/// A move of the stock game as a journal holds it: positive to buy, and negative to sell.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SignedShares(i64);

impl From<Order> for SignedShares {
    fn from(order: Order) -> Self {
        Self(match order.side {
            Side::Buy => order.quantity as i64,
            Side::Sell => -(order.quantity as i64),
            Side::Hold => 0,
        })
    }
}

impl From<SignedShares> for Order {
    fn from(SignedShares(shares): SignedShares) -> Self {
        match shares.signum() {
            1 => Self::buy(shares.unsigned_abs()),
            -1 => Self::sell(shares.unsigned_abs()),
            _ => Self::HOLD,
        }
    }
}
