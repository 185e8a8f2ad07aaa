use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::action::PortfolioAction;
use crate::action::Side;
use crate::mandate::ClientReport;

/// What came of a step.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct PortfolioInfo {
    /// As it was asked.
    pub action: PortfolioAction,
    /// An answer to each order, sales first. A weight that needs no trade has none.
    pub fills: Vec<OrderFill>,
    /// What happened to the account without an order.
    pub events: Vec<Event>,
    /// The change in the portfolio's value, in cash, by its causes. A withdrawal is none of them.
    pub gains: Gains,
    /// The reward, shared among the same causes.
    pub reward_breakdown: Gains,
    /// At the next close, or at the same close on the last step.
    pub portfolio_value: f64,
    pub cash: f64,
    /// Fees, slippage and the cost of borrowing, in cash.
    pub costs: f64,
    /// The value fell to 1% of the starting cash, which ended the episode.
    pub ruined: bool,
    /// On the last step only: from 0.001 to 0.999, and 0.5 for equalling equal-weight buy-and-hold.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub score: Option<f64>,
    #[serde(flatten)]
    pub client: Option<ClientReport>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct OrderFill {
    pub ticker: String,
    pub side: Side,
    /// The shares that were ordered, or that a weight came to.
    pub asked: f64,
    /// The shares that were traded.
    pub quantity: f64,
    /// The quoted price, before costs; null if nothing was traded.
    pub price: Option<f64>,
    pub fee: f64,
    pub slippage: f64,
    pub status: FillStatus,
    /// Why it was cut or refused.
    pub reason: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum FillStatus {
    Filled,
    Cut,
    Refused,
}

/// An `amount` is cash that the account received, and is negative if it paid.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Event {
    /// A short pays it.
    Dividend { ticker: String, amount: f64 },
    /// The position was settled at `price`, without a fee.
    Delisting { ticker: String, price: f64, amount: f64 },
    /// The leverage had grown too high, so these trades were made at the close.
    MarginCall { leverage: f64, fills: Vec<OrderFill> },
    /// The lender took these stocks back, so their shorts were covered at the close.
    BuyIn { fills: Vec<OrderFill> },
    /// Every position was closed, and the value was made up to 1% of the starting cash.
    Ruin { amount: f64 },
}

/// They add up to the whole. A cost is negative.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Gains {
    pub market_move: f64,
    pub fees: f64,
    pub slippage: f64,
    pub dividends: f64,
    /// Earned on free cash.
    pub interest: f64,
    /// Paid for borrowed shares and borrowed money.
    pub borrow: f64,
    /// For breaches of a client's mandates.
    pub fines: f64,
    /// At ruin, what was added to keep the value at its floor.
    pub ruin: f64,
}

impl Gains {
    /// Fees, slippage and the cost of borrowing, as a positive amount.
    pub fn costs(&self) -> f64 {
        0.0 - (self.fees + self.slippage + self.borrow)
    }

    #[must_use]
    pub fn map(self, change: impl Fn(f64) -> f64) -> Self {
        Self {
            market_move: change(self.market_move),
            fees: change(self.fees),
            slippage: change(self.slippage),
            dividends: change(self.dividends),
            interest: change(self.interest),
            borrow: change(self.borrow),
            fines: change(self.fines),
            ruin: change(self.ruin),
        }
    }
}
