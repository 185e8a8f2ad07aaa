use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::action::PortfolioAction;
use super::terms::Terms;
use crate::mandate::{ClientView, Mandate};
use crate::market::{MarketView, Origin};
use crate::observation::PastBar;
use crate::shared::SharedView;

/// Everything that a portfolio's agent is shown at a close.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct PortfolioObservation {
    /// The task that is being played.
    pub task_id: String,
    /// YYYY-MM-DD, or `[EPISODE COMPLETE]` after the last step.
    pub date: String,
    /// Whether the market is real, real but masked, or made up.
    pub origin: Origin,
    /// Counted from 1.
    pub step_number: u64,
    /// Ruin ends an episode sooner.
    pub total_steps: u64,
    /// It holds the proceeds of short sales, and is negative while money is borrowed.
    pub cash: f64,
    /// The cash and the longs, less the shorts, at this close.
    pub portfolio_value: f64,
    /// Longs and shorts together, over the portfolio's value.
    pub leverage: f64,
    /// What the account may do, and what it pays.
    pub terms: Terms,
    /// The same stocks throughout, in the same order.
    pub assets: Vec<Asset>,
    #[serde(flatten)]
    pub client: Option<ClientView>,
}

/// One stock, and what the account has of it. A return is null without the history for it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Asset {
    #[serde(flatten)]
    pub market: AssetMarket,
    /// Shares held; negative for a short.
    pub position: f64,
    /// The position's share of the portfolio's value.
    pub weight: f64,
    /// Whether an order for it is taken today.
    pub tradable: bool,
    /// Whether it trades today, is halted or has been delisted.
    pub status: Listing,
    /// Its lender has taken it back, so it cannot be short.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub recalled: bool,
    /// Its feed has stopped. Its price is today's, but its returns, bars and text are an earlier day's.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub stale: bool,
    /// Null if it is unknown or masked.
    pub sector: Option<String>,
    /// The return over its last bar, as a fraction; null without the history.
    pub return_1d: Option<f64>,
    /// The return over its last 5 bars, as a fraction; null without the history.
    pub return_5d: Option<f64>,
    /// The return over its last 20 bars, as a fraction; null without the history.
    pub return_20d: Option<f64>,
    /// The return over its last 60 bars, as a fraction; null without the history.
    pub return_60d: Option<f64>,
    /// The return over its last 252 bars, as a fraction; null without the history.
    pub return_252d: Option<f64>,
    /// The standard deviation of the last 20 daily returns.
    pub volatility_20d: Option<f64>,
    /// With the option `history`: that many bars, or all that there are, oldest first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub bars: Vec<PastBar>,
}

/// What is known of a stock at its latest close.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum AssetMarket {
    /// With `detail: "full"`.
    Full(SharedView),
    Brief {
        /// Its symbol, or under a mask its alias. Actions name it so.
        ticker: String,
        /// The close.
        price: f64,
    },
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Listing {
    #[default]
    Trading,
    /// It has no bar today, and is valued at its last close.
    Halted,
    /// It trades no more, and any position has been settled in cash.
    Delisted,
}

impl Asset {
    pub fn ticker(&self) -> &str {
        match &self.market {
            AssetMarket::Full(view) => &view.ticker,
            AssetMarket::Brief { ticker, .. } => ticker,
        }
    }

    pub fn price(&self) -> f64 {
        match &self.market {
            AssetMarket::Full(view) => view.price,
            AssetMarket::Brief { price, .. } => *price,
        }
    }

    /// Today's market view; `None` in a brief observation, and while the stock is not trading.
    pub fn view(&self) -> Option<&MarketView> {
        match &self.market {
            AssetMarket::Full(view) if self.tradable => Some(view),
            _ => None,
        }
    }
}

impl PortfolioObservation {
    /// Those of the listed mandates whose deadlines have come.
    pub fn binding_mandates(&self) -> impl Iterator<Item = &Mandate> {
        let listed = self.client.iter().filter_map(|client| client.mandates.as_ref()).flatten();
        listed.filter(|mandate| mandate.binds_on(self.step_number))
    }

    /// The allowed action that comes nearest to `weights`, which has a finite one for each asset.
    pub fn action_toward(&self, mut weights: Vec<f64>) -> PortfolioAction {
        for (weight, asset) in weights.iter_mut().zip(&self.assets) {
            if !asset.tradable {
                *weight = asset.weight;
            }
        }
        self.terms.limit(&mut weights);
        PortfolioAction::weights(self.assets.iter().map(Asset::ticker).zip(weights))
    }
}
