//! An evaluation's figures, as `summary.json` holds them. Returns are simple, and as fractions.

use serde::Serialize;
use stocker_env::Catalog;

use super::figures::{Ablation, BUY_AND_HOLD, CASH, PolicyFigures};
use super::manifest::{FORMAT_VERSION, Manifest};
use super::measure::Measured;
use super::policy::{Entrant, Policy};
use super::stats::{Interval, deflated_sharpe, holm};
use super::verdict::{Gate, conclusion, mark_edges};
use super::walk_forward::WalkForward;

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Summary {
    pub format_version: u64,
    pub conclusion: String,
    pub episodes: usize,
    /// The independent samples behind every interval.
    pub periods: usize,
    pub policies: Vec<PolicyFigures>,
    /// Each policy less each one before it.
    pub pairs: Vec<Pair>,
    pub walk_forward: Option<WalkForward>,
    pub gate: Option<Gate>,
    pub warnings: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Pair {
    pub policy: String,
    pub versus: String,
    #[serde(flatten)]
    pub difference: Interval,
}

impl Summary {
    pub(super) fn new(catalog: &Catalog, manifest: &Manifest, measured: &Measured) -> Self {
        let (spec, returns) = (&manifest.spec, measured.period_returns());
        let (whole, entrants) = (spec.all_policies(), spec.entrants());
        let names: Vec<_> = whole.iter().map(Policy::to_string).collect();
        let versus =
            |first: usize, second: usize| Interval::paired(&returns[first], &returns[second]);
        let figures = |(index, policy): (usize, &Policy)| PolicyFigures {
            vs_buy_and_hold: versus(index, BUY_AND_HOLD),
            vs_cash: versus(index, CASH),
            deflated_sharpe: spec
                .trials
                .and_then(|trials| deflated_sharpe(&returns[index], trials)),
            ablation: ablation(policy, &entrants, |ablated| versus(ablated, index)),
            ..PolicyFigures::alone(policy, &measured.tallies[index], manifest, measured)
        };
        let mut policies: Vec<_> = whole.iter().enumerate().map(figures).collect();
        mark_edges(&mut policies);

        let pair = |(first, second): (usize, usize)| Pair {
            policy: names[first].clone(),
            versus: names[second].clone(),
            difference: versus(first, second),
        };
        let gate = whole.iter().position(|policy| Some(policy) == spec.baseline.as_ref()).map(
            |incumbent| {
                let candidates = (0..whole.len())
                    .filter(|index| *index != incumbent && spec.policies.contains(&whole[*index]));
                Gate::new(
                    names[incumbent].clone(),
                    spec.margin,
                    candidates.map(|index| (&policies[index], versus(index, incumbent))),
                )
            },
        );
        let walk_forward = measured
            .accounts
            .as_ref()
            .map(|accounts| accounts.figures(&names, catalog.dataset(), spec.cash_yield));
        let mut warnings: Vec<_> = policies
            .iter()
            .zip(&measured.tallies)
            .flat_map(|(policy, tally)| policy.warnings(tally))
            .collect();
        if walk_forward.as_ref().is_some_and(|figures| figures.accounts.len() == names.len() + 2) {
            warnings.push(
                "No index in the dataset covers the whole span, so none is shown.".to_owned(),
            );
        }
        warnings.extend(caveats(manifest, measured));
        Self {
            format_version: FORMAT_VERSION,
            conclusion: conclusion(&policies, returns[CASH].len()),
            episodes: measured.episodes.len(),
            periods: returns[CASH].len(),
            pairs: (0..whole.len())
                .flat_map(|first| (0..first).map(move |second| (first, second)))
                .map(pair)
                .collect(),
            policies,
            walk_forward,
            gate,
            warnings,
        }
    }
}

/// What a reader of the figures must know about how the run was made.
fn caveats(manifest: &Manifest, measured: &Measured) -> Vec<String> {
    let mocked = manifest.models.iter().filter(|(_, identity)| identity.mock_specialists);
    let mut caveats: Vec<_> = mocked
        .map(|(name, _)| format!("The votes of {name} came from the offline rules, not a model."))
        .collect();
    let has_history = measured.episodes.iter().any(|episode| episode.span.is_some());
    if manifest.spec.exec_reuse && manifest.spec.executes_a_command() && has_history {
        caveats.push(
            "With --exec-reuse, an agent may have remembered an episode's days from an earlier one."
                .to_owned(),
        );
    }
    if manifest.shard.is_some() {
        caveats
            .push("These are the figures of one shard. Merge the shards for the run's.".to_owned());
    }
    caveats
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
