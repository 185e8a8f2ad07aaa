//! What only an evaluation with a client has: how each policy served it.

use std::collections::BTreeMap;

use serde::Serialize;
use stocker_schema::mandate::{Mandate, Review, RuleKind};

use crate::stats::mean;

/// One entrant's, in one episode.
pub(super) struct Service {
    pub review: Review,
    /// The sum of the steps' rewards.
    pub reward: f64,
    /// As a share of the starting cash.
    pub fines: f64,
    pub breaches: BTreeMap<RuleKind, u64>,
    /// In the first episode, which the report draws.
    pub story: Option<Story>,
}

#[derive(Default)]
pub(super) struct Story {
    /// The adjusted value as a multiple of the starting cash: at the start, and after each step.
    pub curve: Vec<f64>,
    /// The steps that had a breach.
    pub breached: Vec<u64>,
    /// Each as it was given, with the last step on which it stood.
    pub mandates: Vec<(Mandate, u64)>,
}

/// Means over the episodes. Here the benchmarks serve the client too, and pay its fines.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct ClientFigures {
    pub reward: f64,
    /// Each part by its name, and `total`.
    pub rubric: BTreeMap<&'static str, f64>,
    /// The share of the episodes that reached every milestone.
    pub success_rate: f64,
    /// As a share of the starting cash.
    pub fines: f64,
    /// In all the episodes together, by the kind of rule.
    pub breaches: BTreeMap<RuleKind, u64>,
}

impl ClientFigures {
    /// `None` without a client.
    pub(super) fn of(services: &[Service]) -> Option<Self> {
        let average = |of: &dyn Fn(&Service) -> f64| mean(services.iter().map(of)).unwrap_or(0.0);
        let names = services.first()?.review.rubric.parts().map(|(name, _)| name);
        let part = |(at, name): (usize, _)| {
            (name, average(&|service| service.review.rubric.parts()[at].1))
        };
        let mut breaches = BTreeMap::new();
        for (kind, count) in services.iter().flat_map(|service| &service.breaches) {
            *breaches.entry(*kind).or_default() += count;
        }
        Some(Self {
            reward: average(&|service| service.reward),
            rubric: names.into_iter().enumerate().map(part).collect(),
            success_rate: average(&|service| service.review.success.into()),
            fines: average(&|service| service.fines),
            breaches,
        })
    }
}
