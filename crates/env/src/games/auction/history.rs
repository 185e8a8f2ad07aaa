//! Works an episode's history out again from its quotes, so that no step has to keep it.

use stocker_auction::{PublicTrade, Trade, seconds};
use stocker_schema::auction::{AuctionAction, AuctionHistory, AuctionResults, AuctionStep};
use stocker_schema::{HistoryQuery, Outcome};

use super::{Auction, view};
use crate::game::Game;

pub(super) fn retrace(
    played: &Auction,
    actions: &[AuctionAction],
    query: HistoryQuery,
) -> Option<AuctionHistory> {
    let seat = played.seat.restarted().ok()?;
    let mut again = Auction { seat, steps_taken: 0, trades: 0, ..played.clone() };
    let public =
        |Trade { time, price, taker, .. }| view::tape_entry(PublicTrade { time, price, taker });
    let retake = |action: &AuctionAction| {
        let (round, time) = (again.seat.round() as u64 + 1, seconds(again.seat.market().now));
        let (reward, info, trades) = again.play(*action).ok()?;
        let trades = trades.into_iter().map(public).collect();
        Some(AuctionStep { round, time, info, reward, trades })
    };
    let outcome = |profit| Outcome { score: played.score_of(profit), final_value: profit };
    Some(AuctionHistory {
        task_id: played.task_id.clone(),
        done: played.seat.is_over(),
        starting_cash: 0.0,
        observation: played.observe(),
        steps: actions.iter().map_while(retake).skip(query.after).collect(),
        more: false,
        results: played.seat.is_over().then(|| AuctionResults {
            played: outcome(played.seat.profit() as f64),
            equilibrium: outcome(played.seat.equilibrium_profit()),
            equilibrium_prices: played.seat.equilibrium_prices(),
        }),
        unmasked: None,
    })
}
