//! One HTTP exchange with the endpoint, and what its failure means.

use std::time::Duration;

use reqwest::header::{AUTHORIZATION, HeaderValue};
use reqwest::{Client, Url};
use serde_json::Value;

use super::wire;
use crate::client::{Secret, describe_failure, http_client, read_bounded, retry_after};
use crate::error::{CouncilError, SetupError};

const MAX_REPLY_BYTES: usize = 8 << 20;

#[derive(Clone, Debug)]
pub(super) enum Failure {
    Status {
        status: u16,
        message: String,
        retry_after: Duration,
    },
    /// A time-out, a broken connection or a garbled body.
    Passing(String),
    Final(CouncilError),
}

impl Failure {
    pub fn may_pass(&self) -> bool {
        match self {
            // OpenAI answers 429 for a spent quota as well as for a rush.
            Self::Status { status: 429, message, .. } => !message.contains("insufficient_quota"),
            Self::Status { status, .. } => matches!(status, 408 | 500 | 502..),
            Self::Passing(_) => true,
            Self::Final(_) => false,
        }
    }

    pub fn retry_after(&self) -> Duration {
        if let Self::Status { retry_after, .. } = self { *retry_after } else { Duration::ZERO }
    }
}

impl From<Failure> for CouncilError {
    fn from(failure: Failure) -> Self {
        match failure {
            Failure::Status { status, mut message, retry_after } => {
                if !retry_after.is_zero() {
                    message.push_str(&format!(" (Retry-After: {} s)", retry_after.as_secs()));
                }
                Self::Refused { status, message }
            }
            Failure::Passing(cause) => Self::Failing(cause),
            Failure::Final(error) => error,
        }
    }
}

impl From<reqwest::Error> for Failure {
    fn from(error: reqwest::Error) -> Self {
        if error.is_connect() && !error.is_timeout() {
            Self::Final(CouncilError::Unreachable(describe_failure(error)))
        } else {
            Self::Passing(describe_failure(error))
        }
    }
}

#[derive(Debug)]
pub(super) struct Transport {
    client: Client,
    base: Url,
    key: Option<(Secret, HeaderValue)>,
}

impl Transport {
    pub fn new(base_url: &str, key: Option<Secret>, timeout: Duration) -> Result<Self, SetupError> {
        let base = api_root(base_url).ok_or(SetupError::BaseUrl)?;
        let key = key.map(|key| key.bearer().map(|header| (key, header))).transpose()?;
        Ok(Self { client: http_client(&base, timeout)?, base, key })
    }

    /// The body of a successful reply to a POST of `body`, or to a GET.
    pub async fn send(&self, route: &str, body: Option<&Value>) -> Result<String, Failure> {
        let mut url = self.base.clone();
        url.set_path(&format!("{}/{route}", self.base.path()));
        let mut request = match body {
            Some(body) => self.client.post(url).json(body),
            None => self.client.get(url),
        };
        if let Some((_, header)) = &self.key {
            request = request.header(AUTHORIZATION, header);
        }
        let response = request.send().await?;
        let (status, retry_after) = (response.status(), retry_after(&response).unwrap_or_default());
        let Some(bytes) = read_bounded(response, MAX_REPLY_BYTES).await? else {
            let cause = format!("a reply is longer than {} MiB", MAX_REPLY_BYTES >> 20);
            return Err(Failure::Final(CouncilError::Failing(cause)));
        };
        let mut text = String::from_utf8_lossy(&bytes).into_owned();
        // Servers echo keys in errors. A short one is a placeholder, and may be an ordinary word.
        let key = self.key.as_ref().map(|(key, _)| key.expose());
        if let Some(key) = key.filter(|key| key.len() >= 8 || !status.is_success()) {
            text = text.replace(key, "[redacted]");
        }
        if status.is_success() {
            return Ok(text);
        }
        Err(Failure::Status {
            status: status.as_u16(),
            message: wire::error_message(&text),
            retry_after,
        })
    }
}

/// Adds `/v1` unless the path names a version, as `/v1` and `/v1beta/openai` do.
fn api_root(base_url: &str) -> Option<Url> {
    let mut url =
        Url::parse(base_url.trim()).ok().filter(|url| matches!(url.scheme(), "http" | "https"))?;
    let path = url.path().trim_end_matches('/').trim_end_matches("/chat/completions").to_owned();
    let is_version =
        |part: &str| part.strip_prefix('v').is_some_and(|rest| rest.starts_with(char::is_numeric));
    url.set_path(&if path.split('/').any(is_version) { path } else { format!("{path}/v1") });
    Some(url)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_base_url_may_leave_out_its_version() {
        let cases = [
            ("http://localhost:8000", Some("http://localhost:8000/v1")),
            ("http://localhost:8000/v1/", Some("http://localhost:8000/v1")),
            ("http://localhost/v1/chat/completions", Some("http://localhost/v1")),
            ("https://localhost/vllm?tenant=a", Some("https://localhost/vllm/v1?tenant=a")),
            ("https://localhost/v1beta/openai/", Some("https://localhost/v1beta/openai")),
            ("localhost:8000", None),
        ];
        for (given, expected) in cases {
            assert_eq!(api_root(given).as_ref().map(Url::as_str), expected);
        }
    }
}
