//! One entrant's results, gathered by playing its orders again.

use stocker_council::Abstention;

use super::holdings::Holdings;
use super::service::Service;
use super::specialists::VoteOutcomes;
use crate::journal::Play;
use crate::stats::{DailyReturns, Moments, max_drawdown};

const ABSTENTIONS_NAMED: usize = 5;

#[derive(Default)]
pub(super) struct Tally {
    /// For each episode.
    pub outcomes: Vec<Outcome>,
    pub daily: DailyReturns,
    /// The change at each step in the mean value, as a share of the starting cash. Each period
    /// weighs the same in it, and an episode that has ended keeps its last value.
    pub curve_changes: Vec<f64>,
    pub exposure: Moments,
    pub holds: Moments,
    pub rejected: u64,
    pub abstentions: u64,
    pub moderator_abstentions: u64,
    /// How many times a council's specialists were asked about a stock.
    pub ballots: u64,
    /// How many orders were put to a risk officer.
    pub reviews: u64,
    /// The first few.
    pub abstained: Vec<Abstention>,
    pub tokens: u64,
    pub tokens_used: u64,
    pub vote_outcomes: VoteOutcomes,
    /// In a portfolio.
    pub holdings: Option<Holdings>,
    /// For each episode, if there is a client.
    pub services: Vec<Service>,
}

/// How one episode went. Turnover and costs are shares of the starting cash.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Outcome {
    pub gain: f64,
    pub reward: f64,
    pub drawdown: f64,
    pub turnover: f64,
    pub costs: f64,
    pub score: f64,
}

/// One account through one episode.
pub(super) struct Path {
    cash: f64,
    /// The value as a multiple of the starting cash: at the start, and after each step.
    pub curve: Vec<f64>,
    /// From each close to the next, so N steps have N − 1 of them.
    pub days: Vec<Day>,
    /// Day after day, each stock's share of the value overnight and after the open, as far as the
    /// close before tells.
    pub weights: Vec<[f64; 2]>,
    /// Its turnover and costs are in cash until the episode is added to a tally.
    pub outcome: Outcome,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Day {
    pub gain: f64,
    /// The part of the gain that is only the floor of a ruined account.
    pub forgiven: f64,
}

impl Day {
    /// A loss that is capped would be an edge for any gambler, so tests count all of it.
    pub fn true_gain(self) -> f64 {
        self.gain - self.forgiven
    }
}

/// What a path needs of a step, in cash.
pub(super) struct Step {
    pub before: f64,
    pub after: f64,
    pub forgiven: f64,
    pub traded: f64,
    pub costs: f64,
    pub reward: f64,
    pub is_last: bool,
}

impl Path {
    pub fn new(cash: f64) -> Self {
        Self {
            cash,
            curve: vec![1.0],
            days: Vec::new(),
            weights: Vec::new(),
            outcome: Outcome::default(),
        }
    }

    pub fn push(&mut self, step: Step, weights: impl IntoIterator<Item = [f64; 2]>) {
        let Step { before, after, forgiven, .. } = step;
        if !step.is_last {
            self.days.push(Day { gain: after / before - 1.0, forgiven: forgiven / before });
            self.weights.extend(weights);
        } else if let Some(last) = self.days.last_mut() {
            // The last step takes no time, so what it pays belongs to the day that ends there.
            last.forgiven = (1.0 + last.gain) * forgiven / before;
            last.gain = (1.0 + last.gain) * (after / before) - 1.0;
        }
        self.curve.push(after / self.cash);
        self.outcome.reward += step.reward;
        self.outcome.turnover += step.traded;
        self.outcome.costs += step.costs;
    }

    /// A ruined account sits in cash for the rest of its episode's `steps`.
    pub fn idle_until(&mut self, steps: usize, stocks: usize) {
        self.curve.resize(steps + 1, self.curve[self.curve.len() - 1]);
        self.days.resize(steps - 1, Day::default());
        self.weights.resize((steps - 1) * stocks, [0.0; 2]);
    }

    /// How far apart its weights and those of `other` are on `day`, at the most.
    pub fn gap(&self, other: &Self, day: usize) -> f64 {
        let stocks = self.weights.len() / self.days.len();
        let [own, others] = [self, other].map(|path| &path.weights[day * stocks..][..stocks]);
        let distance = |part: usize| {
            own.iter().zip(others).map(|(own, other)| (own[part] - other[part]).abs()).sum::<f64>()
        };
        distance(0).max(distance(1))
    }
}

impl Tally {
    /// `share` is the episode's weight in the mean curve.
    pub fn add(&mut self, Path { cash, curve, days, outcome, .. }: &Path, play: &Play, share: f64) {
        days.iter().for_each(|day| self.daily.push(day.gain));
        self.outcomes.push(Outcome {
            gain: curve[curve.len() - 1] - 1.0,
            drawdown: max_drawdown(curve),
            turnover: outcome.turnover / cash,
            costs: outcome.costs / cash,
            ..*outcome
        });
        self.curve_changes.resize(self.curve_changes.len().max(curve.len() - 1), 0.0);
        for (change, pair) in self.curve_changes.iter_mut().zip(curve.windows(2)) {
            *change += share * (pair[1] - pair[0]);
        }
        self.add_council(play);
    }

    fn add_council(&mut self, play: &Play) {
        self.abstentions = self.abstentions.saturating_add(play.abstentions);
        self.moderator_abstentions =
            self.moderator_abstentions.saturating_add(play.moderator_abstentions());
        self.reviews = self.reviews.saturating_add(play.reviews);
        let room = ABSTENTIONS_NAMED - self.abstained.len();
        self.abstained.extend(play.abstained.iter().take(room).cloned());
        self.tokens = self.tokens.saturating_add(play.tokens);
        self.tokens_used = self.tokens_used.saturating_add(play.tokens_used);
    }

    /// The mean value as a multiple of the starting cash: at the start, and after each step.
    pub fn curve(&self) -> Vec<f64> {
        let add = |value: &mut f64, change: &f64| {
            *value += change;
            Some(*value)
        };
        [1.0].into_iter().chain(self.curve_changes.iter().scan(1.0, add)).collect()
    }
}
