//! What every caller of a web service needs: a key, a client, and a rule for trying again.

mod backoff;
mod http;
mod secret;

pub use backoff::Backoff;
pub use http::{describe_failure, http_client, read_bounded, retry_after, web_url};
pub use secret::Secret;

/// No request can be made.
#[derive(Debug, thiserror::Error)]
pub enum ClientError {
    #[error("the API key holds characters that an HTTP header cannot carry")]
    Key,
    #[error("no HTTP client could be made: {0}")]
    Build(String),
}
