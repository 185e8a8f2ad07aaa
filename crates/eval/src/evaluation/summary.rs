//! An evaluation's figures, as `summary.json` holds them. Returns are simple, and as fractions.

use serde::Serialize;

use super::bets::Bet;
use super::description::describe;
use super::figures::{Ablation, PolicyFigures};
use super::measure::Measured;
use super::policy::{BUY_AND_HOLD, CASH, Entrant, Policy};
use super::run::{Failure, Run};
use super::service::Service;
use super::verdict::{Candidate, Gate, conclusion, evidence_needed, mark_edges};
use super::walk_forward::WalkForward;
use super::warnings::{self, DataFinding, Unplayed};
use crate::stats::{Interval, deflated_sharpe, holm, mean};

/// Of the summary and the tables beside it. Only a portfolio's need the second.
const FORMAT_VERSION: u64 = 2;

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Summary {
    pub format_version: u64,
    pub conclusion: String,
    /// The policies, the markets and the terms, in words.
    pub evaluated: String,
    /// Some or all of the markets were.
    pub simulated: bool,
    pub episodes: usize,
    /// The independent samples behind every interval.
    pub periods: usize,
    /// What an edge needs against each benchmark.
    pub evidence_needed: f64,
    pub policies: Vec<PolicyFigures>,
    /// Each policy less each one before it.
    pub pairs: Vec<Pair>,
    pub walk_forward: Option<WalkForward>,
    pub gate: Option<Gate>,
    pub warnings: Vec<String>,
    /// The agents that are missing from `policies`.
    pub failed: Vec<Failure>,
    /// Every bar of the span that no episode held.
    pub unplayed: Vec<Unplayed>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Pair {
    pub policy: String,
    pub versus: String,
    #[serde(flatten)]
    pub difference: Interval,
    /// With a client: the differences in an episode's reward, and in its rubric's total.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reward: Option<Interval>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rubric: Option<Interval>,
}

impl Summary {
    pub(super) fn new(run: &Run<'_>, measured: &Measured, findings: &[DataFinding]) -> Self {
        let (spec, returns) = (&run.standing, measured.period_returns());
        let (whole, entrants) = (spec.all_policies(), &run.entrants);
        let names: Vec<_> = whole.iter().map(Policy::to_string).collect();
        let compare = |bet: Bet| Interval {
            evidence: measured.bets.evidence(bet),
            ..Interval::paired(&returns[bet.on], &returns[bet.against])
        };
        let versus = |on, against| compare(Bet { on, against, at_gate: false });
        let figures = |(index, policy): (usize, &Policy)| PolicyFigures {
            period_return: mean(returns[index].iter().copied()).unwrap_or(0.0),
            vs_buy_and_hold: versus(index, BUY_AND_HOLD),
            vs_cash: versus(index, CASH),
            deflated_sharpe: spec
                .trials
                .and_then(|trials| deflated_sharpe(&returns[index], trials)),
            ablation: ablation(policy, entrants, |ablated| versus(ablated, index)),
            ..PolicyFigures::alone(policy, &measured.tallies[index], run.manifest, measured)
        };
        let mut policies: Vec<_> = whole.iter().enumerate().map(figures).collect();
        mark_edges(&mut policies, run.failed.len());

        let pair = |(first, second): (usize, usize)| Pair {
            policy: names[first].clone(),
            versus: names[second].clone(),
            difference: versus(first, second),
            reward: lead_in_service(measured, [first, second], |service| service.reward),
            rubric: lead_in_service(measured, [first, second], |service| {
                service.review.rubric.total
            }),
        };
        let walk_forward = measured
            .accounts
            .as_ref()
            .map(|accounts| accounts.figures(&names, run.catalog.dataset(), spec.cash_yield));
        let unplayed = warnings::unplayed(run, measured);
        let gate = Gate::of(run, |on, against| {
            let vs_baseline = compare(Bet { on, against, at_gate: true });
            Candidate::judged([&policies[on], &policies[against]], vs_baseline, spec.margin)
        });
        let mut warnings =
            warnings::all(run, measured, &policies, gate.as_ref(), &unplayed, findings);
        let lacks_an_index =
            walk_forward.as_ref().is_some_and(|figures| figures.accounts.len() == names.len() + 2);
        warnings.extend(lacks_an_index.then(|| {
            "No index in the dataset covers the whole span, so none is shown.".to_owned()
        }));
        Self {
            format_version: if run.plan.is_portfolio() { FORMAT_VERSION } else { 1 },
            conclusion: conclusion(&policies, returns[CASH].len(), &run.failed),
            evaluated: describe(run, measured),
            simulated: measured.episodes.iter().any(|facts| facts.task.is_simulated()),
            episodes: measured.episodes.len(),
            periods: returns[CASH].len(),
            evidence_needed: evidence_needed(&policies, run.failed.len()),
            pairs: (0..whole.len())
                .flat_map(|first| (0..first).map(move |second| (first, second)))
                .map(pair)
                .collect(),
            gate,
            policies,
            walk_forward,
            warnings,
            failed: run.failed.clone(),
            unplayed,
        }
    }
}

/// Of the first entrant over the second. `None` without a client.
fn lead_in_service(
    measured: &Measured,
    entrants: [usize; 2],
    of: fn(&Service) -> f64,
) -> Option<Interval> {
    let [first, second] = entrants.map(|entrant| &measured.tallies[entrant].services);
    (!first.is_empty())
        .then(|| Interval::of(measured.period_means(|at| of(&first[at]) - of(&second[at]))))
}

fn ablation(
    policy: &Policy,
    entrants: &[Entrant],
    change: impl Fn(usize) -> Interval,
) -> Vec<Ablation> {
    let own = entrants.iter().enumerate().filter(|(_, entrant)| entrant.policy == *policy);
    let changes: Vec<_> =
        own.filter_map(|(index, entrant)| Some((entrant.without?, change(index)))).collect();
    let corrected = holm(&changes.iter().map(|(_, change)| change.p_value).collect::<Vec<_>>());
    let row =
        |((without, change), corrected_p_value)| Ablation { without, change, corrected_p_value };
    changes.into_iter().zip(corrected).map(row).collect()
}
