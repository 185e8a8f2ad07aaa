//! Reads requests within the server's limits, and refuses them in its one error shape.

use std::sync::Arc;

use axum::body::{Bytes, HttpBody};
use axum::extract::{FromRequest, FromRequestParts, Query, Request};
use axum::http::HeaderValue;
use axum::http::request::Parts;
use http_body_util::LengthLimitError;
use serde_json::{Map, Value};
use stocker_schema::routes::SESSION_HEADER;
use stocker_schema::{Fields, Invalid};

use crate::app::App;
use crate::error::ApiError;

/// Larger bodies are read a few at a time, or many unfinished ones could fill the memory.
const SMALL_BODY_BYTES: u64 = 16 << 10;

/// The session that a request names, if any.
pub(crate) struct SessionId(Option<HeaderValue>);

impl SessionId {
    pub fn get(&self) -> Option<&str> {
        self.0.as_ref()?.to_str().ok()
    }
}

impl<S: Sync> FromRequestParts<S> for SessionId {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, ApiError> {
        let Some(header) = parts.headers.get(SESSION_HEADER) else { return Ok(Self(None)) };
        if header.to_str().is_ok_and(|id| (1..=255).contains(&id.len())) {
            return Ok(Self(Some(header.clone())));
        }
        let msg = "must be 1 to 255 printable ASCII characters";
        Err(ApiError::Invalid(Invalid::field("X-Session-Id", msg, Value::Null).under("header")))
    }
}

/// A whole body, of any content type.
pub(crate) struct Body(pub Bytes);

impl FromRequest<Arc<App>> for Body {
    type Rejection = ApiError;

    async fn from_request(request: Request, app: &Arc<App>) -> Result<Self, ApiError> {
        let limits = app.config.limits;
        if request.body().size_hint().lower() > limits.max_body_bytes as u64 {
            return Err(ApiError::TooLarge(limits.max_body_bytes));
        }
        let is_small =
            request.body().size_hint().upper().is_some_and(|size| size <= SMALL_BODY_BYTES);
        let widest = match request.uri().path() {
            "/state" => app.config.catalog.widest_snapshot(),
            _ => 0,
        };
        let read = async {
            let _turn = if is_small { None } else { Some(app.large_body_slots.acquire().await) };
            axum::body::to_bytes(request.into_body(), limits.max_body_bytes).await
        };
        match tokio::time::timeout(limits.stall_timeout, read).await {
            Ok(Ok(bytes)) => check_width(&bytes, widest).map(|()| Self(bytes)),
            Ok(Err(error)) => Err(match error.into_inner() {
                cause if cause.is::<LengthLimitError>() => {
                    ApiError::TooLarge(limits.max_body_bytes)
                }
                cause => ApiError::BadRequest(format!("the body could not be read: {cause}")),
            }),
            Err(_) => Err(ApiError::Stalled(limits.stall_timeout)),
        }
    }
}

/// Parsed, `[0,0,…]` takes forty times its length. Only a snapshot is wide, and even
/// that has several bytes for each of its values.
fn check_width(body: &[u8], widest_snapshot: u64) -> Result<(), ApiError> {
    let most = SMALL_BODY_BYTES.saturating_add(widest_snapshot.min(body.len() as u64 / 6));
    let marks = body.iter().filter(|byte| matches!(byte, b',' | b'[' | b'{')).count();
    let too_wide =
        || Invalid::value("too_long", format!("must hold at most {most} values"), Value::Null);
    (marks as u64 <= most).then_some(()).ok_or_else(|| ApiError::in_body(too_wide()))
}

impl Body {
    /// No body, or `null`, reads as an empty object.
    pub fn value(&self) -> Result<Value, ApiError> {
        match self.0.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&self.0).trim_ascii() {
            b"" | b"null" => Ok(Value::Object(Map::new())),
            text => serde_json::from_slice(text).map_err(|error| {
                let msg = format!("must be JSON: {error}");
                ApiError::in_body(Invalid::value("json_invalid", msg, Value::Null))
            }),
        }
    }

    /// Reads the body's [`value`](Self::value) with `read`.
    pub fn json<T>(&self, read: impl FnOnce(&Value) -> Result<T, Invalid>) -> Result<T, ApiError> {
        read(&self.value()?).map_err(ApiError::in_body)
    }
}

/// The query string, as an object of strings.
pub(crate) struct Params(Value);

impl<S: Sync> FromRequestParts<S> for Params {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, ApiError> {
        let Query(pairs): Query<Vec<(String, String)>> = Query::try_from_uri(&parts.uri)
            .map_err(|refusal| ApiError::BadRequest(refusal.body_text()))?;
        Ok(Self(pairs.into_iter().collect()))
    }
}

impl Params {
    pub fn read<T>(&self, read: impl FnOnce(&mut Fields<'_>) -> T) -> Result<T, ApiError> {
        let outcome = Fields::of(&self.0).and_then(|mut fields| {
            let value = read(&mut fields);
            fields.finish(value)
        });
        outcome.map_err(|invalid| ApiError::Invalid(invalid.under("query")))
    }
}
