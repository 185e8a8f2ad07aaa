use std::num::NonZeroU32;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use stocker_contest::Contest;
use stocker_council::Council;
use stocker_env::Catalog;
use stocker_net::Secret;

use crate::memory::Memory;

#[derive(Debug)]
pub struct ServerConfig {
    pub catalog: Arc<Catalog>,
    pub council: Council,
    pub limits: Limits,
    /// Where `/training/metrics` looks for the results of `stocker eval`.
    pub runs_folder: PathBuf,
    /// If set, every route but `/health` and the page's asks for it.
    pub api_key: Option<Secret>,
    /// The web origins that may call the server; `*` stands for all.
    pub allowed_origins: Vec<String>,
}

#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// Sockets and named sessions together. The default session is not counted.
    pub max_sessions: usize,
    /// A session that is silent for this long is dropped.
    pub idle_timeout: Duration,
    /// Pings keep proxies from dropping a quiet socket, and let TCP notice a peer that has gone.
    /// No pong is demanded: a client that is blocked in a model call cannot send one.
    pub ping_interval: Duration,
    pub max_body_bytes: usize,
    pub max_frame_bytes: usize,
    /// How long a peer may take to send a request, or to accept part of a reply.
    pub stall_timeout: Duration,
    /// Requests to `/council` that may be waiting for a model at once.
    pub council_concurrency: usize,
    pub council_per_minute: NonZeroU32,
}

/// More settings, which may be added to. Begin with the default.
#[derive(Debug)]
#[non_exhaustive]
pub struct Hosting {
    /// For the sessions, and the large requests and replies under way.
    pub max_memory_bytes: u64,
    /// `POST /state` takes the longest snapshot that the server can give, whatever `max_body_bytes` is.
    pub takes_every_snapshot: bool,
    /// If set, nothing else can be played.
    pub contest: Option<Contest>,
}

impl Default for Hosting {
    fn default() -> Self {
        Self { max_memory_bytes: 1_000_000_000, takes_every_snapshot: false, contest: None }
    }
}

impl Hosting {
    /// Fails, saying why, if the memory is too small for an episode of the contest.
    pub fn check(&self) -> Result<(), String> {
        let Some(contest) = &self.contest else { return Ok(()) };
        let fits = Memory::new(self.max_memory_bytes).check_episode(contest.footprint());
        fits.map_err(|why| format!("the contest's steps {why}"))
    }
}
