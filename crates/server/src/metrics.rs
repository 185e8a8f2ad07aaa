//! Prometheus metrics. No label holds anything that a client chose.

use std::time::Duration;

use prometheus_client::encoding::EncodeLabelSet;
use prometheus_client::encoding::text::encode;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::Registry;

use crate::memory::Memory;

pub(crate) const CONTENT_TYPE: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

#[derive(Clone, Debug, Default)]
pub(crate) struct EpisodeCounters {
    pub resets: Counter,
    pub steps: Counter,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, EncodeLabelSet)]
struct RequestLabels {
    route: &'static str,
    status: u16,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, EncodeLabelSet)]
struct MemoryLabels {
    part: &'static str,
}

type Durations = Family<RequestLabels, Histogram, fn() -> Histogram>;

pub(crate) struct Metrics {
    registry: Registry,
    durations: Durations,
    sessions: Gauge,
    memory: Family<MemoryLabels, Gauge>,
    pub episodes: EpisodeCounters,
    pub sockets_refused: Counter,
}

impl Metrics {
    pub fn new() -> Self {
        let mut registry = Registry::with_prefix("stocker");
        let durations =
            Durations::new_with_constructor(|| Histogram::new(exponential_buckets(1e-4, 4.0, 11)));
        let (sessions, episodes) = (Gauge::default(), EpisodeCounters::default());
        let sockets_refused = Counter::default();
        registry.register(
            "http_request_seconds",
            "Time to answer, by route and status",
            durations.clone(),
        );
        registry.register("sessions", "Sessions that hold a slot", sessions.clone());
        let memory = Family::default();
        registry.register("memory_bytes", "What is counted against --max-memory", memory.clone());
        registry.register("resets", "Episodes begun, on any transport", episodes.resets.clone());
        registry.register("steps", "Steps taken, on any transport", episodes.steps.clone());
        registry.register(
            "sockets_refused",
            "Sockets turned away at capacity",
            sockets_refused.clone(),
        );
        Self { registry, durations, sessions, memory, episodes, sockets_refused }
    }

    pub fn record_request(&self, route: &'static str, status: u16, took: Duration) {
        self.durations.get_or_create(&RequestLabels { route, status }).observe(took.as_secs_f64());
    }

    pub fn render(&self, active_sessions: usize, memory: &Memory) -> String {
        let Memory { sessions, markets, replies, uploads, .. } = memory;
        for (part, budget) in [
            ("sessions", sessions),
            ("markets", markets),
            ("replies", replies),
            ("uploads", uploads),
        ] {
            self.memory.get_or_create(&MemoryLabels { part }).set(budget.used() as i64);
        }
        self.sessions.set(active_sessions as i64);
        let mut text = String::new();
        // Writing to a string cannot fail.
        let _ = encode(&mut text, &self.registry);
        text
    }
}
