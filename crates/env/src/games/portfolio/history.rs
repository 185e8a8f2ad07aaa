//! Works an episode's history out again from its actions, so that no step has to keep it.

use stocker_schema::portfolio::{
    PortfolioAction, PortfolioHistory, PortfolioResults, PortfolioStep,
};
use stocker_schema::{HistoryQuery, Origin, Outcome, Unmasked};

use super::episode::Episode;
use super::{Portfolio, info};
use crate::game::Game;
use crate::money::money;

/// Stocks times steps in one reply. Each may have a fill, and so take a kilobyte while it is made.
const MOST_STOCK_DAYS: usize = 5_000;

pub(super) fn retrace(
    game: &Portfolio,
    actions: &[PortfolioAction],
    HistoryQuery { after, unmask }: HistoryQuery,
) -> PortfolioHistory {
    let played = game.episode();
    let room = (MOST_STOCK_DAYS / played.positions().len()).max(1);
    let wanted = after..after.saturating_add(room).min(actions.len());
    let benchmark = played.benchmark_values_to(actions.len());
    // One that is ruined stays where it ended.
    let benchmark_after = |steps: usize| money(benchmark[steps.min(benchmark.len() - 1)]);

    let (mut again, mut steps) = (game.restarted().episode, Vec::new());
    for (taken, action) in actions[..wanted.end].iter().enumerate() {
        let before = wanted.contains(&taken).then(|| {
            let view = again.client().map(|client| client.view(again.adjusted_value()));
            let recent = view.into_iter().flat_map(|view| view.messages);
            let messages = recent.filter(|message| message.step == taken as u64 + 1).collect();
            (again.panel().shown_date(again.day()).to_string(), messages)
        });
        // Each was taken once, and so is never refused.
        let _ = again.play(action);
        steps.extend(before.map(|(date, messages)| PortfolioStep {
            date,
            messages,
            info: info::step_info(&again, action.clone()),
            reward: again.latest().reward(),
            buy_and_hold_value: benchmark_after(taken + 1),
        }));
    }
    let results = played.score().map(|score| PortfolioResults {
        played: Outcome { score, final_value: money(played.adjusted_value()) },
        buy_and_hold: Outcome { score: 0.5, final_value: benchmark_after(actions.len()) },
    });
    PortfolioHistory {
        task_id: game.task_id.clone(),
        done: played.done(),
        starting_cash: played.terms().starting_cash,
        observation: game.observe(),
        steps,
        more: wanted.end < actions.len(),
        results,
        unmasked: unmask.then(|| unmasked(played)).flatten(),
    }
}

/// `None` unless a masked episode is done.
fn unmasked(played: &Episode) -> Option<Unmasked> {
    let panel = played.panel();
    (played.done() && panel.origin() == Origin::Masked).then(|| Unmasked {
        tickers: panel.stocks().iter().map(|stock| stock.true_window().0.ticker.clone()).collect(),
        start: panel.days()[0].to_string(),
        end: panel.days()[played.day()].to_string(),
    })
}
