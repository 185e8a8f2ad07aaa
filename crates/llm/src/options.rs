use std::sync::Arc;
use std::time::Duration;

use stocker_net::Secret;

use crate::trace::Trace;
use crate::usage::Budget;

/// Where the server is, and how much may be asked of it.
#[derive(Clone, Debug)]
pub struct EndpointOptions {
    /// With or without `/v1`, or the whole URL of the chat route.
    pub base_url: String,
    pub api_key: Option<Secret>,
    /// For each call.
    pub timeout: Duration,
    /// How often a call that failed in passing is sent again.
    pub retries: usize,
    pub max_in_flight: usize,
    pub budget: Budget,
}

/// What a client does beyond sending each prompt as it is.
#[derive(Clone, Debug, Default)]
pub struct ClientOptions {
    /// The limit of every reply. Without it, a prompt's own is raised if thinking uses it up.
    pub reply_tokens: Option<u32>,
    pub reasoning_effort: Option<String>,
    /// How long to go on after the retries, at a rate limit or a server that has answered before.
    pub patience: Duration,
    /// Every request and reply is appended to it.
    pub trace: Option<Arc<Trace>>,
}
