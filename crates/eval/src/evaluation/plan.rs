//! Checks that an evaluation's policies and flags fit the episodes that the planner chooses.

use std::collections::BTreeMap;

use stocker_council::Identity;
use stocker_env::{
    Auction, Catalog, EnvError, EvaluationPlan, Game, PlannedEpisode, Planner, Portfolio,
    Selection, Stock,
};

use super::decisions::{Decisions, Used};
use super::games::Evaluated;
use super::manifest::Manifest;
use super::policy::{Entrant, Policy};
use super::seat;
use crate::error::EvalError;
use crate::journal::{Play, PlayedEpisode};

fn choose(
    catalog: &Catalog,
    manifest: &Manifest,
    format_version: u64,
) -> Result<EvaluationPlan, EvalError> {
    let spec = &manifest.spec;
    let asked = Selection {
        task_ids: &spec.tasks,
        count: spec.episodes,
        tickers: &manifest.tickers,
        from: manifest.from.as_deref(),
        whole_spans: spec.walk_forward,
        drawn_only: format_version == 1,
    };
    let planner = Planner { games: catalog.games(), terms: &spec.options };
    planner.for_evaluation(catalog, asked).map_err(EvalError::refused)
}

/// Whether a release that reads only version 1 would play the same episodes in the same way.
pub(super) fn fits_version_1(
    catalog: &Catalog,
    manifest: &Manifest,
    plan: &EvaluationPlan,
) -> bool {
    let is_new = |policy: &Policy| {
        matches!(policy, Policy::File(_) | Policy::Agent(_) | Policy::CouncilFile(_))
    };
    let has_new_options = |planned: &PlannedEpisode| {
        planned.options.until.is_some() || planned.options.history.is_some()
    };
    !manifest.chart
        && manifest.sealed.is_none()
        && !manifest.models.values().any(Identity::needs_a_file)
        && plan.game() == Stock::NAME
        && !manifest.spec.all_policies().iter().any(is_new)
        && !plan.episodes.iter().any(has_new_options)
        && choose(catalog, manifest, 1).is_ok_and(|old| old.episodes == plan.episodes)
        && manifest.spec.tasks.iter().all(|id| catalog.is_drawn(id))
}

/// Whether a journal's line has a whole play for each entrant, in an episode of the plan.
pub(super) fn holds(
    catalog: &Catalog,
    plan: &EvaluationPlan,
    entrants: &[Entrant],
    played: &PlayedEpisode,
) -> bool {
    let follower = match plan.game() {
        Portfolio::NAME => Portfolio::follower,
        Auction::NAME => Auction::follower,
        _ => Stock::follower,
    };
    let planned = plan.episodes.get(played.episode);
    let Some(follow) = planned.and_then(|planned| follower(catalog, planned)) else { return false };
    let is_whole = |(play, entrant): (&Play, &Entrant)| {
        follow(&entrant.policy, &play.orders).is_some_and(|(stocks, has_ended)| match play.failed {
            Some(_) => entrant.policy.is_users_code(),
            None => {
                has_ended
                    && play.votes.iter().all(|row| row.len() == entrant.seats.len())
                    && [0, play.orders.len() * stocks].contains(&play.votes.len())
            }
        })
    };
    played.plays.len() == entrants.len() && played.plays.iter().zip(entrants).all(is_whole)
}

impl Decisions {
    /// Enters each policy's decisions in the manifest. Fails if some policy's cannot be played.
    pub fn enter_all(
        all: &BTreeMap<String, Self>,
        manifest: &mut Manifest,
        catalog: &Catalog,
    ) -> Result<(), EvalError> {
        if all.is_empty() {
            return Ok(());
        }
        let mut used = vec![Used::default(); all.len()];
        for planned in checked(catalog, manifest)?.episodes {
            let files = all.iter().zip(&mut used);
            if planned.is_portfolio() {
                let opening = catalog.portfolio_episode(&planned.options)?.1;
                for ((policy, decisions), used) in files {
                    let tried = decisions.try_on_portfolio(&opening, used);
                    tried.map_err(|why| EvalError::Refused(format!("{policy}: {why}")))?;
                }
            } else {
                let opening = catalog.stock_episode(&planned.options)?.1;
                for ((_, decisions), used) in files {
                    decisions.try_on_stock(opening.scenario(), used);
                }
            }
        }
        for ((policy, decisions), used) in all.iter().zip(used) {
            manifest.decisions.insert(policy.clone(), decisions.record(policy, &used)?);
        }
        Ok(())
    }
}

/// Fails now for whatever would fail later, before anything is written.
pub(super) fn checked(catalog: &Catalog, manifest: &Manifest) -> Result<EvaluationPlan, EvalError> {
    let (spec, refuse) = (&manifest.spec, |reason: &str| Err(EvalError::refused(reason)));
    spec.check()?;
    let plan = choose(catalog, manifest, manifest.format_version)?;
    let episodes = &plan.episodes;
    let policies = spec.all_policies();
    if manifest.sealed.is_some() && policies.iter().any(|policy| matches!(policy, Policy::File(_)))
    {
        return refuse("a file of decisions cannot play sealed markets, which nobody has seen");
    }
    if plan.is_auction() {
        seat::check_flags(manifest)?;
    } else if let Some(robot) = policies.iter().find(|policy| matches!(policy, Policy::Robot(_))) {
        return refuse(&format!(
            "the policy {robot} plays only an auction, such as --task auction_easy"
        ));
    }
    // The tasks of a split are all alike, as are the episodes of one task.
    let kinds =
        episodes.chunk_by(|a, b| spec.tasks.is_empty() || a.options.task_id == b.options.task_id);
    for first in kinds.filter_map(<[_]>::first) {
        catalog.games().check_options(&first.options).map_err(EnvError::from)?;
        let objection = if first.is_portfolio() {
            catalog.portfolio_episode(&first.options)?;
            Portfolio::objection
        } else if first.is_auction() {
            catalog.auction_episode(&first.options)?;
            Auction::objection
        } else {
            catalog.stock_episode(&first.options)?;
            Stock::objection
        };
        if let Some((policy, why)) =
            policies.iter().find_map(|policy| Some((policy, objection(policy, first)?)))
        {
            return refuse(&format!("the policy {policy} {why}"));
        }
    }
    if episodes.array_windows().any(|[first, second]| first.has_a_client() != second.has_a_client())
    {
        return refuse(
            "some of these tasks have a client and some have none; play each kind in a run of its own",
        );
    }
    if manifest.chart && plan.is_portfolio() {
        return refuse(
            "a portfolio has no one chart; --history 200 gives an agent each stock's bars",
        );
    }
    let names: Vec<_> = policies.iter().map(Policy::to_string).collect();
    if let Some((_, name)) = names.iter().enumerate().find(|(at, name)| names[..*at].contains(name))
    {
        return refuse(&format!("two policies are named {name:?}; give the agent another name"));
    }
    if manifest.chart && !policies.iter().any(Policy::is_users_code) {
        return refuse(
            "--chart needs an agent of your own; a council is sent the chart without it",
        );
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
        return refuse(
            "--walk-forward needs one unbroken span: a --split, --tickers, --from or one task",
        );
    }
    Ok(plan)
}
