use std::sync::{Arc, OnceLock};

use governor::{DefaultDirectRateLimiter, Quota, RateLimiter};
use serde_json::Value;
use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use crate::config::{Hosting, ServerConfig};
use crate::hall::Hall;
use crate::lanes::Lanes;
use crate::memory::Memory;
use crate::metrics::Metrics;
use crate::session::Sessions;

/// What every handler shares.
pub(crate) struct App {
    pub config: ServerConfig,
    pub sessions: Sessions,
    pub metrics: Metrics,
    pub council_slots: Semaphore,
    pub council_rate: DefaultDirectRateLimiter,
    /// Charts take milliseconds each, so they are kept from filling every core.
    pub chart_slots: Arc<Semaphore>,
    pub takes_every_snapshot: bool,
    pub hall: Option<Hall>,
    /// The OpenAPI document, and the page that is made from it.
    pub document: OnceLock<Value>,
    pub reference: OnceLock<Result<String, minijinja::Error>>,
    pub shutdown: CancellationToken,
    /// Connections and sockets, which a shutdown waits for.
    pub tasks: TaskTracker,
}

impl App {
    pub fn new(config: ServerConfig, hosting: Hosting, shutdown: CancellationToken) -> Self {
        let (limits, metrics) = (config.limits, Metrics::new());
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let Hosting { max_memory_bytes, takes_every_snapshot, contest } = hosting;
        let (memory, lanes) = (Memory::new(max_memory_bytes), Lanes::new(cores, max_memory_bytes));
        Self {
            sessions: Sessions::new(
                Arc::clone(&config.catalog),
                limits,
                memory,
                lanes,
                metrics.episodes.clone(),
            ),
            council_slots: Semaphore::new(limits.council_concurrency.min(Semaphore::MAX_PERMITS)),
            council_rate: RateLimiter::direct(Quota::per_minute(limits.council_per_minute)),
            chart_slots: Arc::new(Semaphore::new(cores.div_ceil(2))),
            takes_every_snapshot,
            hall: contest.map(Hall::new),
            document: OnceLock::new(),
            reference: OnceLock::new(),
            tasks: TaskTracker::new(),
            config,
            metrics,
            shutdown,
        }
    }
}
