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
    /// After the step. It holds the proceeds of short sales, and is negative while money is borrowed.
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

/// What became of one order.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct OrderFill {
    /// The stock, as the observation names it.
    pub ticker: String,
    /// `buy` or `sell`. Covering a short is a buy, and opening one is a sale.
    pub side: Side,
    /// The shares that were ordered, or that a weight came to.
    pub asked: f64,
    /// The shares that were traded.
    pub quantity: f64,
    /// The quoted price, before costs; null if nothing was traded.
    pub price: Option<f64>,
    /// What the trade paid in fees, in cash.
    pub fee: f64,
    /// What the trade lost against the quoted price, in cash.
    pub slippage: f64,
    /// Whether all of it was traded, a part, or none.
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
    Dividend {
        /// The stock that paid it, on its ex-date.
        ticker: String,
        /// In cash, for the whole position; negative for a short.
        amount: f64,
    },
    /// The position was settled at `price`, without a fee.
    Delisting {
        /// The stock that trades no more.
        ticker: String,
        /// For each share: its last close, or the dataset's `delisting_price`.
        price: f64,
        /// In cash, for the whole position; negative for a short.
        amount: f64,
    },
    /// The leverage had grown too high, so these trades were made at the close.
    MarginCall {
        /// Before these trades. It was over 1.5 times `max_leverage`.
        leverage: f64,
        /// They close the same share of every position that can be traded.
        fills: Vec<OrderFill>,
    },
    /// The lender took these stocks back, so their shorts were covered at the close.
    BuyIn {
        /// A purchase for each short that was recalled.
        fills: Vec<OrderFill>,
    },
    /// Every position was closed, and the value was made up to 1% of the starting cash.
    Ruin {
        /// The cash that was added to reach that 1%.
        amount: f64,
    },
}

/// They add up to the whole. A cost is negative.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Gains {
    /// From the change in the prices of what was held.
    pub market_move: f64,
    /// Paid on the step's trades.
    pub fees: f64,
    /// Lost on the step's trades, against their quoted prices.
    pub slippage: f64,
    /// Received on longs, less those paid on shorts.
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
