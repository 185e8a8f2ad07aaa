//! Plays an episode of the portfolio game again.

use std::collections::BTreeMap;

use stocker_env::portfolio::{Cell, Episode, Obstacle, Panel, Trade};
use stocker_env::regime_of;
use stocker_schema::portfolio::Listing;
use stocker_schema::text::counted;

use super::client::serve;
use super::facts::{EpisodeFacts, Market, RealStock};
use super::positions::PositionSink;
use super::{Measured, Replay, Replayed, span_of};
use crate::error::EvalError;
use crate::evaluation::holdings::{Exposed, Holdings, Stranded};
use crate::evaluation::policy::{BUY_AND_HOLD, CASH};
use crate::evaluation::specialists::HORIZON;
use crate::evaluation::tally::{Path, Step, Tally};
use crate::journal::{Play, StoredMove};

/// Of an equal weight. To keep a halted stock's weight as the others move asks for less, and is no order.
const LEAST_ORDER: f64 = 0.1;

pub(super) fn replay(
    replay: &Replay<'_>,
    measured: &mut Measured,
    sink: &mut PositionSink<'_>,
) -> Result<Replayed, EvalError> {
    let Replay { run, played, planned, period, share } = *replay;
    let (task, opening) = run.catalog.portfolio_episode(&planned.options)?;
    let (panel, terms, seed) = (opening.panel(), *opening.terms(), planned.options.seed());
    let is_first = measured.episodes.is_empty();
    // Each seed has other stocks, which have only their places in common.
    let name = |(place, stock): (usize, &stocker_env::Scenario)| match task.is_simulated() {
        true => format!("stock {place:0width$}", width = panel.stocks().len().to_string().len()),
        false => stock.true_window().0.ticker.clone(),
    };
    let names: Vec<_> = (1..).zip(panel.stocks()).map(name).collect();
    sink.begin_episode(played.episode, task, seed, panel);
    let mut paths = Vec::new();
    for (entrant, (tally, play)) in measured.tallies.iter_mut().zip(&played.plays).enumerate() {
        let mut episode = if [CASH, BUY_AND_HOLD].contains(&entrant) {
            opening.restarted_as_benchmark()
        } else {
            opening.clone()
        };
        let mut holdings = tally.holdings.take().unwrap_or_default();
        paths.push(follow(&mut episode, play, tally, |after| {
            sink.push(entrant, &run.entrants[entrant].seats, play, after);
            note_step(&mut holdings, after, is_first);
        })?);
        for (name, gain) in names.iter().zip(episode.contributions()) {
            *holdings.contributions.entry(name.clone()).or_default() +=
                share * gain / terms.starting_cash;
        }
        holdings.stranded.extend(stranded(&episode));
        tally.holdings = Some(holdings);
        tally.services.extend(serve(&opening, play, is_first)?);
    }
    regress(measured, &paths, period);
    // A simulated market's halts are meant.
    if !task.is_simulated() {
        count_halts(&mut measured.halts, panel, &names);
    }
    if is_first {
        measured.first_stocks = names;
    }
    let (steps, stocks) = (panel.days().len(), panel.stocks().len());
    let market = Market { dates: panel.days().to_vec(), returns: Vec::new(), planned_steps: steps };
    let trading = panel.on(0).iter().filter(|cell| cell.is_trading());
    let each = terms.starting_cash / trading.clone().count().max(1) as f64;
    let shares = |cell: &Cell| {
        if terms.fractional { each / cell.close } else { (each / cell.close).floor() }
    };
    let facts = EpisodeFacts {
        episode: played.episode,
        task,
        seed,
        period,
        ticker: counted(stocks, "stock"),
        real: panel.stocks().iter().filter(|_| !task.is_simulated()).map(RealStock::of).collect(),
        steps,
        earlier_bars: panel.stocks().iter().map(|stock| stock.true_window().1).min().unwrap_or(0),
        span: span_of(&market.dates),
        regime: regime_of(&paths[BUY_AND_HOLD].curve[..steps]),
        terms,
        investable: trading.map(|cell| shares(cell) * cell.close).sum::<f64>()
            / terms.starting_cash,
        held_value: terms.starting_cash * paths[BUY_AND_HOLD].curve[steps],
        best_growth: (1..steps).map(|day| foreseen_gain(&opening, day).ln_1p()).sum(),
    };
    Ok((facts, market, paths))
}

/// Each stock's, between the closes of two days.
fn returns(panel: &Panel, from: usize, to: usize) -> impl Iterator<Item = f64> {
    panel.on(from).iter().zip(panel.on(to)).map(|(before, after)| after.close / before.close - 1.0)
}

/// The positions at the episode's end whose next price is a reopening's or a settlement's.
fn stranded(episode: &Episode) -> impl Iterator<Item = Stranded> {
    let (panel, day) = (episode.panel(), episode.day());
    let stocks = panel.stocks().iter().zip(panel.on(day)).zip(episode.weights());
    stocks.filter(|(_, weight)| *weight != 0.0).filter_map(move |((scenario, cell), weight)| {
        let (stock, first) = scenario.true_window();
        let [last, later @ ..] = stock.bars().get(first + cell.bar as usize..)? else {
            return None;
        };
        let next_price = match later.first() {
            Some(next) => (cell.listing == Listing::Halted).then_some(next.close),
            None => stock.delisting_price,
        };
        let (ticker, date) = (stock.ticker.clone(), panel.days()[day]);
        Some(Stranded { ticker, date, weight, change: next_price? / last.close - 1.0 })
    })
}

/// A day on which only coins trade halts no stock.
fn count_halts(halts: &mut BTreeMap<String, usize>, panel: &Panel, names: &[String]) {
    for day in 0..panel.days().len() {
        let is_open = !panel.is_closed_on(day);
        for ((cell, stock), name) in panel.on(day).iter().zip(panel.stocks()).zip(names) {
            if cell.listing == Listing::Halted
                && (is_open || stock.true_window().0.trades_all_week())
            {
                *halts.entry(name.clone()).or_default() += 1;
            }
        }
    }
}

/// Of one who knows which way each stock will go on `day`, and bets equally on all that it can.
fn foreseen_gain(episode: &Episode, day: usize) -> f64 {
    let terms = episode.terms();
    let gains =
        returns(episode.panel(), day - 1, day).filter(|change| terms.shorts || *change > 0.0);
    let (sum, count) =
        gains.fold((0.0, 0.0_f64), |(sum, count), change| (sum + change.abs(), count + 1.0));
    terms.max_leverage * sum / count.max(1.0)
}

fn follow(
    episode: &mut Episode,
    play: &Play,
    tally: &mut Tally,
    mut on_step: impl FnMut(&Episode),
) -> Result<Path, EvalError> {
    let mut path = Path::new(episode.terms().starting_cash);
    let (steps, stocks) = (episode.panel().days().len(), episode.positions().len());
    for action in play.orders.iter().filter_map(StoredMove::portfolio_action) {
        let checked = episode.check(action).map_err(EvalError::refused)?;
        let (day, held): (_, Vec<_>) = (episode.day(), episode.weights().collect());
        let (ordered, before) =
            (episode.weights_for_the_open(checked.request()), episode.adjusted_value());
        episode.advance_in(action.mode, checked.request());
        let (step, cells) = (episode.latest(), episode.panel().on(day));
        let weights: Vec<_> = match ordered {
            Some(ordered) => held.into_iter().zip(ordered).map(<[_; 2]>::from).collect(),
            None => {
                episode.weights_as_filled(&held).into_iter().map(|weight| [weight; 2]).collect()
            }
        };
        // Amounts are as they would have been, had nothing been withdrawn.
        let traded: f64 = step.all_trades().map(|trade| trade.filled.abs() * trade.price()).sum();
        let [after, forgiven, traded, costs] =
            [step.after, step.gains.ruin, traded, step.gains.costs()]
                .map(|cash| cash * (before / step.before));
        path.push(
            Step {
                before,
                after,
                forgiven,
                traded,
                costs,
                reward: step.reward(),
                is_last: day + 1 == steps,
            },
            weights,
        );
        tally.exposure.push(episode.leverage());
        tally.holds.push(f64::from(step.trades.is_empty()));
        tally.rejected += step.trades.iter().filter(|trade| trade.filled == 0.0).count() as u64;
        tally.ballots += cells.iter().filter(|cell| cell.is_trading()).count() as u64;
        on_step(episode);
    }
    path.outcome.score = episode.score().unwrap_or_default();
    path.idle_until(steps, stocks);
    let later = (HORIZON..steps).flat_map(|day| returns(episode.panel(), day - HORIZON, day));
    tally.vote_outcomes.push(&play.votes, later);
    Ok(path)
}

fn note_step(holdings: &mut Holdings, after: &Episode, keeps_weights: bool) {
    let step = after.latest();
    holdings.net_exposure.push(1.0 - after.cash() / after.value());
    holdings.margin_calls += u64::from(step.margin_call.is_some());
    let is_halted = |trade: &&Trade| trade.obstacle == Some(Obstacle::Halted);
    let least = LEAST_ORDER * step.before / after.positions().len() as f64;
    let is_meant = |trade: &&Trade| trade.asked.abs() * trade.price() > least;
    holdings.refused_by_halts += step.trades.iter().filter(is_halted).filter(is_meant).count();
    holdings.ruined += u64::from(after.is_ruined());
    holdings.forgiven += step.gains.ruin / after.terms().starting_cash;
    holdings.has_borrowed |=
        after.leverage() > 1.01 || after.positions().iter().any(|shares| *shares < 0.0);
    holdings.first_weights.extend(after.weights().filter(|_| keeps_weights));
}

/// The periods are the samples of alpha. With only one, its days are.
fn regress(measured: &mut Measured, paths: &[Path], period: usize) {
    let has_periods = measured.periods.len() > 1;
    for (tally, path) in measured.tallies.iter_mut().zip(paths) {
        let holdings = tally.holdings.get_or_insert_default();
        for (day, own) in path.days.iter().enumerate() {
            let [cash, market] = [CASH, BUY_AND_HOLD].map(|entrant| paths[entrant].days[day].gain);
            let (own, market, gap) =
                (own.true_gain() - cash, market - cash, path.gap(&paths[BUY_AND_HOLD], day));
            holdings.on_market.push(market, own, if has_periods { period } else { day });
            holdings.days.push(Exposed { own: own as f32, market: market as f32, gap: gap as f32 });
        }
    }
}
