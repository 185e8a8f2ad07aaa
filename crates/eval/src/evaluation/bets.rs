//! The betting test, for each comparison that a summary makes.

use std::collections::{BTreeMap, BTreeSet};

use stocker_market::Date;

use super::manifest::Spec;
use super::policy::Entrant;
use super::tally::Path;
use crate::stats::{Evidence, Outcome, Round};

/// A bet that one entrant beats another. At a gate, the first is given the margin too.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Bet {
    pub on: usize,
    pub against: usize,
    pub at_gate: bool,
}

pub(super) struct Bets {
    bets: Vec<Bet>,
    /// For each bet, over the simulated days, which follow one another.
    simulated: Vec<Evidence>,
    simulated_days: usize,
    /// Real returns between the same two closes are one bet, or the same move would count many times.
    real: BTreeMap<[Date; 2], SharedDay>,
}

#[derive(Default)]
struct SharedDay {
    episodes: f64,
    /// For each bet, the sums of the differences and of the gaps.
    sums: Vec<Outcome>,
}

impl Bets {
    pub fn new(spec: &Spec, entrants: &[Entrant]) -> Self {
        let policies = spec.all_policies();
        let place = |policy| policies.iter().position(|other| other == policy);
        let bet = |on, against| Bet { on, against, at_gate: false };
        // Each policy meets both benchmarks, and each one before it.
        let pairs =
            (0..policies.len()).flat_map(|on| (0..on.max(2)).map(move |against| bet(on, against)));
        let ablations = entrants.iter().enumerate().skip(policies.len());
        let ablations =
            ablations.filter_map(|(on, entrant)| Some(bet(on, place(&entrant.policy)?)));
        let incumbent = spec.baseline.as_ref().and_then(place);
        let gate = (0..policies.len())
            .filter_map(|on| Some(Bet { on, against: incumbent?, at_gate: true }));
        let bets: Vec<_> = pairs.chain(ablations).chain(gate).collect();
        Self {
            simulated: vec![Evidence::default(); bets.len()],
            bets,
            simulated_days: 0,
            real: BTreeMap::new(),
        }
    }

    /// `paths` has one for each entrant. `real_dates` are the episode's, unless it is simulated.
    pub fn add(&mut self, paths: &[Path], real_dates: Option<&[Date]>, daily_margin: f64) {
        let outcome = |bet: &Bet, day: usize| {
            let [first, second] = [bet.on, bet.against].map(|entrant| &paths[entrant]);
            let difference = first.days[day].true_gain() - second.days[day].true_gain();
            Outcome {
                difference: difference + if bet.at_gate { daily_margin } else { 0.0 },
                gap: first.gap(second, day),
            }
        };
        let days = 0..paths[0].days.len();
        let Some(dates) = real_dates else {
            self.simulated_days += days.len();
            for (bet, evidence) in self.bets.iter().zip(&mut self.simulated) {
                days.clone().for_each(|day| evidence.push(outcome(bet, day)));
            }
            return;
        };
        for day in days {
            let shared = self.real.entry([dates[day], dates[day + 1]]).or_default();
            shared.episodes += 1.0;
            shared.sums.resize(self.bets.len(), Outcome::default());
            for (bet, sums) in self.bets.iter().zip(&mut shared.sums) {
                let Outcome { difference, gap } = outcome(bet, day);
                sums.difference += difference;
                sums.gap += gap;
            }
        }
    }

    pub fn evidence(&self, bet: Bet) -> Option<f64> {
        let index = self.bets.iter().position(|other| *other == bet)?;
        let mut evidence = self.simulated[index];
        let rounds = self.real.iter().map(|(&[from, until], &SharedDay { episodes, ref sums })| {
            let Outcome { difference, gap } = sums[index];
            let outcome = Outcome { difference: difference / episodes, gap: gap / episodes };
            Round { from, until, episodes, outcome }
        });
        evidence.push_rounds(&rounds.collect::<Vec<_>>());
        Some(evidence.value())
    }

    /// How many days were bet on.
    pub fn days(&self) -> usize {
        let real_days: BTreeSet<_> = self.real.keys().map(|[_, until]| until).collect();
        self.simulated_days + real_days.len()
    }
}
