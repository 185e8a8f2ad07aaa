use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::action::Order;
use crate::observation::MarketObservation;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ResetResult<O = MarketObservation> {
    pub observation: O,
    pub info: ResetInfo,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ResetInfo {
    pub task_id: String,
    pub episode_id: String,
    pub total_steps: u64,
    pub description: String,
    pub starting_cash: f64,
    /// The keys that were sent and are not reset options.
    pub ignored: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct StepResult<O = MarketObservation, I = TradeInfo> {
    pub observation: O,
    pub reward: f64,
    pub done: bool,
    pub info: StepInfo<I>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum StepInfo<I = TradeInfo> {
    Trade(I),
    /// The episode had already ended, and nothing changed.
    Finished {
        message: String,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct TradeInfo {
    pub trade_feedback: String,
    pub reward_breakdown: RewardBreakdown,
    /// At the close of the fill's bar, after the order.
    pub portfolio_value: f64,
    pub cash: f64,
    pub position: u64,
    /// As asked; a target weight, as the order that it became.
    pub order: Order,
    /// What was really traded.
    pub filled: Order,
    /// Fees and slippage, in cash.
    pub costs: f64,
    /// The order was infeasible, and nothing was traded.
    pub rejected: bool,
    /// On the last step only: from 0.001 to 0.999, and 0.5 for ending even.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub score: Option<f64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct RewardResult {
    pub reward: f64,
    pub breakdown: RewardBreakdown,
}

/// The parts of a reward, which add up to it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct RewardBreakdown {
    pub market_move: f64,
    pub fees: f64,
    pub slippage: f64,
    pub drawdown: f64,
    pub rejection: f64,
    /// What was added to keep the reward within -1 and 1.
    pub clipping: f64,
}
