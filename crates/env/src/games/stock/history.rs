//! Works an episode's history out again from its orders, so that no step has to keep it.

use stocker_schema::{Order, Origin, Outcome, PastStep, Results, TradeAction, Unmasked};

use crate::episode::Episode;
use crate::money::money;

/// The steps that `orders` took in `played`, and the results if they ended it.
pub(super) fn retrace(played: &Episode, orders: &[Order]) -> (Vec<PastStep>, Option<Results>) {
    let (mut again, mut holder) = (played.restarted(), played.restarted());
    let retake = |order: &Order| {
        let date = again.scenario().bar(again.current_bar()).date.to_string();
        let step = again.advance((*order).into())?;
        follow(&mut holder, true);
        let (shares, earned) = (step.filled.quantity, step.reward.itemised());
        Some(PastStep {
            date,
            order: step.order,
            filled: step.filled,
            rejected: step.rejected,
            fill_price: (shares > 0).then(|| step.traded_value / shares as f64),
            costs: money(step.costs),
            reward: earned.reward,
            reward_breakdown: earned.breakdown,
            cash: money(again.cash()),
            position: again.position(),
            value: money(again.value()),
            buy_and_hold_value: money(holder.value()),
        })
    };
    let steps = orders.iter().map_while(retake).collect();
    (steps, results(played, &holder))
}

/// `None` unless a masked episode is done.
pub(super) fn unmasked(played: &Episode) -> Option<Unmasked> {
    let scenario = played.scenario();
    let bars =
        (played.done() && scenario.origin() == Origin::Masked).then(|| scenario.true_bars())?;
    Some(Unmasked {
        tickers: vec![scenario.true_window().0.ticker.clone()],
        start: bars.first()?.date.to_string(),
        end: bars.last()?.date.to_string(),
    })
}

fn results(played: &Episode, holder: &Episode) -> Option<Results> {
    let outcome = |episode: &Episode| {
        Some(Outcome { score: episode.score()?, final_value: money(episode.value()) })
    };
    let (mine, buy_and_hold) = (outcome(played)?, outcome(holder)?);
    let mut hindsight = played.restarted();
    for wants_in in played.hindsight_plan() {
        follow(&mut hindsight, wants_in);
    }
    Some(Results { played: mine, buy_and_hold, hindsight: outcome(&hindsight)? })
}

/// A step of a trader who is either all in or all out.
fn follow(episode: &mut Episode, wants_in: bool) {
    let stays = wants_in == (episode.position() > 0);
    let switch = TradeAction::Weight { target_weight: wants_in.into() };
    episode.advance(if stays { Order::HOLD.into() } else { switch });
}
