//! The figures of an evaluation in an auction, as `summary.json` holds them. Profits are in ticks an episode.

use std::collections::BTreeSet;

use serde::Serialize;
use stocker_auction::Strategy;
use stocker_council::explain_omission;
use stocker_env::{Auction, Game};
use stocker_schema::Split;
use stocker_schema::text::{counted, some_of, with_and};

use super::replay::Outcome;
use crate::evaluation::policy::{Policy, Role};
use crate::evaluation::run::{Failure, Run};
use crate::evaluation::sealing::Sealing;
use crate::evaluation::summary::Pair;
use crate::evaluation::verdict::{Candidate, Gate, MOST_ABSTENTIONS};
use crate::shard::Shard;
use crate::stats::{self, ENOUGH_EVIDENCE, Evidence, Interval, SIGNIFICANCE, holm, mean};

/// Versions 1 and 2 are the other games'.
const FORMAT_VERSION: u64 = 3;
/// The robots come first among the policies.
const ROBOTS: usize = Strategy::ALL.len();

#[derive(Clone, Debug, Serialize)]
pub(super) struct SeatSummary {
    format_version: u64,
    game: &'static str,
    pub conclusion: String,
    pub evaluated: String,
    simulated: bool,
    pub episodes: usize,
    /// What a claim needs against each robot.
    pub evidence_needed: f64,
    /// What the seat's orders would have earned at the equilibrium prices.
    equilibrium_profit: Option<f64>,
    pub policies: Vec<SeatFigures>,
    /// Each policy less each one before it.
    pub pairs: Vec<Pair>,
    pub gate: Option<Gate>,
    pub warnings: Vec<String>,
    pub failed: Vec<Failure>,
}

#[derive(Clone, Debug, Serialize)]
pub(super) struct SeatFigures {
    pub name: String,
    pub role: Role,
    pub profit: Interval,
    pub trades: Option<f64>,
    pub score: Option<f64>,
    /// The robots that a competitor is shown to beat, after a correction for all such claims.
    beats: Vec<String>,
    /// It beats them all.
    edge: bool,
    abstentions: u64,
    abstention_share: f64,
    tokens: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tokens_used: Option<u64>,
}

impl SeatSummary {
    /// `outcomes` has each policy's, in each episode.
    pub fn new(run: &Run<'_>, outcomes: &[Vec<Outcome<'_>>]) -> Self {
        let all = run.standing.all_policies();
        let mut policies: Vec<_> = all.iter().zip(outcomes).map(SeatFigures::alone).collect();
        let versus = |on: usize, against: usize| compare(&outcomes[on], &outcomes[against]);
        // An agent that failed had its chances too.
        let claims = ROBOTS * (all.len() - ROBOTS + run.failed.len());
        let evidence_needed = ENOUGH_EVIDENCE * claims.max(1) as f64;
        let tests = (ROBOTS..all.len())
            .flat_map(|on| (0..ROBOTS).map(move |robot| (on, robot, versus(on, robot))));
        let tests: Vec<_> = tests.collect();
        let mut p_values: Vec<_> = tests.iter().map(|(.., lead)| lead.p_value_of_gain()).collect();
        p_values.resize(claims, None);
        for ((on, robot, lead), p_value) in tests.into_iter().zip(holm(&p_values)) {
            if p_value.is_some_and(|p| p < SIGNIFICANCE) && lead.evidence >= Some(evidence_needed) {
                policies[on].beats.push(all[robot].to_string());
                policies[on].edge = policies[on].beats.len() == ROBOTS;
            }
        }
        let pair = |(first, second): (usize, usize)| Pair {
            policy: all[first].to_string(),
            versus: all[second].to_string(),
            difference: versus(first, second),
            reward: None,
            rubric: None,
        };
        Self {
            format_version: FORMAT_VERSION,
            game: Auction::NAME,
            conclusion: conclusion(&policies[ROBOTS..], run, claims),
            evaluated: describe(run),
            simulated: true,
            episodes: run.played.len(),
            evidence_needed,
            equilibrium_profit: mean(outcomes[0].iter().map(|outcome| outcome.equilibrium_profit)),
            pairs: (0..all.len())
                .flat_map(|first| (0..first).map(move |second| (first, second)))
                .map(pair)
                .collect(),
            gate: Gate::of(run, |on, against| {
                let answered = policies[on].abstention_share <= MOST_ABSTENTIONS;
                Candidate::compared(all[on].to_string(), versus(on, against), 0.0, answered)
            }),
            warnings: warnings(run, &policies),
            failed: run.failed.clone(),
            policies,
        }
    }
}

impl SeatFigures {
    fn alone((policy, outcomes): (&Policy, &Vec<Outcome<'_>>)) -> Self {
        let total =
            |of: fn(&Outcome<'_>) -> u64| outcomes.iter().map(of).fold(0, u64::saturating_add);
        let abstentions = total(|outcome| outcome.play.abstentions);
        Self {
            name: policy.to_string(),
            role: policy.role(),
            profit: Interval {
                p_value: None,
                ..Interval::of(outcomes.iter().map(|outcome| outcome.profit))
            },
            trades: mean(outcomes.iter().map(|outcome| outcome.trades)),
            score: mean(outcomes.iter().map(|outcome| outcome.score)),
            beats: Vec::new(),
            edge: false,
            abstentions,
            abstention_share: abstentions as f64
                / total(|outcome| outcome.play.orders.len() as u64).max(1) as f64,
            tokens: total(|outcome| outcome.play.tokens),
            tokens_used: Some(total(|outcome| outcome.play.tokens_used)).filter(|used| *used > 0),
        }
    }
}

/// An agent could copy a robot, and gain a tick often for a rare large loss, which fools a t-test.
/// So a gambler bets too. No difference can pass the episode's greatest profit, which no play changes.
fn compare(first: &[Outcome<'_>], second: &[Outcome<'_>]) -> Interval {
    let leads = first.iter().zip(second).map(|(first, second)| first.profit - second.profit);
    let mut evidence = Evidence::default();
    for (lead, Outcome { most_profit, .. }) in leads.clone().zip(first) {
        evidence.push(stats::Outcome::of_lead(lead, *most_profit));
    }
    Interval { evidence: Some(evidence.value()), ..Interval::of(leads) }
}

fn conclusion(competitors: &[SeatFigures], run: &Run<'_>, claims: usize) -> String {
    if claims == 0 {
        return "Only the robots were played, so there is no edge to test.".to_owned();
    }
    let verdicts = competitors.iter().map(|SeatFigures { name, beats, edge, .. }| match with_and(beats) {
        _ if *edge => format!("{name} beats every robot in its seat."),
        Some(robots) => format!("{name} beats {robots} in its seat, and there is no evidence that it beats the other robots."),
        None => format!("No evidence that {name} beats any robot in its seat."),
    });
    let failures =
        run.failed.iter().map(|failure| format!("{} failed, and has no verdict.", failure.name));
    let basis = format!(
        "That is over {}, at 95% confidence after a correction for {claims} comparisons.",
        counted(run.played.len(), "episode")
    );
    verdicts.chain([basis]).chain(failures).collect::<Vec<_>>().join(" ")
}

fn describe(run: &Run<'_>) -> String {
    let (all, options) = (run.manifest.spec.all_policies(), &run.manifest.spec.options);
    let names = all[ROBOTS..].iter().map(Policy::to_string).chain(["each robot".to_owned()]);
    let planned = || run.played.iter().map(|played| &run.plan.episodes[played.episode]);
    let tasks: BTreeSet<_> =
        planned().filter_map(|planned| planned.options.task_id.as_ref()).collect();
    let traders = options.traders.as_ref().map(|mix| format!(" among {mix}")).unwrap_or_default();
    format!(
        "In {} of up to {} in a simulated auction ({}{traders}, with {} seeds), a {}'s seat was taken in turn by {}.{}",
        counted(run.played.len(), "episode"),
        counted(planned().next().map_or(0, |first| first.asked_steps()), "turn"),
        some_of(&tasks, usize::MAX),
        if options.split == Some(Split::Train) { "training" } else { "held-out" },
        <&str>::from(options.seat()),
        with_and(&names.collect::<Vec<_>>()).unwrap_or_default(),
        Sealing::describe(run.manifest.sealed.as_ref()),
    )
}

fn warnings(run: &Run<'_>, policies: &[SeatFigures]) -> Vec<String> {
    let mut warnings: Vec<_> =
        run.failed.iter().map(|failure| failure.warning(run.manifest)).collect();
    for SeatFigures { name, abstentions, trades, .. } in &policies[ROBOTS..] {
        warnings.extend((*trades == Some(0.0)).then(|| format!("{name} never traded.")));
        warnings.extend((*abstentions > 0).then(|| {
            format!("{name} gave no readable answer {abstentions} times, and passed; journal.jsonl names each.")
        }));
        let left_out = run.manifest.left_out.get(name).into_iter().flatten();
        warnings.extend(left_out.map(|what| {
            format!("For some or all answers of {name}, {}.", explain_omission(*what))
        }));
    }
    warnings.extend(Shard::warning(run.manifest.shard));
    warnings
}
