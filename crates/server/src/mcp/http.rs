//! MCP over HTTP: one request, one JSON reply, and status 200 for JSON-RPC's own errors.

use std::sync::Arc;

use axum::Json;
use axum::extract::State;
use axum::http::header::CONTENT_TYPE;
use axum::http::{HeaderMap, StatusCode};
use axum::response::IntoResponse;
use schemars::JsonSchema;
use serde_json::{Map, Value};
use stocker_schema::routes::SessionClosed;

use super::{Caller, Outcome, answer_text};
use crate::app::App;
use crate::body::Body;
use crate::error::ApiError;
use crate::extract::{Sender, SessionId};
use crate::session::{Closed, Name};

pub(crate) const SESSION_HEADER: &str = "mcp-session-id";

/// A JSON-RPC 2.0 request.
#[derive(JsonSchema)]
#[schemars(rename = "JsonRpcRequest")]
#[expect(dead_code, reason = "it describes the body for OpenAPI")]
pub(crate) struct Request {
    /// The protocol's version, which must be `2.0`.
    #[schemars(extend("const" = "2.0"))]
    jsonrpc: String,
    /// Such as `initialize`, `ping`, `tools/list`, `tools/call` or `openenv/session/create`.
    #[schemars(example = &"tools/list")]
    method: String,
    /// A string or a number, which the response repeats. A notification has none.
    id: Option<Value>,
    /// The method's parameters. For `tools/call` they are the tool's `name` and its `arguments`.
    params: Option<Map<String, Value>>,
}

/// A JSON-RPC 2.0 response, with either a result or an error.
#[derive(JsonSchema)]
#[schemars(rename = "JsonRpcResponse")]
#[expect(dead_code, reason = "it describes the body for OpenAPI")]
pub(crate) struct Response {
    /// Always `2.0`.
    jsonrpc: String,
    /// The request's; null if it had none, or could not be read.
    id: Value,
    /// What the method returned. Absent after an error.
    #[schemars(skip_serializing_if = "Option::is_none")]
    result: Option<Map<String, Value>>,
    /// Its `code` and its `message`. Absent after a success.
    #[schemars(skip_serializing_if = "Option::is_none")]
    error: Option<Map<String, Value>>,
}

pub(crate) async fn post(
    State(app): State<Arc<App>>,
    named: SessionId,
    headers: HeaderMap,
    body: Body,
) -> Result<axum::response::Response, ApiError> {
    let standard = standard_session(&headers);
    let name = Name { id: standard.or(named.name().id), ..named.name() };
    // The standard has a client begin anew when it gets 404.
    if standard.is_some() && app.sessions.find(name).is_none() {
        return Err(unknown_session());
    }
    let Outcome { body, new_session } = answer_text(&app, Caller::Http(name), &body.bytes).await;
    Ok(match body {
        Some(body) => (
            new_session.map(|id| [(SESSION_HEADER, id)]),
            [(CONTENT_TYPE, "application/json")],
            body,
        )
            .into_response(),
        None => StatusCode::ACCEPTED.into_response(),
    })
}

pub(crate) async fn close_session(
    State(app): State<Arc<App>>,
    sender: Sender,
    headers: HeaderMap,
) -> Result<Json<SessionClosed>, ApiError> {
    match standard_session(&headers).map(|id| app.sessions.close(sender.naming(Some(id)))) {
        Some(Closed::Now | Closed::WithItsSocket) => Ok(Json(SessionClosed { closed: true })),
        Some(Closed::Unknown) | None => Err(unknown_session()),
    }
}

fn standard_session(headers: &HeaderMap) -> Option<&str> {
    headers.get(SESSION_HEADER).map(|id| id.to_str().unwrap_or_default())
}

fn unknown_session() -> ApiError {
    ApiError::NotFound(
        "Mcp-Session-Id: must name a live session; send initialize to make one".into(),
    )
}
