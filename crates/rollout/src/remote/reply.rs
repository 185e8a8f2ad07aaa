//! Reads a server's reply, and says whether a request that failed is worth sending again.

use std::time::Duration;

use reqwest::{RequestBuilder, StatusCode};
use serde::de::DeserializeOwned;
use stocker_net::{describe_failure, read_bounded, retry_after};
use stocker_schema::routes::{Detail, ErrorBody};
use stocker_schema::text::{clip, one_line};

use crate::error::RolloutError;

/// Far above any observation or chart.
const MAX_REPLY_BYTES: usize = 8 << 20;

/// The body of a successful reply, or why there is none.
pub(super) type Attempt = Result<Vec<u8>, (Miss, RolloutError)>;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Miss {
    /// With how long it asked to be left alone.
    Busy(Duration),
    /// Nothing took the connection.
    Absent,
    /// The request may or may not have arrived.
    Lost,
    Conflict,
    Refused,
}

pub(super) async fn attempt(request: RequestBuilder) -> Attempt {
    let response = request.send().await.map_err(unreachable)?;
    let (status, asked) = (response.status(), retry_after(&response).unwrap_or_default());
    let body = read_bounded(response, MAX_REPLY_BYTES).await.map_err(unreachable)?;
    let too_long = || failure(&format!("gave a reply of over {} MiB", MAX_REPLY_BYTES >> 20));
    let body = body.ok_or_else(|| (Miss::Refused, too_long()))?;
    let miss = match status {
        _ if status.is_success() => return Ok(body),
        StatusCode::SERVICE_UNAVAILABLE | StatusCode::TOO_MANY_REQUESTS => Miss::Busy(asked),
        StatusCode::BAD_GATEWAY | StatusCode::GATEWAY_TIMEOUT => Miss::Lost,
        StatusCode::CONFLICT => Miss::Conflict,
        _ => Miss::Refused,
    };
    Err((miss, refusal(status, &body)))
}

pub(super) fn parse<T: DeserializeOwned>(reply: &[u8]) -> Result<T, RolloutError> {
    serde_json::from_slice(reply)
        .map_err(|error| failure(&format!("gave no Stocker reply: {error}")))
}

fn refusal(status: StatusCode, body: &[u8]) -> RolloutError {
    let reason = match serde_json::from_slice(body) {
        _ if status == 401 => {
            "set STOCKER_API_KEY to its key, or in a contest to your token".to_owned()
        }
        Ok(ErrorBody { detail: Detail::Message(message) }) => message,
        Ok(ErrorBody { detail: Detail::Fields(invalid) }) => invalid.to_string(),
        Err(_) if matches!(status.as_u16(), 502..=504) => "it is starting, or away".to_owned(),
        Err(_) => "it does not seem to be a Stocker server".to_owned(),
    };
    failure(&format!("answered {}: {reason}", status.as_u16()))
}

fn unreachable(error: reqwest::Error) -> (Miss, RolloutError) {
    let miss = if error.is_connect() { Miss::Absent } else { Miss::Lost };
    (miss, failure(&format!("cannot be reached: {}", describe_failure(error))))
}

pub(super) fn failure(what: &str) -> RolloutError {
    RolloutError::Other(format!("the environment server {}", one_line(&clip(what, 600))))
}
