//! Replays a journal, writes its steps, and gathers what the figures are made from.

mod client;
mod facts;
mod portfolio;
mod positions;
mod steps;
mod stock;

use std::collections::BTreeMap;

use stocker_env::{PlannedEpisode, Span, TASK_STEPS};
use stocker_market::{Date, Stock};

pub(super) use self::facts::EpisodeFacts;
use self::facts::Market;
use super::bets::Bets;
use super::periods::periods;
use super::policy::Entrant;
use super::run::Run;
use super::specialists::VoteOutcomes;
use super::tally::{Path, Tally};
use super::walk_forward::Accounts;
use crate::error::EvalError;
use crate::folder::RunFolder;
use crate::journal::PlayedEpisode;
use crate::stats::{DailyReturns, TRADING_DAYS, days_in_a_year};

pub(super) struct Measured {
    pub episodes: Vec<EpisodeFacts>,
    /// The places in `episodes` of each period's.
    pub periods: Vec<Vec<usize>>,
    /// How many of the episodes' days make a year.
    pub days_in_a_year: f64,
    /// One for each entrant.
    pub tallies: Vec<Tally>,
    pub bets: Bets,
    /// In a walk-forward evaluation.
    pub accounts: Option<Accounts>,
    /// In a portfolio, the stocks of the first episode.
    pub first_stocks: Vec<String>,
    /// In a portfolio, on how many days each stock was halted.
    pub halts: BTreeMap<String, usize>,
}

/// An episode that is to be played again.
struct Replay<'a> {
    run: &'a Run<'a>,
    played: &'a PlayedEpisode,
    planned: &'a PlannedEpisode,
    period: usize,
    /// Its weight in a mean over the periods.
    share: f64,
}

/// What came of that, with a path for each entrant.
type Replayed = (EpisodeFacts, Market, Vec<Path>);

pub(super) fn measure(
    run: &Run<'_>,
    folder: &RunFolder,
    is_stopped: &dyn Fn() -> bool,
) -> Result<Measured, EvalError> {
    let names: Vec<_> = run.entrants.iter().map(ToString::to_string).collect();
    folder.try_write_with("steps.parquet", |steps| {
        if !run.plan.is_portfolio() {
            return steps::write(steps, &names, |sink| {
                gather(run, is_stopped, |replay, measured| stock::replay(replay, measured, sink))
            });
        }
        Ok(folder.try_write_with("positions.parquet", |positions| {
            positions::write([steps, positions], &names, |sink| {
                gather(run, is_stopped, |replay, measured| {
                    portfolio::replay(replay, measured, sink)
                })
            })
        }))
    })
}

fn gather(
    run: &Run<'_>,
    is_stopped: &dyn Fn() -> bool,
    mut replay: impl FnMut(&Replay<'_>, &mut Measured) -> Result<Replayed, EvalError>,
) -> Result<Measured, EvalError> {
    let spec = &run.standing;
    let planned: Vec<_> =
        run.played.iter().map(|played| &run.plan.episodes[played.episode]).collect();
    let (periods, year) = survey(run, &planned)?;
    let mut period_of = vec![0; planned.len()];
    for (period, members) in periods.iter().enumerate() {
        members.iter().for_each(|member| period_of[*member] = period);
    }
    let blank = |entrant: &Entrant| Tally {
        daily: DailyReturns::in_years_of(year, 0.0),
        vote_outcomes: VoteOutcomes::of(entrant.seats.clone()),
        ..Tally::default()
    };
    let tallies: Vec<_> = run.entrants.iter().map(blank).collect();
    let mut measured = Measured {
        episodes: Vec::new(),
        periods,
        days_in_a_year: year,
        bets: Bets::new(spec, &run.entrants),
        accounts: spec.walk_forward.then(|| Accounts::new(tallies.len(), !run.plan.is_portfolio())),
        tallies,
        first_stocks: Vec::new(),
        halts: BTreeMap::new(),
    };
    for ((played, planned), period) in run.played.iter().zip(planned).zip(period_of) {
        if is_stopped() {
            return Err(EvalError::refused("interrupted"));
        }
        let share = 1.0 / (measured.periods.len() * measured.periods[period].len()) as f64;
        let (facts, market, paths) =
            replay(&Replay { run, played, planned, period, share }, &mut measured)?;
        for ((tally, path), play) in measured.tallies.iter_mut().zip(&paths).zip(&played.plays) {
            tally.add(path, play, share);
        }
        // The margin is for one period, as the interval is.
        let days_in_a_period =
            if spec.walk_forward { TASK_STEPS } else { market.planned_steps.max(2) - 1 };
        let real_dates = (!facts.task.is_simulated()).then_some(&market.dates[..]);
        measured.bets.add(&paths, real_dates, spec.margin / days_in_a_period as f64);
        if let Some(accounts) = &mut measured.accounts {
            let years = facts.real.iter().map(|real| days_in_a_year(&real.stock));
            accounts.add(
                &market.dates,
                &market.returns,
                years.fold(TRADING_DAYS, f64::max),
                &paths,
            );
        }
        measured.episodes.push(facts);
    }
    Ok(measured)
}

/// The episodes of each period, and how many of all the episodes' days make a year.
fn survey(run: &Run<'_>, planned: &[&PlannedEpisode]) -> Result<(Vec<Vec<usize>>, f64), EvalError> {
    let (mut spans, mut days, mut years) = (Vec::new(), 0.0, 0.0);
    for planned in planned {
        let (span, steps, year) = if planned.is_simulated() {
            (None, planned.asked_steps(), TRADING_DAYS)
        } else {
            let (dates, year) = calendar_of(run, planned)?;
            let Span { first, last } = planned.period.unwrap_or_else(|| span_of(&dates));
            (Some((first, last)), dates.len(), year)
        };
        spans.push(span);
        (days, years) = (days + steps as f64, years + steps as f64 / year);
    }
    Ok((periods(&spans), (days / years).round()))
}

/// The episode's dates, and how many such make a year.
fn calendar_of(
    Run { catalog, .. }: &Run<'_>,
    planned: &PlannedEpisode,
) -> Result<(Vec<Date>, f64), EvalError> {
    if planned.is_portfolio() {
        let opening = catalog.portfolio_episode(&planned.options)?.1;
        return Ok((opening.panel().days().to_vec(), opening.panel().days_in_a_year()));
    }
    let opening = catalog.stock_episode(&planned.options)?.1;
    let dates = opening.scenario().true_bars().iter().map(|bar| bar.date).collect();
    Ok((dates, days_in_a_year(opening.scenario().true_window().0)))
}

fn span_of(dates: &[Date]) -> Span {
    Span { first: dates[0], last: dates[dates.len() - 1] }
}

impl Measured {
    /// Each entrant's return in each period.
    pub fn period_returns(&self) -> Vec<Vec<f64>> {
        if let Some(accounts) = &self.accounts {
            return accounts.period_returns();
        }
        self.tallies.iter().map(|tally| self.period_means(|at| tally.outcomes[at].gain)).collect()
    }

    /// For each period, the mean `of` its episodes, which are given by their places.
    pub fn period_means(&self, of: impl Fn(usize) -> f64) -> Vec<f64> {
        let mean = |members: &Vec<usize>| {
            members.iter().map(|at| of(*at)).sum::<f64>() / members.len() as f64
        };
        self.periods.iter().map(mean).collect()
    }

    /// Each stock of each real episode.
    pub fn real(&self) -> impl Iterator<Item = (&EpisodeFacts, &Stock)> + Clone {
        self.episodes
            .iter()
            .flat_map(|facts| facts.real.iter().map(move |real| (facts, &*real.stock)))
    }
}
