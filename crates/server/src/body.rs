//! Reads a request's body within the server's limits. Only the bytes that have arrived are counted,
//! so an upload that stalls keeps nobody waiting.

use std::sync::Arc;

use axum::body::HttpBody;
use axum::extract::{FromRequest, Request};
use http_body_util::BodyExt;
use serde_json::{Map, Value};
use stocker_schema::Invalid;

use crate::app::App;
use crate::budget::Hold;
use crate::error::ApiError;
use crate::hall::Pass;
use crate::memory::{Full, Memory};

/// Smaller bodies are always taken.
const SMALL_BODY_BYTES: u64 = 16 << 10;
/// What a snapshot's text has for each of its values, at the least and at the most.
const SNAPSHOT_BYTES_A_VALUE: [u64; 2] = [4, 32];
const PARSED_BYTES_A_VALUE: u64 = 160;

/// Unless the owner has set a limit on bodies.
const LONGEST_LOG_BYTES: usize = 8 << 20;
/// What a log's text and its moves take, for each of its bytes.
const HELD_BYTES_A_LOGGED_BYTE: u64 = 8;
const MOST_VALUES_IN_A_LINE: u64 = 200_000;

/// A whole body, of any content type.
pub(crate) struct Body {
    pub bytes: Vec<u8>,
    /// It counts the parsed value too.
    _hold: Option<Hold>,
}

impl FromRequest<Arc<App>> for Body {
    type Rejection = ApiError;

    async fn from_request(request: Request, app: &Arc<App>) -> Result<Self, ApiError> {
        let widest = match request.uri().path() {
            "/state" => app.config.catalog.widest_snapshot(),
            _ => 0,
        };
        let moves = if app.takes_every_snapshot {
            widest.saturating_mul(SNAPSHOT_BYTES_A_VALUE[1])
        } else {
            0
        };
        let limit = app
            .config
            .limits
            .max_body_bytes
            .saturating_add(usize::try_from(moves).unwrap_or(usize::MAX));
        let desk = request.extensions().get().map(|pass: &Pass| Arc::clone(&pass.desk));
        let (bytes, mut hold) = read_in_time(request, limit, app).await?;
        if let Some(hold) = &mut hold {
            let length = bytes.len() as u64;
            let values =
                app.sessions.lanes.run(length / 2000, || count_values(&bytes, widest)).await?;
            hold.try_resize(2 * length + PARSED_BYTES_A_VALUE * values)
                .then_some(())
                .ok_or(Full::Uploads)?;
            // A reply may repeat its request several times.
            app.sessions.check_reply(desk.as_ref(), 4 * length)?;
        }
        Ok(Self { bytes, _hold: hold })
    }
}

/// A body that is a log, which may be longer than other bodies.
pub(crate) struct LogBody {
    pub text: String,
    _hold: Option<Hold>,
}

impl FromRequest<Arc<App>> for LogBody {
    type Rejection = ApiError;

    async fn from_request(request: Request, app: &Arc<App>) -> Result<Self, ApiError> {
        let usual = app.config.limits.max_body_bytes;
        let limit = if app.takes_every_snapshot { usual.max(LONGEST_LOG_BYTES) } else { usual };
        let (bytes, mut hold) = read_in_time(request, limit, app).await?;
        let text = encoding_rs::UTF_8.decode(&bytes).0.into_owned();
        if let Some(hold) = &mut hold {
            // One line is parsed at a time, into its fields and its payload's values.
            let marks = |line: &str| line.bytes().filter(|byte| b",[{=".contains(byte)).count();
            let widest = || text.lines().map(marks).max().unwrap_or(0);
            let length = text.len() as u64;
            let values = app.sessions.lanes.run(length / 2000, widest).await as u64;
            if values > MOST_VALUES_IN_A_LINE {
                let reason = "a line of the log is wider than a server takes; use stocker replay";
                return Err(ApiError::BadRequest(reason.to_owned()));
            }
            hold.try_resize(HELD_BYTES_A_LOGGED_BYTE * length + PARSED_BYTES_A_VALUE * values)
                .then_some(())
                .ok_or(Full::Uploads)?;
            app.sessions.check_reply(None, length)?;
        }
        Ok(Self { text, _hold: hold })
    }
}

async fn read_in_time(
    request: Request,
    limit: usize,
    app: &App,
) -> Result<(Vec<u8>, Option<Hold>), ApiError> {
    if request.body().size_hint().lower() > limit as u64 {
        return Err(ApiError::TooLarge(limit));
    }
    let patience = app.config.limits.stall_timeout;
    let read = tokio::time::timeout(patience, read(request, limit, &app.sessions.memory)).await;
    read.map_err(|_| ApiError::Stalled(patience))?
}

/// There is a hold only for a body that is not small.
async fn read(
    request: Request,
    limit: usize,
    memory: &Memory,
) -> Result<(Vec<u8>, Option<Hold>), ApiError> {
    let (mut body, mut bytes, mut hold) = (request.into_body(), Vec::new(), None);
    while let Some(frame) = body.frame().await {
        let frame = frame.map_err(|cause| {
            ApiError::BadRequest(format!("the body could not be read: {cause}"))
        })?;
        bytes.extend_from_slice(frame.data_ref().map_or(&[], AsRef::as_ref));
        if bytes.len() > limit {
            return Err(ApiError::TooLarge(limit));
        }
        if bytes.len() as u64 > SMALL_BODY_BYTES
            && !hold
                .get_or_insert_with(|| memory.uploads.hold(0))
                .try_resize(bytes.capacity() as u64)
        {
            return Err(Full::Uploads.into());
        }
    }
    Ok((bytes, hold))
}

/// Parsed, `[0,0,…]` takes forty times its length. Only a snapshot is wide, and even
/// that has several bytes for each of its values.
fn count_values(body: &[u8], widest_snapshot: u64) -> Result<u64, ApiError> {
    let most =
        SMALL_BODY_BYTES + widest_snapshot.min(body.len() as u64 / SNAPSHOT_BYTES_A_VALUE[0]);
    let marks = body.iter().filter(|byte| matches!(byte, b',' | b'[' | b'{')).count() as u64;
    let too_wide =
        || Invalid::value("too_long", format!("must hold at most {most} values"), Value::Null);
    (marks <= most).then_some(marks).ok_or_else(|| ApiError::in_body(too_wide()))
}

impl Body {
    /// No body, or `null`, reads as an empty object.
    pub fn value(&self) -> Result<Value, ApiError> {
        match self.bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&self.bytes).trim_ascii() {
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
