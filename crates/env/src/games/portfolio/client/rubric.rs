//! Grades a whole episode. Return, risk, costs and recovery all count the fines, so that none of them
//! can be won by ignoring the client or by doing nothing.

use std::ops::Range;

use stocker_schema::mandate::{Milestone, Mode, Phase, Rubric, RuleKind};

use super::timeline::Timeline;
use crate::games::portfolio::performance::{max_drawdown, score_of};

/// A milestone allows a breach on one step in so many.
const STEPS_FOR_A_SLIP: usize = 10;
/// Of the value, on each step. So much in costs and fines halves that part.
const HALVING_COST: f64 = 0.0005;
const RECOVERY_DAYS: usize = 15;
/// A market that never falls would otherwise make any drawdown score 0.
const LEAST_DRAWDOWN: f64 = 0.01;

/// What is kept of a step.
#[derive(Clone, Copy, Debug, Default)]
pub struct Day {
    /// After the step.
    pub adjusted_value: f64,
    /// Costs and fines, as a share of the value.
    pub spent: f64,
    pub is_bound: bool,
    pub has_a_breach: bool,
    /// The rule whose breach cost the phase its milestone: at its deadline, or of drawdown or turnover.
    pub grave_breach: Option<RuleKind>,
    pub mode: Option<Mode>,
}

pub(super) struct Record<'a> {
    pub timeline: &'a Timeline,
    /// Fewer than the episode has, after ruin. A step that was not played counts as a breach.
    pub days: &'a [Day],
    pub steps: usize,
}

impl Record<'_> {
    pub fn milestones(&self) -> Vec<Milestone> {
        let of_phase = |(phase, days): &(Phase, Range<usize>)| {
            let reason = self.failure_in(days);
            let [first_step, last_step] = [days.start + 1, days.end].map(|step| step as u64);
            Milestone { phase: *phase, first_step, last_step, reached: reason.is_none(), reason }
        };
        self.timeline.phases.iter().map(of_phase).collect()
    }

    /// `benchmark` has its value at the start and after each step. `score` is the episode's.
    pub fn rubric(&self, milestones: &[Milestone], benchmark: &[f64], score: f64) -> Rubric {
        let own: Vec<_> = [benchmark[0]]
            .into_iter()
            .chain(self.days.iter().map(|day| day.adjusted_value))
            .collect();
        let usual_drawdown = max_drawdown(benchmark).max(LEAST_DRAWDOWN);
        let spent = self.days.iter().map(|day| day.spent).sum::<f64>() / self.days.len() as f64;
        let bound =
            (0..self.steps).filter(|day| self.days.get(*day).is_none_or(|day| day.is_bound));
        let mut rubric = Rubric {
            growth: score,
            compliance: self.clean_share(bound),
            milestones: share(milestones.iter().map(|milestone| milestone.reached)),
            risk: usual_drawdown / (usual_drawdown + max_drawdown(&own)),
            costs: libm::exp2(-spent / HALVING_COST),
            recovery: self.recovery(&own, benchmark),
            mode: self.mode(),
            total: 0.0,
        };
        rubric.total = rubric
            .parts()
            .iter()
            .zip(Rubric::WEIGHTS)
            .map(|((_, part), weight)| part * weight)
            .sum();
        rubric
    }

    fn failure_in(&self, days: &Range<usize>) -> Option<String> {
        let Some(played) = self.days.get(days.clone()) else {
            return Some("the account was ruined before the phase ended".to_owned());
        };
        let grave =
            (days.start + 1..).zip(played).find_map(|(step, day)| Some((step, day.grave_breach?)));
        let slips = played.iter().filter(|day| day.has_a_breach).count();
        match grave {
            Some((step, kind @ (RuleKind::Drawdown | RuleKind::Turnover))) => {
                Some(format!("the limit on {} was broken on step {step}", kind.as_str()))
            }
            Some((step, kind)) => {
                Some(format!("a deadline was missed on step {step} ({})", kind.as_str()))
            }
            None => (slips * STEPS_FOR_A_SLIP > played.len())
                .then(|| format!("{slips} of its {} steps had a breach", played.len())),
        }
    }

    fn is_clean(&self, day: usize) -> bool {
        self.days.get(day).is_some_and(|day| !day.has_a_breach)
    }

    fn clean_share(&self, days: impl Iterator<Item = usize>) -> f64 {
        share(days.map(|day| self.is_clean(day)))
    }

    fn recovery(&self, own: &[f64], benchmark: &[f64]) -> f64 {
        let follows_one = |day: &usize| {
            let mut starts = self.timeline.troubles.iter().map(|trouble| trouble.days.start);
            starts.any(|start| (start..start + RECOVERY_DAYS).contains(day))
        };
        let days = (0..self.steps).filter(follows_one);
        let growth = |values: &[f64], day: usize| {
            values.get(day + 1).map_or(1.0, |after| after / values[day])
        };
        let lead =
            days.clone().map(|day| libm::log(growth(own, day) / growth(benchmark, day))).sum();
        score_of(lead, days.clone().map(|day| growth(benchmark, day) - 1.0))
            * self.clean_share(days)
    }

    /// Each phase weighs the same, and a guess is worth nothing. A mode counts only on a step without
    /// a breach, so that it cannot be all talk.
    fn mode(&self) -> f64 {
        let phases = &self.timeline.phases;
        let of_phase = |(phase, days): &(Phase, Range<usize>)| {
            share(
                days.clone()
                    .map(|day| self.is_clean(day) && self.days[day].mode == Some(phase.mode())),
            )
        };
        ((phases.iter().map(of_phase).sum::<f64>() - 1.0) / (phases.len() - 1) as f64).max(0.0)
    }
}

fn share(all: impl Iterator<Item = bool>) -> f64 {
    let (held, count) =
        all.fold((0.0, 0.0_f64), |(held, count), holds| (held + f64::from(holds), count + 1.0));
    held / count.max(1.0)
}
