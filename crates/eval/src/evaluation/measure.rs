//! Replays a journal, and gathers what the figures are made from.

use std::collections::BTreeMap;

use stocker_council::Abstention;
use stocker_env::{Catalog, Episode, PlannedEpisode, Task};
use stocker_market::Date;
use stocker_schema::{Order, Origin, Regime};

use super::error::EvalError;
use super::manifest::Spec;
use super::specialists::VoteOutcomes;
use super::stats::{DailyReturns, Moments, max_drawdown};
use super::steps::StepSink;
use super::walk_forward::Accounts;
use crate::journal::{Play, PlayedEpisode};

/// A chain of overlapping windows is cut into periods of about this many windows' length, so that
/// neighbouring periods share few days.
const WINDOWS_IN_A_PERIOD: i32 = 4;
const ABSTENTIONS_NAMED: usize = 5;

pub(super) struct Measured {
    pub episodes: Vec<EpisodeFacts>,
    /// One for each entrant.
    pub tallies: Vec<Tally>,
    /// In a walk-forward evaluation.
    pub accounts: Option<Accounts>,
}

pub(super) struct EpisodeFacts {
    pub task: Task,
    pub regime: Regime,
    pub starting_cash: f64,
    /// Stocker 0.1's benchmark: whole shares, bought at the first close without a fee.
    pub held_value: f64,
    /// The true first and last day; `None` for a simulated market.
    pub span: Option<(Date, Date)>,
}

/// One entrant's results.
#[derive(Default)]
pub(super) struct Tally {
    /// For each episode.
    pub returns: Vec<f64>,
    pub total_rewards: Vec<f64>,
    pub daily: DailyReturns,
    /// The value as a multiple of the starting cash, after each number of steps.
    pub curve: Vec<Moments>,
    pub drawdown: Moments,
    pub worst_drawdown: f64,
    pub turnover: Moments,
    pub costs: Moments,
    pub score: Moments,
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

pub(super) fn measure(
    catalog: &Catalog,
    spec: &Spec,
    plan: &[PlannedEpisode],
    played: &[PlayedEpisode],
    steps: &mut StepSink,
) -> Result<Measured, EvalError> {
    let mut tallies: Vec<_> = spec.entrants().iter().map(|_| Tally::default()).collect();
    let (mut episodes, mut accounts) =
        (Vec::new(), spec.walk_forward.then(|| Accounts::new(tallies.len())));
    for PlayedEpisode { episode, plays, .. } in played {
        let damaged = || {
            EvalError::Refused(format!("the journal's episode {episode} does not fit the manifest"))
        };
        let options = &plan.get(*episode).ok_or_else(damaged)?.options;
        let (task, opening) = catalog.stock_episode(options)?;
        let (scenario, starting_cash) = (opening.scenario(), opening.rules().starting_cash);
        if plays.len() != tallies.len()
            || plays.iter().any(|play| play.orders.len() != scenario.steps())
        {
            return Err(damaged());
        }
        steps.begin_episode(*episode, task, options.seed(), &opening);
        let bars = scenario.true_bars();
        let curves = tallies.iter_mut().zip(plays).enumerate().map(|(entrant, (tally, play))| {
            tally.vote_outcomes.push(&play.votes, bars);
            tally.replay(opening.clone(), play, entrant, steps)
        });
        let curves: Vec<_> = curves.collect();
        if let Some(accounts) = &mut accounts {
            accounts.add(bars, &curves);
        }
        let (first, last) = (scenario.bar(0).close, scenario.bar(bars.len() - 1).close);
        episodes.push(EpisodeFacts {
            task,
            regime: scenario.regime(),
            starting_cash,
            held_value: starting_cash + (starting_cash / first).floor() * (last - first),
            span: (scenario.origin() != Origin::Simulated)
                .then(|| (bars[0].date, bars[bars.len() - 1].date)),
        });
    }
    Ok(Measured { episodes, tallies, accounts })
}

impl Tally {
    /// Returns the value as a multiple of the starting cash: at the start, and after each step.
    fn replay(
        &mut self,
        mut episode: Episode,
        play: &Play,
        entrant: usize,
        steps: &mut StepSink,
    ) -> Vec<f64> {
        let cash = episode.rules().starting_cash;
        let (mut curve, mut reward, mut traded, mut costs) = (vec![1.0], 0.0, 0.0, 0.0);
        for order in play.orders.iter().copied().map(Order::from) {
            let before = episode.value();
            let Some(step) = episode.advance(order.into()) else { break };
            let after = episode.value();
            self.daily.push(after / before - 1.0);
            self.exposure.push(1.0 - episode.cash() / after);
            self.holds.push(f64::from(order.quantity == 0));
            self.rejected += u64::from(step.rejected);
            (reward, traded, costs) =
                (reward + step.reward.total(), traded + step.traded_value, costs + step.costs);
            curve.push(after / cash);
            steps.push(entrant, &step, &episode);
        }
        let drawdown = max_drawdown(&curve);
        self.returns.push(episode.value() / cash - 1.0);
        self.total_rewards.push(reward);
        self.drawdown.push(drawdown);
        self.worst_drawdown = self.worst_drawdown.max(drawdown);
        self.turnover.push(traded / cash);
        self.costs.push(costs / cash);
        episode.score().into_iter().for_each(|score| self.score.push(score));
        self.abstentions = self.abstentions.saturating_add(play.abstentions);
        self.moderator_abstentions =
            self.moderator_abstentions.saturating_add(play.moderator_abstentions());
        let room = ABSTENTIONS_NAMED - self.abstained.len();
        self.abstained.extend(play.abstained.iter().take(room).cloned());
        self.tokens = self.tokens.saturating_add(play.tokens);
        self.curve.resize(self.curve.len().max(curve.len()), Moments::default());
        self.curve.iter_mut().zip(&curve).for_each(|(moments, value)| moments.push(*value));
        curve
    }
}

impl Measured {
    /// Each entrant's return in each period. Periods, not episodes, are the independent samples:
    /// stocks move together, so episodes on the same days are close to being one.
    pub fn period_returns(&self) -> Vec<Vec<f64>> {
        if let Some(accounts) = &self.accounts {
            return accounts.period_returns();
        }
        let periods =
            periods(&self.episodes.iter().map(|episode| episode.span).collect::<Vec<_>>());
        let means = |tally: &Tally| {
            periods
                .iter()
                .map(|members| {
                    members.iter().map(|at| tally.returns[*at]).sum::<f64>() / members.len() as f64
                })
                .collect()
        };
        self.tallies.iter().map(means).collect()
    }
}

/// The episodes of each period. Windows that overlap share one, and a simulated market has its own.
fn periods(spans: &[Option<(Date, Date)>]) -> Vec<Vec<usize>> {
    let (mut periods, mut by_span) = (Vec::new(), BTreeMap::<_, Vec<usize>>::new());
    for (episode, span) in spans.iter().enumerate() {
        match span {
            Some(span) => by_span.entry(*span).or_default().push(episode),
            None => periods.push(vec![episode]),
        }
    }
    let mut open: Option<(Date, Date)> = None;
    for ((start, end), episodes) in by_span {
        let is_young = |first: Date| {
            start.duration_since(first) <= end.duration_since(start) * WINDOWS_IN_A_PERIOD
        };
        match (open.filter(|(first, last)| start <= *last && is_young(*first)), periods.last_mut())
        {
            (Some((first, last)), Some(period)) => {
                period.extend(episodes);
                open = Some((first, last.max(end)));
            }
            _ => {
                periods.push(episodes);
                open = Some((start, end));
            }
        }
    }
    periods
}

#[cfg(test)]
mod tests {
    use super::*;

    fn span(start: i8, end: i8) -> Option<(Date, Date)> {
        Some((Date::constant(2020, 1, start), Date::constant(2020, 1, end)))
    }

    #[test]
    fn episodes_on_the_same_days_are_one_sample() {
        let spans = [span(6, 9), span(1, 5), None, span(1, 5), span(8, 12), None];
        assert_eq!(periods(&spans), [vec![2], vec![5], vec![1, 3], vec![0, 4]]);
    }

    #[test]
    fn a_long_chain_of_overlaps_is_cut() {
        let spans: Vec<_> = (1..=20).map(|start| span(start, start + 2)).collect();
        assert_eq!(periods(&spans).iter().map(Vec::len).collect::<Vec<_>>(), [9, 9, 2]);
    }
}
