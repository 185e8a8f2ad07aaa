//! Replays a journal, and gathers what the figures are made from.

use std::ops::Range;
use std::sync::Arc;

use stocker_env::{Episode, PlannedEpisode, Rules, Span, TASK_STEPS, Task};
use stocker_market::Stock;
use stocker_schema::Regime;

use super::bets::Bets;
use super::error::EvalError;
use super::periods::periods;
use super::run::Run;
use super::stats::{DailyReturns, TRADING_DAYS, days_in_a_year};
use super::steps::StepSink;
use super::tally::Tally;
use super::walk_forward::Accounts;

pub(super) struct Measured {
    pub episodes: Vec<EpisodeFacts>,
    /// The places in `episodes` of each period's.
    pub periods: Vec<Vec<usize>>,
    /// One for each entrant.
    pub tallies: Vec<Tally>,
    pub bets: Bets,
    /// In a walk-forward evaluation.
    pub accounts: Option<Accounts>,
}

/// What is true of an episode whoever plays it. Nothing here is masked.
pub(super) struct EpisodeFacts {
    /// Its index in the plan.
    pub episode: usize,
    pub task: Task,
    pub seed: u64,
    pub period: usize,
    pub ticker: String,
    /// `None` for a simulated market.
    pub real_stock: Option<Arc<Stock>>,
    /// The indices of its bars among the stock's.
    pub bars: Range<usize>,
    pub span: Span,
    pub regime: Regime,
    pub rules: Rules,
    /// The share of the starting cash that whole shares can take up, at the first close.
    pub investable: f64,
    /// Stocker 0.1's benchmark: whole shares, bought at the first close without a fee.
    pub held_value: f64,
    /// The logarithm of the most growth that hindsight could reach.
    pub best_growth: f64,
}

pub(super) fn measure(
    run: &Run<'_>,
    steps: &mut StepSink,
    is_stopped: &dyn Fn() -> bool,
) -> Result<Measured, EvalError> {
    let spec = &run.standing;
    let planned: Vec<_> =
        run.played.iter().map(|played| &run.plan.episodes[played.episode]).collect();
    let (periods, year) = survey(run, &planned)?;
    let mut period_of = vec![0; planned.len()];
    for (period, members) in periods.iter().enumerate() {
        members.iter().for_each(|member| period_of[*member] = period);
    }
    let blank = |_| Tally { daily: DailyReturns::in_years_of(year, 0.0), ..Tally::default() };
    let mut tallies: Vec<_> = spec.entrants().iter().map(blank).collect();
    let (mut episodes, mut bets) = (Vec::new(), Bets::new(spec));
    let mut accounts = spec.walk_forward.then(|| Accounts::new(tallies.len()));
    for ((played, planned), period) in run.played.iter().zip(planned).zip(period_of) {
        if is_stopped() {
            return Err(EvalError::refused("interrupted"));
        }
        let (task, opening) = run.catalog.stock_episode(&planned.options)?;
        let facts =
            EpisodeFacts::new(played.episode, task, planned.options.seed(), period, &opening);
        let (scenario, share) =
            (opening.scenario(), 1.0 / (periods.len() * periods[period].len()) as f64);
        steps.begin_episode(played.episode, task, facts.seed, scenario);
        let paths =
            tallies.iter_mut().zip(&played.plays).enumerate().map(|(entrant, (tally, play))| {
                tally.replay(opening.clone(), play, share, |step, after| {
                    steps.push(entrant, play, step, after)
                })
            });
        let paths: Vec<_> = paths.collect();
        // The margin is for one period, as the interval is.
        let days_in_a_period =
            if spec.walk_forward { TASK_STEPS } else { scenario.planned_steps().max(2) - 1 };
        let real_bars = facts.real_stock.as_ref().map(|_| scenario.true_bars());
        bets.add(&paths, real_bars, spec.margin / days_in_a_period as f64);
        if let Some(accounts) = &mut accounts {
            accounts.add(scenario, &paths);
        }
        episodes.push(facts);
    }
    Ok(Measured { episodes, periods, tallies, bets, accounts })
}

/// The episodes of each period, and how many of all the episodes' days make a year.
fn survey(run: &Run<'_>, planned: &[&PlannedEpisode]) -> Result<(Vec<Vec<usize>>, f64), EvalError> {
    let (mut spans, mut days, mut years) = (Vec::new(), 0.0, 0.0);
    for planned in planned {
        let (span, steps, year) = if planned.is_simulated() {
            (None, planned.options.steps() as usize, TRADING_DAYS)
        } else {
            let opening = run.catalog.stock_episode(&planned.options)?.1;
            let Span { first, last } = planned.period.unwrap_or_else(|| span_of(&opening));
            (
                Some((first, last)),
                opening.scenario().steps(),
                days_in_a_year(opening.scenario().true_window().0),
            )
        };
        spans.push(span);
        (days, years) = (days + steps as f64, years + steps as f64 / year);
    }
    Ok((periods(&spans), (days / years).round()))
}

fn span_of(episode: &Episode) -> Span {
    let bars = episode.scenario().true_bars();
    Span { first: bars[0].date, last: bars[bars.len() - 1].date }
}

impl EpisodeFacts {
    fn new(episode: usize, task: Task, seed: u64, period: usize, opening: &Episode) -> Self {
        let (scenario, rules) = (opening.scenario(), opening.rules());
        let ((stock, first_bar), cash) = (scenario.true_window(), rules.starting_cash);
        let (first, last) = (scenario.bar(0).close, scenario.bar(scenario.steps() - 1).close);
        Self {
            episode,
            task,
            seed,
            period,
            ticker: stock.ticker.clone(),
            real_stock: (!task.is_simulated()).then(|| Arc::clone(stock)),
            bars: first_bar..first_bar + scenario.steps(),
            span: span_of(opening),
            regime: scenario.regime(),
            rules,
            investable: if opening.max_buy() == 0 {
                0.0
            } else {
                (cash / first).floor() * first / cash
            },
            held_value: cash + (cash / first).floor() * (last - first),
            best_growth: opening.bounds().best,
        }
    }
}

impl Measured {
    /// Each entrant's return in each period.
    pub fn period_returns(&self) -> Vec<Vec<f64>> {
        if let Some(accounts) = &self.accounts {
            return accounts.period_returns();
        }
        let means = |tally: &Tally| {
            let mean = |members: &Vec<usize>| {
                members.iter().map(|at| tally.outcomes[*at].gain).sum::<f64>()
                    / members.len() as f64
            };
            self.periods.iter().map(mean).collect()
        };
        self.tallies.iter().map(means).collect()
    }

    /// The real episodes, each with its stock.
    pub fn real(&self) -> impl Iterator<Item = (&EpisodeFacts, &Stock)> + Clone {
        self.episodes.iter().filter_map(|facts| Some((facts, facts.real_stock.as_deref()?)))
    }
}
