//! The reply to `GET /history`. The stock game's steps are here, and the others' in their modules.

use schemars::JsonSchema;
use serde::Serialize;

use crate::action::Order;
use crate::observation::MarketObservation;
use crate::result::RewardBreakdown;

/// Which part of a history is asked for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct HistoryQuery {
    /// How many of the first steps to leave out.
    pub after: usize,
    /// Whether to say what a mask hid, once the episode is done.
    pub unmask: bool,
}

/// An episode so far, step by step, beside its benchmark. It ends at the current step.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct EpisodeHistory<O = MarketObservation, S = PastStep, R = Results> {
    /// The task that is being played.
    pub task_id: String,
    /// Whether the episode has ended.
    pub done: bool,
    /// The account's cash before the first step.
    pub starting_cash: f64,
    /// The current one.
    pub observation: O,
    /// Oldest first, without those that `after` leaves out.
    pub steps: Vec<S>,
    /// Present if a large portfolio's later steps did not fit. Ask for them with `after`.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub more: bool,
    /// Null until the episode is done.
    pub results: Option<R>,
    /// Present with `unmask`, once a masked episode is done.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unmasked: Option<Unmasked>,
}

/// One step of the stock game.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct PastStep {
    /// The bar at which the order was placed.
    pub date: String,
    /// As it was asked.
    pub order: Order,
    /// What was really traded.
    pub filled: Order,
    /// The order was infeasible, and nothing was traded.
    pub rejected: bool,
    /// The quoted price, before costs; null if nothing was traded.
    pub fill_price: Option<f64>,
    /// Fees and slippage, in cash.
    pub costs: f64,
    /// What the step earned.
    pub reward: f64,
    /// The reward, by its causes.
    pub reward_breakdown: RewardBreakdown,
    /// After the order.
    pub cash: f64,
    /// The shares held after the order.
    pub position: u64,
    /// Wealth at the next close, or at the same close on the last step.
    pub value: f64,
    /// The same for an account that bought all it could on the first step.
    pub buy_and_hold_value: f64,
}

/// How an episode of the stock game ended, and how it could have.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, JsonSchema)]
pub struct Results {
    /// Of the orders that were placed.
    pub played: Outcome,
    /// Of buying all that the cash allows on the first step, and holding it.
    pub buy_and_hold: Outcome,
    /// The best trades that knowing every price allows, in whole shares.
    pub hindsight: Outcome,
}

/// Where one way of trading ended.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, JsonSchema)]
pub struct Outcome {
    /// From 0.001 to 0.999.
    pub score: f64,
    /// The account's value at the end, had nothing been withdrawn. In an auction it is the profit.
    pub final_value: f64,
}

/// What a mask hid.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct Unmasked {
    /// The true tickers, in the order of the observation's stocks.
    pub tickers: Vec<String>,
    /// The true first day, as YYYY-MM-DD.
    pub start: String,
    /// The true last day.
    pub end: String,
}
