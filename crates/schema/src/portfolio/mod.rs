//! The wire types of the portfolio game: many stocks, and one account.

mod action;
mod action_text;
mod history;
mod info;
mod observation;
mod terms;

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

pub use self::action::{PortfolioAction, StockOrder, Trades};
pub use self::action_text::ParseActionError;
pub use self::history::{PortfolioHistory, PortfolioResults, PortfolioStep};
pub use self::info::{Event, FillStatus, Gains, OrderFill, PortfolioInfo};
pub use self::observation::{Asset, AssetMarket, Listing, PortfolioObservation};
pub use self::terms::Terms;
use crate::council::{CouncilDecision, SpecialistVote};
use crate::fields::Invalid;
use crate::protocol::{Protocol, StepFacts};

/// Shares by ticker, negative for a short. A stock that is not held is left out.
pub type Positions = BTreeMap<String, f64>;

pub type PortfolioDecision = CouncilDecision<StockVote, PortfolioAction>;

/// A specialist's vote on one of a portfolio's stocks.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct StockVote {
    /// The stock that it is about.
    pub ticker: String,
    #[serde(flatten)]
    pub vote: SpecialistVote,
}

impl AsRef<SpecialistVote> for StockVote {
    fn as_ref(&self) -> &SpecialistVote {
        &self.vote
    }
}

impl AsMut<SpecialistVote> for StockVote {
    fn as_mut(&mut self) -> &mut SpecialistVote {
        &mut self.vote
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct PortfolioProtocol;

impl Protocol for PortfolioProtocol {
    type Action = PortfolioAction;
    /// Weights stay weights, since their quantities depend on a price that may be yet to come.
    type Move = PortfolioAction;
    type Observation = PortfolioObservation;
    type Info = PortfolioInfo;
    type Position = Positions;
    type Vote = StockVote;

    fn step_number(observation: &PortfolioObservation) -> u64 {
        observation.step_number
    }

    fn facts(info: &PortfolioInfo) -> StepFacts<PortfolioAction> {
        StepFacts {
            played: info.action.clone(),
            traded: info.fills.iter().any(|fill| fill.quantity > 0.0),
            value: info
                .client
                .as_ref()
                .map_or(info.portfolio_value, |client| client.adjusted_value),
            score: info.score,
        }
    }

    fn met_its_goal(info: &PortfolioInfo) -> Option<bool> {
        Some(info.client.as_ref()?.review.as_ref()?.success)
    }

    fn read_action(action: &Value) -> Result<PortfolioAction, Invalid> {
        PortfolioAction::from_json(action)
    }

    fn read_move(entry: &Value) -> Result<PortfolioAction, Invalid> {
        PortfolioAction::from_json(entry)
    }
}
