//! Checks that an evaluation's policies and flags fit the episodes that the planner chooses.

use stocker_env::{Catalog, PlannedEpisode, Planner, Task};

use super::error::EvalError;
use super::manifest::Spec;
use super::policy::Policy;

/// Fails now for whatever would fail later, before anything is written.
pub(super) fn episodes(catalog: &Catalog, spec: &Spec) -> Result<Vec<PlannedEpisode>, EvalError> {
    let refuse = |reason: &str| Err(EvalError::refused(reason));
    spec.check()?;
    let planner = Planner { games: catalog.games(), terms: &spec.options };
    let episodes = planner
        .for_evaluation(catalog, &spec.tasks, spec.episodes, spec.walk_forward)
        .map_err(EvalError::refused)?;
    let policies = spec.all_policies();
    // The tasks of a split are all alike, as are the episodes of one task.
    let kinds =
        episodes.chunk_by(|a, b| spec.tasks.is_empty() || a.options.task_id == b.options.task_id);
    for first in kinds.filter_map(<[_]>::first) {
        catalog.stock_episode(&first.options)?;
        if policies.contains(&Policy::Filter) && first.task.and_then(Task::level).is_none() {
            return refuse("the policy filter plays only simulated tasks, such as --task sim_easy");
        }
    }
    if spec.ablate && !policies.iter().any(Policy::has_votes) {
        return refuse("--ablate needs a policy with specialists: mock or council");
    }
    if spec.baseline.is_some()
        && spec.policies.iter().all(|policy| Some(policy) == spec.baseline.as_ref())
    {
        return refuse("--baseline needs another --policy to test against it");
    }
    if spec.baseline.is_some() && spec.policies.contains(&Policy::Hindsight) {
        return refuse("hindsight sees the future, and so cannot stand at a --baseline gate");
    }
    if spec.walk_forward
        && !spec.tasks.is_empty()
        && episodes.len() > 1
        && !episodes.iter().all(PlannedEpisode::is_simulated)
    {
        return refuse("--walk-forward needs one unbroken span: a --split, a --ticker or one task");
    }
    Ok(episodes)
}
