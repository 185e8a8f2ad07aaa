//! What every caller of a web service needs: a key, a client, and a rule for trying again.

mod backoff;
mod error;
mod http;
mod secret;

pub use backoff::Backoff;
pub use error::SetupError;
pub use http::{
    describe_failure, download_client, http_client, read_bounded, retry_after, web_url,
};
pub use secret::Secret;
