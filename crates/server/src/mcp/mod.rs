//! MCP in its two dialects: OpenEnv's, with its own session methods, and the standard one.
//!
//! They disagree on errors. OpenEnv's client never looks at `is_error`, so a failed tool is a
//! JSON-RPC error there. In the standard it is a result, so that the model gets to read it.

mod http;
mod tools;

use std::fmt::Display;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use serde_json::{Value, json};

pub(crate) use self::http::{Request, Response, SESSION_HEADER, close_session, post};
use self::tools::CallError;
use crate::app::App;
use crate::memory::Full;
use crate::session::{Closed, Desk, Name, Session, SessionError};

/// Oldest first.
const PROTOCOL_VERSIONS: [&str; 4] = ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"];

#[derive(Clone, Copy)]
pub(crate) enum Caller<'a> {
    Socket(&'a Arc<Session>),
    /// With the session that the request's headers name.
    Http(Name<'a>),
}

pub(crate) struct Outcome {
    /// `None` for a notification.
    pub body: Option<String>,
    /// The session that `initialize` made.
    pub new_session: Option<String>,
}

pub(crate) struct RpcError(i32, String);

impl RpcError {
    pub fn invalid_request(reason: impl Display) -> Self {
        Self(-32600, reason.to_string())
    }

    fn invalid_params(reason: impl Display) -> Self {
        Self(-32602, reason.to_string())
    }

    fn unknown_session() -> Self {
        Self::invalid_params("unknown session: it was never made, or has expired")
    }

    pub fn reply(self, id: &Value) -> Value {
        json!({"jsonrpc": "2.0", "id": id, "error": {"code": self.0, "message": self.1}})
    }
}

impl From<Full> for RpcError {
    fn from(full: Full) -> Self {
        Self(-32000, full.to_string())
    }
}

impl From<SessionError> for RpcError {
    fn from(error: SessionError) -> Self {
        match error {
            SessionError::Full(full) => full.into(),
            other => Self(-32603, other.to_string()),
        }
    }
}

pub(crate) async fn answer_text(app: &App, caller: Caller<'_>, text: &[u8]) -> Outcome {
    match serde_json::from_slice(text) {
        Ok(request) => answer(app, caller, &request).await,
        Err(error) => {
            let error = RpcError(-32700, format!("the request is not JSON: {error}"));
            Outcome { body: Some(write(&Value::Null, Err(error))), new_session: None }
        }
    }
}

pub(crate) async fn answer(app: &App, caller: Caller<'_>, request: &Value) -> Outcome {
    let id =
        Some(&request["id"]).filter(|id| id.is_string() || id.is_number()).unwrap_or(&Value::Null);
    let mut call = Call { app, caller, params: &request["params"], new_session: None };
    let body = match request["method"].as_str().filter(|_| request["jsonrpc"] == "2.0") {
        Some(method) if method.starts_with("notifications/") && id.is_null() => None,
        Some("tools/call") => {
            Some(call.call_tool(id).await.unwrap_or_else(|error| write(id, Err(error))))
        }
        Some(method) => Some(write(id, call.dispatch(method).await)),
        None => {
            let error =
                RpcError::invalid_request("send one object, with jsonrpc \"2.0\" and a method");
            Some(write(id, Err(error)))
        }
    };
    Outcome { body, new_session: call.new_session }
}

/// OpenEnv 0.2 lists and calls tools by sending them as steps.
pub(crate) fn is_tool_action(action: &Value) -> bool {
    matches!(action["type"].as_str(), Some("list_tools" | "call_tool"))
}

/// Returns the step's envelope.
pub(crate) async fn answer_tool_action(
    app: &App,
    session: &Session,
    action: &Value,
) -> Result<String, SessionError> {
    let envelope = |observation: Value, reward: &Value, done: bool| {
        json!({"observation": observation, "reward": reward, "done": done}).to_string()
    };
    if action["type"] == "list_tools" {
        let tools = tools::listing(app, session, "input_schema").await?;
        return Ok(envelope(json!({"tools": tools}), &Value::Null, false));
    }
    let name = action["tool_name"].as_str().unwrap_or_default();
    let write = |outcome: Result<Value, CallError>| match outcome {
        Ok(data) => {
            let observation =
                json!({"tool_name": name, "result": openenv_result(&data), "error": null});
            envelope(observation, &data["reward"], data["done"] == true)
        }
        Err(error) => {
            let error = json!({"error_type": error.kind(), "message": error.to_string()});
            envelope(
                json!({"tool_name": name, "result": null, "error": error}),
                &Value::Null,
                false,
            )
        }
    };
    Ok(tools::call(app, session, name, &action["arguments"], write).await)
}

struct Call<'a> {
    app: &'a App,
    caller: Caller<'a>,
    params: &'a Value,
    new_session: Option<String>,
}

impl Call<'_> {
    async fn dispatch(&mut self, method: &str) -> Result<Value, RpcError> {
        match method {
            "initialize" => self.initialize().await,
            "ping" => Ok(json!({})),
            "tools/list" => {
                let tools = tools::listing(self.app, &*self.session()?, "inputSchema").await?;
                Ok(json!({"tools": tools}))
            }
            "openenv/session/create" => {
                Ok(json!({"session_id": self.app.sessions.create(self.entrant(), false)?.0}))
            }
            "openenv/session/close" => self.close_session(),
            _ => Err(RpcError(-32601, format!("there is no method {method:?}"))),
        }
    }

    fn entrant(&self) -> Option<&Arc<Desk>> {
        match self.caller {
            Caller::Socket(session) => session.entrant(),
            Caller::Http(name) => name.entrant,
        }
    }

    /// The one that the request's parameters name.
    fn named(&self) -> Option<Name<'_>> {
        Some(Name { entrant: self.entrant(), id: Some(self.params["session_id"].as_str()?) })
    }

    fn session(&self) -> Result<Arc<Session>, RpcError> {
        let found = match (&self.params["session_id"], self.caller) {
            (Value::Null, Caller::Socket(session)) => Some(Arc::clone(session)),
            (Value::Null, Caller::Http(name)) => self.app.sessions.find(name),
            _ => self.named().and_then(|name| self.app.sessions.find(name)),
        };
        found.ok_or_else(RpcError::unknown_session)
    }

    async fn initialize(&mut self) -> Result<Value, RpcError> {
        let session = match self.caller {
            Caller::Socket(session) => Arc::clone(session),
            Caller::Http(name) => {
                let (id, session) = self.app.sessions.create(name.entrant, true)?;
                self.new_session = Some(id);
                session
            }
        };
        session.speaks_standard_mcp.store(true, Relaxed);
        let [.., latest] = PROTOCOL_VERSIONS;
        let asked =
            PROTOCOL_VERSIONS.into_iter().find(|known| self.params["protocolVersion"] == *known);
        let instructions = tools::instructions(self.app, &session).await?;
        Ok(json!({
            "protocolVersion": asked.unwrap_or(latest),
            "capabilities": {"tools": {}},
            "serverInfo": {"name": "stocker", "version": env!("CARGO_PKG_VERSION")},
            "instructions": instructions,
        }))
    }

    /// Returns the whole response.
    async fn call_tool(&self, id: &Value) -> Result<String, RpcError> {
        let name = self.params["name"]
            .as_str()
            .ok_or_else(|| RpcError::invalid_params("name: is required"))?;
        let session = self.session()?;
        let standard = session.speaks_standard_mcp.load(Relaxed);
        let result = |outcome: Result<Value, CallError>| match (outcome, standard) {
            (Ok(data), true) => {
                Ok(json!({"content": text(&data), "structuredContent": data, "isError": false}))
            }
            (Ok(data), false) => Ok(openenv_result(&data)),
            (Err(error @ CallError::NotFound(_)), true)
            | (Err(error @ CallError::Arguments(_)), false) => Err(RpcError::invalid_params(error)),
            (Err(error), true) => Ok(json!({"content": text(&error), "isError": true})),
            (Err(CallError::Refused(error)), false) => Err(error.into()),
            (Err(error), false) => Err(RpcError(-32603, error.to_string())),
        };
        let arguments = &self.params["arguments"];
        Ok(tools::call(self.app, &session, name, arguments, |outcome| write(id, result(outcome)))
            .await)
    }

    fn close_session(&self) -> Result<Value, RpcError> {
        let name =
            self.named().ok_or_else(|| RpcError::invalid_params("session_id: is required"))?;
        match self.app.sessions.close(name) {
            Closed::Now => Ok(json!({"session_id": name.id, "closed": true})),
            Closed::WithItsSocket => {
                Ok(json!({"session_id": name.id, "closed": false, "closing": true}))
            }
            Closed::Unknown => Err(RpcError::unknown_session()),
        }
    }
}

fn write(id: &Value, result: Result<Value, RpcError>) -> String {
    match result {
        Ok(result) => format!(r#"{{"jsonrpc":"2.0","id":{id},"result":{result}}}"#),
        Err(error) => error.reply(id).to_string(),
    }
}

fn text(content: &impl Display) -> Value {
    json!([{"type": "text", "text": content.to_string()}])
}

fn openenv_result(data: &Value) -> Value {
    json!({"content": text(data), "structured_content": data, "data": data, "is_error": false})
}
