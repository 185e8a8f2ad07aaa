//! What may be concluded: who has an edge, and who passes a gate.

use serde::Serialize;
use stocker_schema::text::with_and;

use super::figures::PolicyFigures;
use super::policy::Role;
use super::run::{Failure, Run};
use crate::stats::{ENOUGH_EVIDENCE, Interval, SIGNIFICANCE, holm};

/// The share of its answers that a council may fail to give, and still pass a gate. Its
/// moderator is held to that by itself, since each of its abstentions is a whole decision.
pub(super) const MOST_ABSTENTIONS: f64 = 0.01;
/// A candidate's beta may be this multiple of the incumbent's by chance.
const SAME_BETA: f64 = 1.05;

/// A shadow test of candidates against the incumbent.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Gate {
    pub baseline: String,
    pub margin: f64,
    /// Every candidate passed.
    pub passed: bool,
    pub candidates: Vec<Candidate>,
}

impl Gate {
    /// `None` without an incumbent. `judge` is given the places of a candidate and of the incumbent,
    /// among the policies that finished.
    pub(super) fn of(run: &Run<'_>, judge: impl Fn(usize, usize) -> Candidate) -> Option<Self> {
        let (spec, standing) = (&run.manifest.spec, run.standing.all_policies());
        let baseline = spec.baseline.as_ref()?;
        let place = |policy| standing.iter().position(|other| other == policy);
        let candidate = |policy| match place(policy).zip(place(baseline)) {
            Some((on, against)) => judge(on, against),
            None => Candidate::unjudged(policy.to_string(), place(policy).is_some()),
        };
        let all = spec.all_policies();
        let candidates =
            all.iter().filter(|policy| *policy != baseline && spec.policies.contains(policy));
        let candidates: Vec<_> = candidates.map(candidate).collect();
        let passed = candidates.iter().all(|candidate| candidate.passed);
        Some(Self { baseline: baseline.to_string(), margin: spec.margin, passed, candidates })
    }
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Candidate {
    pub name: String,
    pub vs_baseline: Interval,
    /// Its council answered, or its agent played to the end. One that abstains holds cash, which beats any incumbent that loses.
    pub answered: bool,
    /// Its portfolio took more of the market than the incumbent's, and showed no alpha.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub leveraged: bool,
    pub passed: bool,
}

impl Candidate {
    /// It passes only if it is shown not to be worse than the incumbent less `margin`.
    pub(super) fn judged(
        [policy, incumbent]: [&PolicyFigures; 2],
        vs_baseline: Interval,
        margin: f64,
    ) -> Self {
        let answered =
            policy.abstention_share.max(policy.moderator_abstention_share) <= MOST_ABSTENTIONS;
        let usual = incumbent
            .portfolio
            .as_ref()
            .and_then(|figures| figures.beta)
            .map_or(1.0, |beta| beta.max(1.0));
        let leveraged = policy
            .portfolio
            .as_ref()
            .is_some_and(|figures| figures.may_be_leverage(SAME_BETA * usual));
        let compared = Self::compared(policy.name.clone(), vs_baseline, margin, answered);
        Self { leveraged, passed: compared.passed && !leveraged, ..compared }
    }

    /// The same in a game without leverage.
    pub(super) fn compared(
        name: String,
        vs_baseline: Interval,
        margin: f64,
        answered: bool,
    ) -> Self {
        // One period has no interval, and there the evidence alone decides.
        let is_shown = vs_baseline.ci_low.is_none_or(|low| low > -margin)
            && vs_baseline.evidence >= Some(ENOUGH_EVIDENCE);
        Self { name, vs_baseline, answered, leveraged: false, passed: answered && is_shown }
    }

    /// It was never compared, because it or the incumbent failed.
    fn unjudged(name: String, answered: bool) -> Self {
        Self { name, vs_baseline: Interval::default(), answered, leveraged: false, passed: false }
    }
}

/// The evidence that an edge needs. A competitor that `failed` had its chance too.
pub(super) fn evidence_needed(policies: &[PolicyFigures], failed: usize) -> f64 {
    let competitors = policies.iter().filter(|policy| policy.role == Role::Competitor).count();
    ENOUGH_EVIDENCE * (competitors + failed).max(1) as f64
}

/// An edge means beating both benchmarks, so its p-value is the larger of the two, and its evidence the smaller.
pub(super) fn mark_edges(policies: &mut [PolicyFigures], failed: usize) {
    let needed = evidence_needed(policies, failed);
    let mut competitors: Vec<_> =
        policies.iter_mut().filter(|policy| policy.role == Role::Competitor).collect();
    let p_value = |policy: &&mut PolicyFigures| {
        Some(policy.vs_cash.p_value_of_gain()?.max(policy.vs_buy_and_hold.p_value_of_gain()?))
    };
    let p_values: Vec<_> = competitors.iter().map(p_value).chain(vec![None; failed]).collect();
    for (policy, p_value) in competitors.iter_mut().zip(holm(&p_values)) {
        policy.edge_p_value = p_value;
        policy.edge = is_ahead(policy, needed)
            && !policy.portfolio.as_ref().is_some_and(|figures| figures.may_be_leverage(1.0));
    }
}

fn is_ahead(policy: &PolicyFigures, evidence_needed: f64) -> bool {
    policy.edge_p_value.is_none_or(|p| p < SIGNIFICANCE)
        && policy.edge_evidence() >= evidence_needed
}

pub(super) fn conclusion(policies: &[PolicyFigures], periods: usize, failed: &[Failure]) -> String {
    let competitors: Vec<_> =
        policies.iter().filter(|policy| policy.role == Role::Competitor).collect();
    let winners: Vec<_> = competitors
        .iter()
        .filter(|policy| policy.edge)
        .map(|policy| policy.name.as_str())
        .collect();
    let alone = "by the betting test alone, since one period gives no interval,";
    let basis = match (periods, competitors.len() + failed.len()) {
        (..2, 1) => format!("{alone} at 95% confidence"),
        (..2, count) => {
            format!("{alone} at 95% confidence after a correction for {count} policies")
        }
        (_, 1) => format!("over {periods} periods, at 95% confidence"),
        (_, count) => format!(
            "over {periods} periods, at 95% confidence after Holm's correction for {count} policies"
        ),
    };
    let verdict = match (competitors.as_slice(), winners.as_slice()) {
        ([], _) => {
            "Only benchmarks and bounds were played, so there is no edge to test.".to_owned()
        }
        ([only], []) => {
            format!("No evidence that {} beats both cash and buy-and-hold ({basis}).", only.name)
        }
        (_, []) => {
            format!("No evidence that any policy beats both cash and buy-and-hold ({basis}).")
        }
        (_, [winner]) => format!("{winner} beats both cash and buy-and-hold ({basis})."),
        (_, several) => {
            format!(
                "{} beat both cash and buy-and-hold ({basis}).",
                with_and(several).unwrap_or_default()
            )
        }
    };
    let needed = evidence_needed(policies, failed.len());
    let levered = competitors.iter().filter(|policy| !policy.edge && is_ahead(policy, needed));
    let verdict = levered.fold(verdict, |text, PolicyFigures { name, .. }| {
        format!("{text} {name} is ahead, but its beta is above 1 and its alpha is not proven, so that may be leverage.")
    });
    failed.iter().fold(verdict, |text, failure| {
        format!("{text} {} failed, and has no verdict.", failure.name)
    })
}
