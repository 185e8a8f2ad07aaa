//! What a step reports.

use std::fmt::Write;

use stocker_schema::{RewardBreakdown, TradeInfo};

use crate::episode::{Episode, Transition};
use crate::money::money;

pub(super) fn trade_info(
    episode: &Episode,
    step: &Transition,
    reward_breakdown: RewardBreakdown,
) -> TradeInfo {
    let Transition { order, filled, rejected, value_after_fill, .. } = *step;
    TradeInfo {
        trade_feedback: feedback(step),
        reward_breakdown,
        portfolio_value: money(value_after_fill),
        cash: money(episode.cash()),
        position: episode.position(),
        order,
        filled,
        costs: money(step.costs),
        rejected,
        score: episode.score(),
    }
}

/// `buy(10) -> portfolio 9998.15`, and what became of the order if it was not filled as asked.
fn feedback(step: &Transition) -> String {
    let Transition { order, filled, rejected, value_after_fill, .. } = *step;
    let mut text = String::with_capacity(48);
    let _ = write!(text, "{order} -> portfolio ");
    // Whole numbers are formatted several times faster than fractions.
    let mut digits = itoa::Buffer::new();
    let cents = digits.format((value_after_fill * 100.0).round() as u128);
    text.extend([&"00"[..3_usize.saturating_sub(cents.len())], cents]);
    text.insert(text.len() - 2, '.');
    if rejected {
        text.push_str(" (rejected: beyond the cash or the position)");
    } else if filled != order.capped(u64::MAX, u64::MAX) {
        let _ = write!(text, " (filled as {filled})");
    }
    text
}
