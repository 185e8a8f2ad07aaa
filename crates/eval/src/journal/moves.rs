//! Moves as a journal holds them.

use serde::{Deserialize, Serialize};
use stocker_schema::auction::AuctionAction;
use stocker_schema::portfolio::PortfolioAction;
use stocker_schema::{Order, Side};

/// A move of any game that `stocker eval` plays.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum StoredMove {
    Stock(SignedShares),
    Portfolio(Box<PortfolioAction>),
    Auction(AuctionAction),
}

impl StoredMove {
    pub fn order(&self) -> Option<Order> {
        match self {
            Self::Stock(shares) => Some((*shares).into()),
            _ => None,
        }
    }

    pub fn portfolio_action(&self) -> Option<&PortfolioAction> {
        match self {
            Self::Portfolio(action) => Some(action),
            _ => None,
        }
    }

    pub fn auction_action(&self) -> Option<AuctionAction> {
        match self {
            Self::Auction(action) => Some(*action),
            _ => None,
        }
    }
}

impl From<Order> for StoredMove {
    fn from(order: Order) -> Self {
        Self::Stock(order.into())
    }
}

impl From<PortfolioAction> for StoredMove {
    fn from(action: PortfolioAction) -> Self {
        Self::Portfolio(Box::new(action))
    }
}

impl From<AuctionAction> for StoredMove {
    fn from(action: AuctionAction) -> Self {
        Self::Auction(action)
    }
}

/// A move of the stock game: positive to buy, and negative to sell.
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
