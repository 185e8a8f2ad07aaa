//! What may be concluded: who has an edge, and who passes a gate.

use serde::Serialize;

use super::figures::PolicyFigures;
use super::policy::Role;
use super::stats::{Interval, SIGNIFICANCE, holm};

/// The share of its answers that a council may fail to give, and still pass a gate. Its
/// moderator is held to that by itself, since each of its abstentions is a whole decision.
const MOST_ABSTENTIONS: f64 = 0.01;

/// A shadow test of candidates against the incumbent.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Gate {
    pub baseline: String,
    pub margin: f64,
    /// Every candidate passed.
    pub passed: bool,
    pub candidates: Vec<Candidate>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Candidate {
    pub name: String,
    pub vs_baseline: Interval,
    /// Its council answered. One that abstains holds cash, which beats any incumbent that loses.
    pub answered: bool,
    pub passed: bool,
}

impl Gate {
    /// A candidate passes only if it is shown not to be worse than the incumbent less `margin`.
    pub(super) fn new<'a>(
        baseline: String,
        margin: f64,
        candidates: impl Iterator<Item = (&'a PolicyFigures, Interval)>,
    ) -> Self {
        let judge = |(policy, vs_baseline): (&PolicyFigures, Interval)| {
            let answered =
                policy.abstention_share.max(policy.moderator_abstention_share) <= MOST_ABSTENTIONS;
            let passed = answered && vs_baseline.ci_low > Some(-margin);
            Candidate { name: policy.name.clone(), vs_baseline, answered, passed }
        };
        let candidates: Vec<_> = candidates.map(judge).collect();
        Self {
            baseline,
            margin,
            passed: candidates.iter().all(|candidate| candidate.passed),
            candidates,
        }
    }
}

/// An edge means beating both benchmarks, so its p-value is the larger of the two.
pub(super) fn mark_edges(policies: &mut [PolicyFigures]) {
    let mut competitors: Vec<_> =
        policies.iter_mut().filter(|policy| policy.role == Role::Competitor).collect();
    let p_value = |policy: &&mut PolicyFigures| {
        Some(policy.vs_cash.p_value_of_gain()?.max(policy.vs_buy_and_hold.p_value_of_gain()?))
    };
    let corrected = holm(&competitors.iter().map(p_value).collect::<Vec<_>>());
    for (policy, p_value) in competitors.iter_mut().zip(corrected) {
        (policy.edge_p_value, policy.edge) = (p_value, p_value.is_some_and(|p| p < SIGNIFICANCE));
    }
}

pub(super) fn conclusion(policies: &[PolicyFigures], periods: usize) -> String {
    let competitors: Vec<_> =
        policies.iter().filter(|policy| policy.role == Role::Competitor).collect();
    let winners: Vec<_> = competitors
        .iter()
        .filter(|policy| policy.edge)
        .map(|policy| policy.name.as_str())
        .collect();
    let basis = match competitors.len() {
        1 => format!("over {periods} periods, at 95% confidence"),
        count => format!(
            "over {periods} periods, at 95% confidence after Holm's correction for {count} policies"
        ),
    };
    match (competitors.as_slice(), winners.as_slice()) {
        ([], _) => {
            "Only benchmarks and bounds were played, so there is no edge to test.".to_owned()
        }
        _ if periods < 2 => {
            "No evidence either way: a test needs at least two separate periods.".to_owned()
        }
        ([only], []) => {
            format!("No evidence that {} beats both cash and buy-and-hold ({basis}).", only.name)
        }
        (_, []) => {
            format!("No evidence that any policy beats both cash and buy-and-hold ({basis}).")
        }
        (_, [winner]) => format!("{winner} beats both cash and buy-and-hold ({basis})."),
        (_, [others @ .., last]) => {
            format!("{} and {last} beat both cash and buy-and-hold ({basis}).", others.join(", "))
        }
    }
}
