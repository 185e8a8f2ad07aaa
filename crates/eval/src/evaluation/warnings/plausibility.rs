//! Results that are too good. No test can tell a forecast from a look at the future, but their sizes differ.

use std::sync::Arc;

use stocker_env::{EnvError, StockerEnv, TASK_STEPS};
use stocker_market::sim::Level;
use stocker_rollout::filter_for;
use stocker_schema::ResetOptions;

use crate::evaluation::measure::Measured;
use crate::evaluation::policy::{BUY_AND_HOLD, CASH, Policy};
use crate::evaluation::run::Run;
use crate::stats::Interval;

/// `filter` takes about a fifth of hindsight's gain on the easiest simulated market.
const PLAUSIBLE_SHARE: f64 = 1.0 / 3.0;
const FEWEST_DAYS: usize = 10;
/// A policy may beat `filter` by this much in a task's length, since `filter` is not quite the best.
const PLAUSIBLE_LEAD: f64 = 0.01;
const ADVICE: &str = "Check that it cannot see or remember the future.";

pub(super) fn warnings(run: &Run<'_>, measured: &Measured) -> Vec<String> {
    let policies = run.standing.all_policies();
    let suspects: Vec<_> =
        policies.iter().enumerate().filter(|(_, policy)| policy.could_look_ahead()).collect();
    if suspects.is_empty() {
        return Vec::new();
    }
    let reference = Reference::new(run, measured, &policies);
    let of_policy = |(entrant, policy): (usize, &Policy)| {
        let hindsight = share_of_hindsight(measured, entrant).map(|share| {
            format!("{policy} is implausibly near hindsight: it took {:.0}% of what perfect foresight gains over the better benchmark. {ADVICE}", 100.0 * share)
        });
        let filter = reference.as_ref().and_then(|reference| reference.lead(measured, entrant)).map(|lead| {
            format!("{policy} is implausibly far above filter, which knows how these markets are made, by {:.1} points an episode or more. {ADVICE}", 100.0 * lead)
        });
        hindsight.into_iter().chain(filter)
    };
    suspects.into_iter().flat_map(of_policy).collect()
}

/// `None` if it is plausible.
fn share_of_hindsight(measured: &Measured, entrant: usize) -> Option<f64> {
    let growth = |entrant: usize| {
        measured.tallies[entrant].outcomes.iter().map(|outcome| outcome.gain.ln_1p()).sum::<f64>()
    };
    let benchmark = growth(CASH).max(growth(BUY_AND_HOLD));
    let to_win = measured.episodes.iter().map(|facts| facts.best_growth).sum::<f64>() - benchmark;
    let (share, days) = ((growth(entrant) - benchmark) / to_win, measured.bets.days());
    // By luck, a share varies by about 1.25 / √days.
    let limit = (3.0 / (days as f64).sqrt()).clamp(PLAUSIBLE_SHARE, 0.9);
    (days >= FEWEST_DAYS && to_win > 0.01 && share > limit).then_some(share)
}

/// The best of `filter` and the benchmarks on the simulated episodes, for on `sim_null` that is cash.
struct Reference {
    /// The episodes' places.
    places: Vec<usize>,
    gains: Vec<f64>,
}

impl Reference {
    fn new(run: &Run<'_>, measured: &Measured, policies: &[Policy]) -> Option<Self> {
        let levels = measured
            .episodes
            .iter()
            .enumerate()
            .filter_map(|(at, facts)| Some((at, facts.task.level()?)));
        let places: Vec<_> = levels.clone().map(|(at, _)| at).collect();
        let gains_of = |entrant: usize| {
            places.iter().map(|at| measured.tallies[entrant].outcomes[*at].gain).collect::<Vec<_>>()
        };
        let play = |(at, level): (usize, Level)| {
            gain_of_filter(run, &run.plan.episodes[measured.episodes[at].episode].options, level)
        };
        let filter = match policies.iter().position(|policy| *policy == Policy::Filter) {
            Some(entrant) => gains_of(entrant),
            None => levels.map(play).collect::<Result<_, _>>().ok()?,
        };
        let total = |gains: &Vec<f64>| gains.iter().sum::<f64>();
        let gains = [gains_of(CASH), gains_of(BUY_AND_HOLD), filter]
            .into_iter()
            .max_by(|a, b| total(a).total_cmp(&total(b)))?;
        Some(Self { places, gains })
    }

    /// The low end of the entrant's lead, unless that is plausible.
    fn lead(&self, measured: &Measured, entrant: usize) -> Option<f64> {
        let own: Vec<_> =
            self.places.iter().map(|at| measured.tallies[entrant].outcomes[*at].gain).collect();
        let length = measured.episodes[*self.places.first()?].steps as f64 / TASK_STEPS as f64;
        Interval::paired(&own, &self.gains).ci_low.filter(|low| *low > PLAUSIBLE_LEAD * length)
    }
}

fn gain_of_filter(run: &Run<'_>, options: &ResetOptions, level: Level) -> Result<f64, EnvError> {
    let (mut env, mut filter) = (StockerEnv::new(Arc::clone(run.catalog)), filter_for(level));
    let mut observation =
        env.reset(&ResetOptions { history: None, ..options.clone() })?.observation;
    while !env.episode()?.done() {
        observation = env.step(filter.act(&observation).into())?.observation;
    }
    Ok(env.episode()?.value() / options.starting_cash() - 1.0)
}
