use serde::Serialize;
use stocker_council::Question;
use stocker_schema::{MarketObservation, Order, SpecialistVote};

use super::judge::Judge;

/// One bar of one episode, with a portfolio that play has reached.
#[derive(Debug)]
pub struct Example {
    pub seed: u64,
    pub observation: MarketObservation,
    pub votes: Vec<SpecialistVote>,
    /// The very question that the council would put to its moderator.
    pub question: Question,
    pub teachers: Teachers,
    pub judge: Judge,
}

/// What the rule policies would do here.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Teachers {
    pub mock: Order,
    /// It plays only simulated markets.
    pub filter: Option<Order>,
    /// The votes' weighted mean, which either may give as its reason.
    pub consensus: f64,
}
