//! One entrant's results, gathered by playing its orders again.

use stocker_council::Abstention;
use stocker_env::{Episode, Transition};
use stocker_schema::{Fill, Order, Side};

use super::specialists::VoteOutcomes;
use super::stats::{DailyReturns, Moments, max_drawdown};
use crate::journal::Play;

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
    /// The first few.
    pub abstained: Vec<Abstention>,
    pub tokens: u64,
    pub vote_outcomes: VoteOutcomes,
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
    /// The value as a multiple of the starting cash: at the start, and after each step.
    pub curve: Vec<f64>,
    /// From each close to the next, so N steps have N − 1 of them.
    pub days: Vec<Day>,
}

#[derive(Clone, Copy)]
pub(super) struct Day {
    pub gain: f64,
    /// The share of the value that is in the stock overnight and after the open, as far as the
    /// close before tells.
    pub weights: [f64; 2],
}

impl Tally {
    /// `share` is the episode's weight in the mean curve.
    pub fn replay(
        &mut self,
        mut episode: Episode,
        play: &Play,
        share: f64,
        mut on_step: impl FnMut(&Transition, &Episode),
    ) -> Path {
        let cash = episode.rules().starting_cash;
        let (mut curve, mut days, mut outcome) = (vec![1.0], Vec::<Day>::new(), Outcome::default());
        let (mut traded, mut costs) = (0.0, 0.0);
        for order in play.orders.iter().copied().map(Order::from) {
            let before = episode.value();
            let planned = (episode.rules().fill == Fill::NextOpen)
                .then(|| weights_as_ordered(&episode, order));
            let Some(step) = episode.advance(order.into()) else { break };
            let after = episode.value();
            if !episode.done() {
                let weights = planned.unwrap_or([1.0 - episode.cash() / step.value_after_fill; 2]);
                days.push(Day { gain: after / before - 1.0, weights });
            } else if let Some(last) = days.last_mut() {
                // The last step takes no time, so what it pays belongs to the day that ends there.
                last.gain = (1.0 + last.gain) * (after / before) - 1.0;
            }
            self.exposure.push(1.0 - episode.cash() / after);
            self.holds.push(f64::from(order.quantity == 0));
            self.rejected += u64::from(step.rejected);
            outcome.reward += step.reward.total();
            (traded, costs) = (traded + step.traded_value, costs + step.costs);
            curve.push(after / cash);
            on_step(&step, &episode);
        }
        days.iter().for_each(|day| self.daily.push(day.gain));
        self.outcomes.push(Outcome {
            gain: episode.value() / cash - 1.0,
            drawdown: max_drawdown(&curve),
            turnover: traded / cash,
            costs: costs / cash,
            score: episode.score().unwrap_or_default(),
            ..outcome
        });
        self.curve_changes.resize(self.curve_changes.len().max(curve.len() - 1), 0.0);
        for (change, pair) in self.curve_changes.iter_mut().zip(curve.windows(2)) {
            *change += share * (pair[1] - pair[0]);
        }
        self.add_council(play, &episode);
        Path { curve, days }
    }

    fn add_council(&mut self, play: &Play, episode: &Episode) {
        self.vote_outcomes.push(&play.votes, episode.scenario().true_bars());
        self.abstentions = self.abstentions.saturating_add(play.abstentions);
        self.moderator_abstentions =
            self.moderator_abstentions.saturating_add(play.moderator_abstentions());
        let room = ABSTENTIONS_NAMED - self.abstained.len();
        self.abstained.extend(play.abstained.iter().take(room).cloned());
        self.tokens = self.tokens.saturating_add(play.tokens);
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
