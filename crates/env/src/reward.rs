//! Reward = clamp(2·ln(V′/V) − 0.001·rejected − 2·λ·ΔD, −1, 1).
//!
//! Logarithms add up over an episode to that of final wealth, so only money raises the sum.

// The same logarithm on every platform keeps a log that was written on one valid on another.
use libm::log;
use stocker_schema::{RewardBreakdown, RewardResult};

use crate::ledger::Execution;

/// Leaves a one-day fall of 39% unclipped.
const SCALE: f64 = 2.0;
const REJECTION_PENALTY: f64 = 0.001;

/// A step's reward. It and each of its parts take a logarithm, and so are worked out when asked for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Reward {
    before: f64,
    after: f64,
    fee: f64,
    slippage: f64,
    drawdown: f64,
    rejection: f64,
}

impl Reward {
    #[inline]
    pub fn total(&self) -> f64 {
        clip(self.unclipped())
    }

    #[inline]
    fn unclipped(&self) -> f64 {
        SCALE * growth(self.before, self.after) + self.drawdown + self.rejection
    }

    pub fn itemised(&self) -> RewardResult {
        let unclipped = self.unclipped();
        let before_fee = self.after + self.fee;
        let before_costs = before_fee + self.slippage;
        let breakdown = RewardBreakdown {
            market_move: SCALE * growth(self.before, before_costs),
            slippage: SCALE * growth(before_costs, before_fee),
            fees: SCALE * growth(before_fee, self.after),
            drawdown: self.drawdown,
            rejection: self.rejection,
            clipping: clip(unclipped) - unclipped,
        };
        RewardResult { reward: clip(unclipped), breakdown }
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Rewarder {
    drawdown_weight: f64,
    peak: f64,
    /// D: the running maximum of ln(peak / value).
    max_drawdown: f64,
}

impl Rewarder {
    pub fn new(starting_value: f64, drawdown_weight: f64) -> Self {
        Self { drawdown_weight, peak: starting_value, max_drawdown: 0.0 }
    }

    /// The reward for a step that took the portfolio's value from `before` to `after`.
    #[inline]
    pub fn reward(&mut self, before: f64, after: f64, execution: &Execution) -> Reward {
        let drawdown = 0.0 - SCALE * self.drawdown_weight * self.deepen_drawdown(after);
        let rejection = if execution.rejected { -REJECTION_PENALTY } else { 0.0 };
        let Execution { fee, slippage, .. } = *execution;
        Reward { before, after, fee, slippage, drawdown, rejection }
    }

    #[inline]
    fn deepen_drawdown(&mut self, value: f64) -> f64 {
        if self.drawdown_weight == 0.0 {
            return 0.0;
        }
        self.peak = self.peak.max(value);
        let deepening = (growth(value, self.peak) - self.max_drawdown).max(0.0);
        self.max_drawdown += deepening;
        deepening
    }
}

#[inline]
fn clip(reward: f64) -> f64 {
    reward.clamp(-1.0, 1.0)
}

/// Most steps have no costs, and so need no logarithm for them.
#[inline]
fn growth(from: f64, to: f64) -> f64 {
    if from == to { 0.0 } else { log(to / from) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_new_low_costs_drawdown() {
        let mut rewarder = Rewarder::new(100.0, 0.5);
        let mut drawdown =
            |before, after| rewarder.reward(before, after, &Execution::default()).drawdown;
        assert!((drawdown(100.0, 90.0) - 0.9_f64.ln()).abs() < 1e-12);
        assert_eq!([drawdown(90.0, 120.0), drawdown(120.0, 110.0)], [0.0, 0.0]);
        assert!((drawdown(110.0, 96.0) - (0.8_f64 / 0.9).ln()).abs() < 1e-12);
    }

    #[test]
    fn clipping_begins_past_a_fall_of_39_percent() {
        let fall_to = |value| {
            Rewarder::new(100.0, 0.0).reward(100.0, value, &Execution::default()).itemised()
        };
        assert_eq!(fall_to(61.0).breakdown.clipping, 0.0);
        assert_eq!(fall_to(60.0).reward, -1.0);
        assert!(fall_to(60.0).breakdown.clipping > 0.0);
    }
}
