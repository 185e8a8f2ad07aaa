//! An HTTP client, and care with its replies.

use std::error::Error;
use std::time::Duration;

use jiff::Timestamp;
use reqwest::header::RETRY_AFTER;
use reqwest::{Client, ClientBuilder, Response, Url, redirect};

use crate::SetupError;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

/// `None` unless `text` is an http or https URL.
pub fn web_url(text: &str) -> Option<Url> {
    Url::parse(text.trim()).ok().filter(|url| matches!(url.scheme(), "http" | "https"))
}

/// A client for `url` that follows no redirect, so that a key goes nowhere else.
pub fn http_client(url: &Url, timeout: Duration) -> Result<Client, SetupError> {
    let builder = Client::builder()
        .timeout(timeout)
        .connect_timeout(timeout.min(CONNECT_TIMEOUT))
        // Shorter than servers keep a connection, so that none is reused just as it closes.
        .pool_idle_timeout(Duration::from_secs(4))
        .redirect(redirect::Policy::none());
    build(builder, url)
}

/// A client for a public file at `url`. It follows redirects, and waits as long as bytes keep coming.
pub fn download_client(url: &Url) -> Result<Client, SetupError> {
    let builder = Client::builder()
        .connect_timeout(CONNECT_TIMEOUT)
        .read_timeout(Duration::from_secs(60))
        .user_agent(concat!("stocker/", env!("CARGO_PKG_VERSION")))
        .https_only(url.scheme() == "https");
    build(builder, url)
}

fn build(mut builder: ClientBuilder, url: &Url) -> Result<Client, SetupError> {
    // This fails only if a provider is installed already.
    #[expect(deprecated, reason = "the provider with post-quantum key exchange builds too slowly")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    if url.scheme() == "http" {
        // Plain HTTP must work on a machine that has no root certificates.
        builder = builder.tls_certs_only([]);
    }
    builder.build().map_err(|error| SetupError::Client(describe_failure(error)))
}

/// The root cause of `error`, without the URL, which may hold credentials.
pub fn describe_failure(error: reqwest::Error) -> String {
    if error.is_timeout() {
        return "the request timed out".to_owned();
    }
    let error = error.without_url();
    let causes = std::iter::successors(Some(&error as &dyn Error), |&error| error.source());
    causes.last().map(ToString::to_string).unwrap_or_default()
}

/// The wait that a reply asks for, in seconds or as a date.
pub fn retry_after(response: &Response) -> Option<Duration> {
    let text = response.headers().get(RETRY_AFTER)?.to_str().ok()?.trim();
    match text.parse() {
        Ok(seconds) => Duration::try_from_secs_f64(seconds).ok(),
        Err(_) => {
            let moment = jiff::fmt::rfc2822::parse(text).ok()?.timestamp();
            moment.duration_since(Timestamp::now()).try_into().ok()
        }
    }
}

/// The body, or `None` if it is longer than `most_bytes`.
pub async fn read_bounded(
    mut response: Response,
    most_bytes: usize,
) -> reqwest::Result<Option<Vec<u8>>> {
    let mut bytes = Vec::new();
    while let Some(chunk) = response.chunk().await? {
        bytes.extend_from_slice(&chunk);
        if bytes.len() > most_bytes {
            return Ok(None);
        }
    }
    Ok(Some(bytes))
}
