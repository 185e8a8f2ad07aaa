//! What the sessions of one trial came to.

use stocker_auction::{Deviation, Outcome, Strategy};

use super::plan::{PlayedSession, Trial};

pub(super) struct Tally<'a> {
    pub trial: &'a Trial,
    pub sessions: Vec<SessionFigures>,
    /// For each round, over all the sessions.
    pub deviations: Vec<Deviation>,
}

#[derive(Clone)]
pub(super) struct SessionFigures {
    pub orders: u64,
    pub late_orders: u64,
    pub trades: u64,
    pub most_surplus: u64,
    pub efficiency: Option<f64>,
    pub alpha: Option<f64>,
    /// How far its trades lay above their rounds' equilibria, in ticks.
    pub price_error: Option<f64>,
    /// The mean profit of a trader of each strategy, in the order of the mix.
    pub profits: Vec<f64>,
    /// With a control, what the first strategy's places earned in it, on average.
    pub replaced_profit: Option<f64>,
}

impl<'a> Tally<'a> {
    pub fn new(trial: &'a Trial) -> Self {
        Self { trial, sessions: Vec::new(), deviations: Vec::new() }
    }

    pub fn add(&mut self, played: &PlayedSession, outcome: &Outcome, seed: u64) -> &SessionFigures {
        let (tape, counts) = (&played.tape, self.trial.mix.counts());
        let places = self.trial.mix.places(seed);
        let mean_of = |profits: &[u64], strategy: Strategy| {
            let own = places.iter().zip(profits).filter(|(place, _)| **place == strategy);
            let (total, count) = own.fold((0.0, 0.0), |(total, count), (_, profit)| {
                (total + *profit as f64, count + 1.0)
            });
            (count > 0.0).then(|| total / count)
        };
        self.deviations.resize(outcome.deviations.len(), Deviation::default());
        for (pooled, round) in self.deviations.iter_mut().zip(&outcome.deviations) {
            *pooled = pooled.and(*round);
        }
        self.sessions.push_mut(SessionFigures {
            orders: tape.quotes,
            late_orders: tape.late_quotes,
            trades: tape.trades.len() as u64,
            most_surplus: outcome.most_surplus(),
            efficiency: outcome.efficiency(),
            alpha: outcome.deviation().alpha(),
            price_error: outcome.deviation().mean(),
            profits: counts
                .iter()
                .filter_map(|(strategy, _)| mean_of(&outcome.profits, *strategy))
                .collect(),
            replaced_profit: mean_of(&played.control_profits, counts[0].0),
        })
    }
}
