//! A run that has been played to its end, without the agents that failed in it.

use std::sync::Arc;

use serde::Serialize;
use stocker_env::{Catalog, EvaluationPlan};

use super::manifest::{Manifest, Spec};
use super::policy::Entrant;
use crate::journal::PlayedEpisode;

pub(super) struct Run<'a> {
    pub catalog: &'a Arc<Catalog>,
    pub manifest: &'a Manifest,
    pub plan: &'a EvaluationPlan,
    /// The manifest's spec, with only the policies that finished every episode.
    pub standing: Spec,
    /// Those of `standing`.
    pub entrants: Vec<Entrant>,
    /// In order, with a play for each entrant.
    pub played: Vec<PlayedEpisode>,
    pub failed: Vec<Failure>,
}

/// An agent that gets no figures. Those of its other episodes would reward it for crashing when it loses.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Failure {
    pub name: String,
    pub cause: String,
}

impl Failure {
    pub(super) fn warning(&self, manifest: &Manifest) -> String {
        let Self { name, cause } = self;
        let advice = match manifest.sealed {
            Some(_) => "It has seen these markets, so begin another sealed run in a new folder.",
            None => "Run it again in the same folder to go on from where it stopped.",
        };
        format!("{name} has no figures, since {cause}. {advice}")
    }
}

impl<'a> Run<'a> {
    pub fn new(
        catalog: &'a Arc<Catalog>,
        manifest: &'a Manifest,
        plan: &'a EvaluationPlan,
        mut played: Vec<PlayedEpisode>,
    ) -> Self {
        let (mut standing, mut failed) = (manifest.spec.clone(), Vec::new());
        // From the last, so that removing a play moves none that is yet to be looked at.
        for (index, policy) in manifest.spec.all_policies().into_iter().enumerate().rev() {
            let cause = played.iter().find_map(|episode| episode.plays[index].failed.clone());
            let Some(cause) = cause else { continue };
            played.iter_mut().for_each(|episode| drop(episode.plays.remove(index)));
            standing.policies.retain(|other| *other != policy);
            standing.baseline.take_if(|baseline| *baseline == policy);
            failed.insert(0, Failure { name: policy.to_string(), cause });
        }
        let entrants = standing.entrants(|policy| manifest.procedure_of(policy).seats);
        Self { catalog, manifest, plan, standing, entrants, played, failed }
    }
}
