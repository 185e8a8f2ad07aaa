//! Asks one web service for JSON, at its pace.

use std::time::Duration;

use backon::{ExponentialBuilder, Retryable};
use reqwest::header::{HeaderMap, HeaderValue, USER_AGENT};
use reqwest::{Client, Url};
use serde::de::DeserializeOwned;
use serde_json::Value;
use stocker_net::{Secret, describe_failure, http_client, read_bounded, retry_after};
use stocker_schema::text::{clip, one_line};
use tokio::time::Instant;

use super::error::FetchError;
use crate::error::ImportError;

const TIMEOUT: Duration = Duration::from_secs(60);
const LONGEST_WAIT: Duration = Duration::from_secs(120);
const MAX_REPLY_BYTES: usize = 128 << 20;

pub(super) struct Service {
    client: Client,
    pub headers: HeaderMap,
    /// It is kept out of messages, since a service may repeat it.
    key: Option<Secret>,
    pause: Duration,
    next_turn: Instant,
}

impl Service {
    pub fn new(url: &Url, key: Option<&Secret>, pause: Duration) -> Result<Self, ImportError> {
        let client =
            http_client(url, TIMEOUT).map_err(|error| ImportError::Refused(error.to_string()))?;
        let agent = HeaderValue::from_static(concat!("stocker/", env!("CARGO_PKG_VERSION")));
        let headers = HeaderMap::from_iter([(USER_AGENT, agent)]);
        Ok(Self { client, headers, key: key.cloned(), pause, next_turn: Instant::now() })
    }

    /// `path` is added to `base` a segment at a time, so no name can lead elsewhere.
    pub async fn get<T: DeserializeOwned>(
        &mut self,
        base: &Url,
        path: &[&str],
        query: &[(&str, &str)],
    ) -> Result<T, FetchError> {
        let mut url = base.clone();
        url.path_segments_mut().map_err(|()| FetchError::BadUrl)?.pop_if_empty().extend(path);
        if !query.is_empty() {
            url.query_pairs_mut().extend_pairs(query);
        }
        tokio::time::sleep_until(self.next_turn).await;
        let body = (|| self.attempt(&url))
            .retry(ExponentialBuilder::new().with_max_times(4))
            .sleep(tokio::time::sleep)
            .adjust(|failure, planned| {
                Some(planned?.max(failure.retry_after()?)).filter(|wait| *wait <= LONGEST_WAIT)
            })
            .await;
        self.next_turn = Instant::now() + self.pause;
        let body = body?;
        serde_json::from_slice(&body).map_err(|error| FetchError::Undocumented {
            line: error.line(),
            column: error.column(),
            reason: self.reason(&body),
        })
    }

    async fn attempt(&self, url: &Url) -> Result<Vec<u8>, FetchError> {
        let broken = |error| FetchError::Unreachable {
            host: url.host_str().unwrap_or_default().to_owned(),
            cause: describe_failure(error),
        };
        let reply = self
            .client
            .get(url.clone())
            .headers(self.headers.clone())
            .send()
            .await
            .map_err(broken)?;
        let (status, asked) = (reply.status(), retry_after(&reply).unwrap_or_default());
        let body = read_bounded(reply, MAX_REPLY_BYTES).await.map_err(broken)?;
        let body = body.ok_or(FetchError::TooLong { limit: MAX_REPLY_BYTES })?;
        if status.is_success() {
            return Ok(body);
        }
        Err(FetchError::Refused { status, reason: self.reason(&body), retry_after: asked })
    }

    /// Tiingo explains itself in `detail`, and FRED in `error_message`.
    fn reason(&self, body: &[u8]) -> String {
        let json: Value = serde_json::from_slice(body).unwrap_or_default();
        let stated = ["detail", "error_message"].iter().find_map(|key| json.get(key)?.as_str());
        let mut text =
            stated.map_or_else(|| String::from_utf8_lossy(body).into_owned(), str::to_owned);
        if let Some(key) = &self.key {
            text = text.replace(key.expose(), "[redacted]");
        }
        one_line(&clip(text.trim(), 300))
    }
}

pub(super) fn required<'a, T>(
    credential: Option<&'a T>,
    advice: &str,
) -> Result<&'a T, ImportError> {
    credential.ok_or_else(|| ImportError::Refused(advice.to_owned()))
}

pub(super) fn header(value: &str, variable: &str) -> Result<HeaderValue, ImportError> {
    HeaderValue::try_from(value)
        .map_err(|_| ImportError::Refused(format!("{variable} must be one line of plain text")))
}
