use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::action::Order;
use crate::observation::MarketObservation;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ResetResult<O = MarketObservation> {
    pub observation: O,
    pub info: ResetInfo,
}

/// What a reset says of the episode that it began.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ResetInfo {
    /// The task that was chosen or drawn; `custom` for a window of your own.
    pub task_id: String,
    /// The option of that name, or else a random id.
    pub episode_id: String,
    /// The planned length. An episode may end sooner, so play until `done`.
    pub total_steps: u64,
    /// The episode, in words.
    pub description: String,
    /// The account's cash before the first step; 0 in an auction.
    pub starting_cash: f64,
    /// The keys that were sent and are not reset options of this game.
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
        /// A sentence that says so, and that a reset begins another.
        message: String,
    },
}

/// What came of a step.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct TradeInfo {
    /// The order and its result as a line of text, such as `buy(10) -> portfolio 9998.15`.
    pub trade_feedback: String,
    /// The reward by its causes, which add up to it.
    pub reward_breakdown: RewardBreakdown,
    /// At the close of the fill's bar, after the order.
    pub portfolio_value: f64,
    /// After the order and its costs.
    pub cash: f64,
    /// Shares held after the order.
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
    /// A step's reward, from -1 to 1.
    pub reward: f64,
    /// The reward by its causes, which add up to it.
    pub breakdown: RewardBreakdown,
}

/// The parts of a reward, which add up to it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct RewardBreakdown {
    /// Twice the logarithm of the value's growth to the next close, before costs.
    pub market_move: f64,
    /// What the order's fee took from the reward; 0 or less.
    pub fees: f64,
    /// What the order's slippage took from the reward; 0 or less.
    pub slippage: f64,
    /// The penalty for a drawdown deeper than any before; 0 unless `drawdown_weight` is set.
    pub drawdown: f64,
    /// -0.001 if the order was rejected, and else 0.
    pub rejection: f64,
    /// What was added to keep the reward within -1 and 1.
    pub clipping: f64,
}
