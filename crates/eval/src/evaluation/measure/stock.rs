//! Plays an episode of the stock game again.

use stocker_env::{Episode, Rules, Transition};
use stocker_schema::portfolio::Terms;
use stocker_schema::{Fill, Order, Side};

use super::facts::{EpisodeFacts, Market, RealStock};
use super::steps::StepSink;
use super::{Measured, Replay, Replayed, span_of};
use crate::error::EvalError;
use crate::evaluation::specialists::HORIZON;
use crate::evaluation::tally::{Path, Step, Tally};
use crate::journal::{Play, StoredMove};

pub(super) fn replay(
    replay: &Replay<'_>,
    measured: &mut Measured,
    steps: &mut StepSink,
) -> Result<Replayed, EvalError> {
    let Replay { run, played, planned, period, .. } = *replay;
    let (task, opening) = run.catalog.stock_episode(&planned.options)?;
    let (scenario, seed) = (opening.scenario(), planned.options.seed());
    steps.begin_episode(played.episode, task, seed, scenario);
    let entrants = measured.tallies.iter_mut().zip(&played.plays).enumerate();
    let paths = entrants.map(|(entrant, (tally, play))| {
        follow(opening.clone(), play, tally, |step, after| {
            steps.push(entrant, &run.entrants[entrant].seats, play, step, after)
        })
    });
    let bars = scenario.true_bars();
    let market = Market {
        dates: bars.iter().map(|bar| bar.date).collect(),
        returns: bars.windows(2).map(|pair| pair[1].close / pair[0].close - 1.0).collect(),
        planned_steps: scenario.planned_steps(),
    };
    let Rules { starting_cash: cash, costs, fill, .. } = opening.rules();
    let (first, last) = (scenario.bar(0).close, scenario.bar(scenario.steps() - 1).close);
    let facts = EpisodeFacts {
        episode: played.episode,
        task,
        seed,
        period,
        ticker: scenario.true_window().0.ticker.clone(),
        real: (!task.is_simulated()).then(|| RealStock::of(scenario)).into_iter().collect(),
        steps: scenario.steps(),
        earlier_bars: scenario.true_window().1,
        span: span_of(&market.dates),
        regime: scenario.regime(),
        terms: Terms {
            starting_cash: cash,
            fee_rate: costs.fee_rate,
            slippage: costs.slippage,
            fill,
            dividends: false,
            ..Terms::default()
        },
        investable: if opening.max_buy() == 0 {
            0.0
        } else {
            (cash / first).floor() * first / cash
        },
        held_value: cash + (cash / first).floor() * (last - first),
        best_growth: opening.bounds().best,
    };
    Ok((facts, market, paths.collect()))
}

fn follow(
    mut episode: Episode,
    play: &Play,
    tally: &mut Tally,
    mut on_step: impl FnMut(&Transition, &Episode),
) -> Path {
    let mut path = Path::new(episode.rules().starting_cash);
    for order in play.orders.iter().filter_map(StoredMove::order) {
        let before = episode.value();
        let planned =
            (episode.rules().fill == Fill::NextOpen).then(|| weights_as_ordered(&episode, order));
        let Some(step) = episode.advance(order.into()) else { break };
        let (after, weights) =
            (episode.value(), planned.unwrap_or([1.0 - episode.cash() / step.value_after_fill; 2]));
        let (traded, costs, reward) = (step.traded_value, step.costs, step.reward.total());
        path.push(
            Step { before, after, forgiven: 0.0, traded, costs, reward, is_last: episode.done() },
            [weights],
        );
        tally.exposure.push(1.0 - episode.cash() / after);
        tally.holds.push(f64::from(order.quantity == 0));
        tally.rejected += u64::from(step.rejected);
        on_step(&step, &episode);
    }
    path.outcome.score = episode.score().unwrap_or_default();
    tally.ballots += play.orders.len() as u64;
    let later = episode.scenario().true_bars().windows(HORIZON + 1);
    let later = later.map(|days| days[HORIZON].close / days[0].close - 1.0);
    tally.vote_outcomes.push(&play.votes, later);
    path
}

/// The weight before an order for the next open, and after it. The fill is not looked at, since
/// it depends on a price that is yet to come.
fn weights_as_ordered(episode: &Episode, order: Order) -> [f64; 2] {
    let (held, price) = (episode.position(), episode.scenario().bar(episode.current_bar()).close);
    let ordered = match order.side {
        Side::Buy => held.saturating_add(order.quantity),
        Side::Sell => held.checked_sub(order.quantity).unwrap_or(held),
        Side::Hold => held,
    };
    [held, ordered].map(|shares| (shares as f64 * price / episode.value()).min(1.0))
}
