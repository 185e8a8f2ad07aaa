//! The wire types of the auction game: one seat at an order book, among robots.

mod action;
mod history;
mod observation;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

pub use self::action::{AuctionAction, ParseQuoteError};
pub use self::history::{AuctionHistory, AuctionResults, AuctionStep};
pub use self::observation::{AuctionObservation, BookFeatures, PriceLevel, SeatSide, TapeEntry};
use crate::council::{CouncilDecision, SpecialistVote};
use crate::fields::Invalid;
use crate::protocol::{Protocol, StepFacts};

/// It has no votes, since one model takes the seat.
pub type AuctionDecision = CouncilDecision<SpecialistVote, AuctionAction>;

/// What came of a turn, up to the next one.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct AuctionInfo {
    /// As it was asked.
    pub action: AuctionAction,
    /// The limit of the order that the turn was for.
    pub limit: u32,
    /// Null if that order was not filled.
    pub trade_price: Option<u32>,
    /// The sum of the rewards so far.
    pub profit: u64,
    /// On the last step only: what the seat's orders would have earned at the equilibrium prices.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub equilibrium_profit: Option<f64>,
    /// On the last step only: from 0.001 to 0.999, and 0.5 for earning just that.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub score: Option<f64>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct AuctionProtocol;

impl Protocol for AuctionProtocol {
    type Action = AuctionAction;
    type Move = AuctionAction;
    type Observation = AuctionObservation;
    type Info = AuctionInfo;
    /// How many units the seat has traded.
    type Position = u64;
    type Vote = SpecialistVote;

    fn step_number(observation: &AuctionObservation) -> u64 {
        observation.step_number
    }

    fn facts(info: &AuctionInfo) -> StepFacts<AuctionAction> {
        let traded = info.trade_price.is_some();
        StepFacts { played: info.action, traded, value: info.profit as f64, score: info.score }
    }

    /// No seat can lose money, so that alone would be no success.
    fn met_its_goal(info: &AuctionInfo) -> Option<bool> {
        info.equilibrium_profit.map(|due| info.profit > 0 && info.profit as f64 >= due)
    }

    fn read_action(action: &Value) -> Result<AuctionAction, Invalid> {
        AuctionAction::from_json(action)
    }

    fn read_move(entry: &Value) -> Result<AuctionAction, Invalid> {
        AuctionAction::from_json(entry)
    }
}
