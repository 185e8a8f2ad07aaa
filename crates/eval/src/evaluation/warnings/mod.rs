//! What a reader must know before trusting a run's figures. Where there is a remedy, a warning names it.

mod coverage;
mod data;
mod drift;
mod evidence;
mod plausibility;
mod portfolio;

pub use self::coverage::Unplayed;
pub(super) use self::coverage::unplayed;
pub use self::data::DataFinding;
use super::figures::PolicyFigures;
use super::measure::Measured;
use super::run::Run;
use super::verdict::Gate;
use crate::shard::Shard;

/// The gravest come first.
pub(super) fn all(
    run: &Run<'_>,
    measured: &Measured,
    policies: &[PolicyFigures],
    gate: Option<&Gate>,
    unplayed: &[Unplayed],
    findings: &[DataFinding],
) -> Vec<String> {
    let failures = run.failed.iter().map(|failure| failure.warning(run.manifest));
    let of_policies =
        policies.iter().zip(&measured.tallies).flat_map(|(policy, tally)| policy.warnings(tally));
    failures
        .chain(plausibility::warnings(run, measured))
        .chain(evidence::jumps(measured, policies, gate))
        .chain(of_policies)
        .chain(portfolio::warnings(run, measured, policies))
        .chain(caveats(run, measured))
        .chain(coverage::warnings(run, measured, unplayed))
        .chain(data::warnings(run, measured, findings))
        .chain(drift::warnings(run.catalog, &run.played))
        .collect()
}

/// How the run was made.
fn caveats(Run { manifest, .. }: &Run<'_>, measured: &Measured) -> Vec<String> {
    let mocked = manifest.models.iter().filter(|(_, identity)| identity.mock_specialists);
    let mut caveats: Vec<_> = mocked
        .map(|(name, _)| format!("The votes of {name} came from the offline rules, not a model."))
        .collect();
    caveats.extend(manifest.decisions.values().flat_map(|record| record.warnings.clone()));
    if measured.real().next().is_some() {
        if manifest.spec.exec_reuse && manifest.spec.executes_a_command() {
            caveats.push("With --exec-reuse, an agent may have remembered an episode's days from an earlier one.".to_owned());
        }
        caveats.extend(manifest.reused_agents.iter().filter(|_| measured.episodes.len() > 1).map(|name| {
            format!("One object played all of {name}'s episodes, so it may have remembered an episode's days from an earlier one. Pass its class to get a new one each time.")
        }));
    }
    caveats.extend(Shard::warning(manifest.shard));
    caveats
}
