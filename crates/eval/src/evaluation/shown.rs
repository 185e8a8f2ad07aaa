use serde::Serialize;
use stocker_schema::MarketObservation;
use stocker_schema::auction::AuctionObservation;
use stocker_schema::portfolio::PortfolioObservation;

/// An observation on its way to a user's agent. Serialised, it is the observation alone.
#[derive(Clone, Debug, Serialize)]
#[serde(untagged)]
pub enum Shown {
    Stock(MarketObservation),
    Portfolio(PortfolioObservation),
    Auction(AuctionObservation),
}

impl Shown {
    /// Where in the run it is, as words that follow "at".
    pub(super) fn place(&self) -> String {
        match self {
            Self::Stock(MarketObservation { task_id, step_number, market, .. }) => {
                format!("step {step_number} of {task_id} ({}, {})", market.ticker, market.date)
            }
            Self::Portfolio(PortfolioObservation { task_id, step_number, date, .. }) => {
                format!("step {step_number} of {task_id} ({date})")
            }
            Self::Auction(AuctionObservation { task_id, step_number, round, .. }) => {
                format!("step {step_number} of {task_id} (round {round})")
            }
        }
    }
}
