//! One HTTP exchange with the server.

use std::time::Duration;

use reqwest::header::{AUTHORIZATION, HeaderMap};
use reqwest::{Client, Url};
use serde_json::Value;
use stocker_net::{SetupError, describe_failure, http_client, read_bounded, retry_after, web_url};

use crate::error::CallError;
use crate::options::EndpointOptions;

const MAX_REPLY_BYTES: usize = 8 << 20;
const REDACTED: &str = "[redacted]";
pub(crate) const CHAT_ROUTE: &str = "/chat/completions";

#[derive(Debug)]
pub(crate) struct Transport {
    client: Client,
    root: Url,
    headers: HeaderMap,
    /// The key, and any credential in the URL.
    secrets: Vec<String>,
}

#[derive(Debug)]
pub(crate) struct Response {
    pub status: u16,
    pub retry_after: Duration,
    /// With every secret taken out.
    pub body: String,
}

/// Why there is no response.
#[derive(Debug)]
pub(crate) enum NoResponse {
    NoConnection(String),
    /// A time-out or a broken connection.
    OnTheWay(String),
    TooLong,
}

impl Response {
    pub fn is_success(&self) -> bool {
        (200..300).contains(&self.status)
    }
}

impl From<reqwest::Error> for NoResponse {
    fn from(error: reqwest::Error) -> Self {
        let is_refused = error.is_connect() && !error.is_timeout();
        (if is_refused { Self::NoConnection } else { Self::OnTheWay })(describe_failure(error))
    }
}

impl From<&NoResponse> for CallError {
    fn from(lost: &NoResponse) -> Self {
        match lost {
            NoResponse::NoConnection(cause) => Self::Unreachable(cause.clone()),
            NoResponse::OnTheWay(cause) => Self::Failing(cause.clone()),
            NoResponse::TooLong => {
                Self::Failing(format!("a reply is longer than {} MiB", MAX_REPLY_BYTES >> 20))
            }
        }
    }
}

impl Transport {
    pub fn new(options: &EndpointOptions) -> Result<Self, SetupError> {
        let root = api_root(&options.base_url).ok_or(SetupError::BaseUrl)?;
        let mut headers = HeaderMap::new();
        if let Some(key) = &options.api_key {
            headers.insert(AUTHORIZATION, key.bearer()?);
            // On this route Azure takes a key from here, and only an Entra token as a Bearer.
            if is_azure_deployment(root.path()) {
                headers.insert("api-key", key.header()?);
            }
        }
        let key = options.api_key.iter().map(|key| key.expose().to_owned());
        let secrets = key.chain(secrets_in(&root)).filter(|secret| !secret.is_empty()).collect();
        Ok(Self { client: http_client(&root, options.timeout)?, root, headers, secrets })
    }

    /// A POST of `body`, or a GET.
    pub async fn send(&self, route: &str, body: Option<&Value>) -> Result<Response, NoResponse> {
        let mut url = self.root.clone();
        url.set_path(&format!("{}{route}", self.root.path().trim_end_matches('/')));
        let request = match body {
            Some(body) => self.client.post(url).json(body),
            None => self.client.get(url),
        };
        let response = request.headers(self.headers.clone()).send().await?;
        let (status, retry_after) = (response.status(), retry_after(&response).unwrap_or_default());
        let bytes = read_bounded(response, MAX_REPLY_BYTES).await?.ok_or(NoResponse::TooLong)?;
        // Servers echo keys in errors. A short one is a placeholder, and may be an ordinary word.
        let mut body = String::from_utf8_lossy(&bytes).into_owned();
        for secret in &self.secrets {
            if secret.len() >= 8 {
                body = body.replace(secret, REDACTED);
            } else if !status.is_success() {
                body = without_word(&body, secret);
            }
        }
        Ok(Response { status: status.as_u16(), retry_after, body })
    }
}

/// A password, and any key in the query.
pub fn secrets_in(url: &Url) -> impl Iterator<Item = String> {
    let in_query = url.query_pairs().filter(|(name, _)| name.to_lowercase().ends_with("key"));
    url.password().map(str::to_owned).into_iter().chain(in_query.map(|(_, key)| key.into_owned()))
}

fn without_word(text: &str, word: &str) -> String {
    let joins = |next: Option<char>| next.is_some_and(|c| c.is_alphanumeric() || c == '_');
    let (mut kept, mut from) = (String::new(), 0);
    for (start, _) in text.match_indices(word) {
        let end = start + word.len();
        if !joins(text[..start].chars().next_back()) && !joins(text[end..].chars().next()) {
            kept.extend([&text[from..start], REDACTED]);
            from = end;
        }
    }
    kept + &text[from..]
}

/// Adds `/v1`, unless the path names a version or a deployment, or is that of the chat route.
pub fn api_root(base_url: &str) -> Option<Url> {
    let mut url = web_url(base_url)?;
    let path = url.path().trim_end_matches('/');
    let is_version =
        |part: &str| part.strip_prefix('v').is_some_and(|rest| rest.starts_with(char::is_numeric));
    let root = match path.strip_suffix(CHAT_ROUTE) {
        Some(root) => root.to_owned(),
        None if is_azure_deployment(path) || path.split('/').any(is_version) => path.to_owned(),
        None => format!("{path}/v1"),
    };
    url.set_path(&root);
    Some(url)
}

fn is_azure_deployment(path: &str) -> bool {
    path.contains("/openai/deployments/")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_short_key_spoils_no_word_that_holds_it() {
        assert_eq!(without_word("x: max_tokens, 'x'", "x"), "[redacted]: max_tokens, '[redacted]'");
    }

    #[test]
    fn a_base_url_may_leave_out_its_version() {
        let cases = [
            ("http://localhost:8000", Some("http://localhost:8000/v1")),
            ("http://localhost:8000/v1/", Some("http://localhost:8000/v1")),
            ("http://localhost/v1/chat/completions", Some("http://localhost/v1")),
            ("http://localhost/inference/chat/completions", Some("http://localhost/inference")),
            ("https://localhost/vllm?tenant=a", Some("https://localhost/vllm/v1?tenant=a")),
            ("https://localhost/v1beta/openai/", Some("https://localhost/v1beta/openai")),
            (
                "http://localhost/openai/deployments/a",
                Some("http://localhost/openai/deployments/a"),
            ),
            ("localhost:8000", None),
        ];
        for (given, expected) in cases {
            assert_eq!(api_root(given).as_ref().map(Url::as_str), expected);
        }
    }
}
