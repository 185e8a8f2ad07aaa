//! An experiment's figures, as `summary.json` holds them. A profit is one trader's, in ticks a session.

use serde::Serialize;
use stocker_auction::{Mix, Strategy};

use super::description::{describe, warnings};
use super::plan::{FORMAT_VERSION, Plan};
use super::tally::{SessionFigures, Tally};
use crate::stats::{Interval, holm, mean, signed_rank_test};

/// Its own figures are over all the mixes together. Those share their seeds, so only each mix has intervals.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Summary {
    pub format_version: u64,
    /// The traders and the terms, in words.
    pub played: String,
    pub simulated: bool,
    #[serde(flatten)]
    pub totals: Totals,
    /// The means of the sessions' own.
    pub efficiency: Option<f64>,
    pub alpha: Option<f64>,
    pub traders: Vec<Trader<Option<f64>>>,
    pub mixes: Vec<MixFigures>,
    pub warnings: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Totals {
    pub sessions: usize,
    /// The quotes that reached the book, and those that came too late for their customer's order.
    pub orders: u64,
    pub late_orders: u64,
    pub trades: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Trader<P> {
    pub name: Strategy,
    pub profit: P,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct MixFigures {
    pub mix: Mix,
    #[serde(flatten)]
    pub totals: Totals,
    pub efficiency: Interval,
    pub alpha: Interval,
    /// Over all the sessions' trades in each round.
    pub alpha_by_round: Vec<Option<f64>>,
    /// How far trades lay above the equilibrium, in ticks.
    pub price_error: Interval,
    pub traders: Vec<Trader<Interval>>,
    pub pairs: Vec<Pair>,
}

/// One strategy's profit less another's, session by session.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Pair {
    pub name: Strategy,
    pub versus: Strategy,
    /// The second had the first's own places, in a session without the first. Otherwise they met.
    pub same_places: bool,
    #[serde(flatten)]
    pub difference: Interval,
    /// After Holm's correction for all the experiment's pairs.
    pub corrected_p_value: Option<f64>,
    pub wilcoxon_p_value: Option<f64>,
}

impl Summary {
    pub(super) fn new(plan: &Plan, tallies: &[Tally<'_>]) -> Self {
        let mut mixes: Vec<_> = tallies.iter().map(MixFigures::of).collect();
        let pairs: Vec<_> = mixes.iter_mut().flat_map(|mix| &mut mix.pairs).collect();
        let corrected = holm(&pairs.iter().map(|pair| pair.difference.p_value).collect::<Vec<_>>());
        pairs
            .into_iter()
            .zip(corrected)
            .for_each(|(pair, p_value)| pair.corrected_p_value = p_value);
        let sessions = || tallies.iter().flat_map(|tally| &tally.sessions);
        let mut traders: Vec<Trader<_>> = Vec::new();
        for &Trader { name, .. } in mixes.iter().flat_map(|mix| &mix.traders) {
            if traders.iter().all(|trader| trader.name != name) {
                traders.push(Trader {
                    name,
                    profit: mean(tallies.iter().flat_map(|tally| profits(tally, name))),
                });
            }
        }
        Self {
            format_version: FORMAT_VERSION,
            played: describe(plan),
            simulated: true,
            totals: Totals::of(sessions()),
            efficiency: mean(sessions().filter_map(|session| session.efficiency)),
            alpha: mean(sessions().filter_map(|session| session.alpha)),
            traders,
            mixes,
            warnings: warnings(plan, sessions()),
        }
    }
}

impl Totals {
    fn of<'a>(sessions: impl Iterator<Item = &'a SessionFigures> + Clone) -> Self {
        let sum =
            |of: fn(&SessionFigures) -> u64| sessions.clone().map(of).fold(0, u64::saturating_add);
        Self {
            sessions: sessions.clone().count(),
            orders: sum(|session| session.orders),
            late_orders: sum(|session| session.late_orders),
            trades: sum(|session| session.trades),
        }
    }
}

impl MixFigures {
    fn of(tally: &Tally<'_>) -> Self {
        let Tally { trial, sessions, deviations } = tally;
        let names: Vec<_> = trial.mix.counts().iter().map(|(name, _)| *name).collect();
        let figure =
            |of: fn(&SessionFigures) -> Option<f64>| untested(sessions.iter().filter_map(of));
        let met = (0..names.len())
            .flat_map(|first| (first + 1..names.len()).map(move |second| [first, second]));
        let met = met
            .map(|pair| Pair::of(tally, pair.map(|at| names[at]), profits(tally, names[pair[1]])));
        let replaced = trial.control.map(|rival| {
            let theirs = sessions.iter().filter_map(|session| session.replaced_profit);
            Pair { same_places: true, ..Pair::of(tally, [names[0], rival], theirs) }
        });
        Self {
            mix: trial.mix.clone(),
            totals: Totals::of(sessions.iter()),
            efficiency: figure(|session| session.efficiency),
            alpha: figure(|session| session.alpha),
            alpha_by_round: deviations.iter().map(|round| round.alpha()).collect(),
            price_error: figure(|session| session.price_error),
            traders: names
                .iter()
                .map(|&name| Trader { name, profit: untested(profits(tally, name)) })
                .collect(),
            pairs: met.chain(replaced).collect(),
        }
    }
}

impl Pair {
    fn of(
        tally: &Tally<'_>,
        [name, versus]: [Strategy; 2],
        theirs: impl Iterator<Item = f64>,
    ) -> Self {
        let leads: Vec<_> =
            profits(tally, name).zip(theirs).map(|(own, theirs)| own - theirs).collect();
        Self {
            name,
            versus,
            same_places: false,
            difference: Interval::of(leads.iter().copied()),
            corrected_p_value: None,
            wilcoxon_p_value: signed_rank_test(leads),
        }
    }
}

/// In each session. There are none if it is not in the mix.
fn profits(tally: &Tally<'_>, strategy: Strategy) -> impl Iterator<Item = f64> {
    let place = tally.trial.mix.counts().iter().position(|(other, _)| *other == strategy);
    tally.sessions.iter().filter_map(move |session| Some(session.profits[place?]))
}

/// Nobody asks whether these are 0.
fn untested(values: impl Iterator<Item = f64>) -> Interval {
    Interval { p_value: None, ..Interval::of(values) }
}
