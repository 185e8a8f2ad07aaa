use schemars::JsonSchema;
use serde::Serialize;

use super::AuctionInfo;
use super::observation::{AuctionObservation, TapeEntry};
use crate::history::{EpisodeHistory, Outcome};

pub type AuctionHistory = EpisodeHistory<AuctionObservation, AuctionStep, AuctionResults>;

/// One turn of the seat: its `info`, and what the market did until the next.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct AuctionStep {
    /// Counted from 1.
    pub round: u64,
    /// Of the turn, in seconds since the session opened.
    pub time: f64,
    #[serde(flatten)]
    pub info: AuctionInfo,
    /// The surplus of the seat's trade in ticks, or else 0.
    pub reward: f64,
    /// Everyone's trades up to the next turn. The first step has those before it too.
    pub trades: Vec<TapeEntry>,
}

/// How an auction ended. The equilibrium depends on private limits, so it is told only now.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct AuctionResults {
    /// Of the quotes that were made.
    pub played: Outcome,
    /// Of trading each of the seat's orders that could, at its round's equilibrium price.
    pub equilibrium: Outcome,
    /// The price at which supply meets demand in each round, in ticks.
    pub equilibrium_prices: Vec<f64>,
}
