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
use crate::session::{Closed, Full, Session};

/// Oldest first.
const PROTOCOL_VERSIONS: [&str; 4] = ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"];

pub(crate) enum Caller<'a> {
    Socket(&'a Arc<Session>),
    /// With the session that the request's headers name.
    Http(Option<&'a str>),
}

pub(crate) struct Outcome {
    /// `None` for a notification.
    pub body: Option<Value>,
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

pub(crate) fn answer_text(app: &App, caller: &Caller<'_>, text: &[u8]) -> Outcome {
    match serde_json::from_slice(text) {
        Ok(request) => answer(app, caller, &request),
        Err(error) => {
            let error = RpcError(-32700, format!("the request is not JSON: {error}"));
            Outcome { body: Some(error.reply(&Value::Null)), new_session: None }
        }
    }
}

pub(crate) fn answer(app: &App, caller: &Caller<'_>, request: &Value) -> Outcome {
    let id =
        Some(&request["id"]).filter(|id| id.is_string() || id.is_number()).unwrap_or(&Value::Null);
    let mut call = Call { app, caller, params: &request["params"], new_session: None };
    let result = match request["method"].as_str().filter(|_| request["jsonrpc"] == "2.0") {
        Some(method) if method.starts_with("notifications/") && id.is_null() => {
            return Outcome { body: None, new_session: None };
        }
        Some(method) => call.dispatch(method),
        None => {
            Err(RpcError::invalid_request("send one object, with jsonrpc \"2.0\" and a method"))
        }
    };
    let body = match result {
        Ok(result) => json!({"jsonrpc": "2.0", "id": id, "result": result}),
        Err(error) => error.reply(id),
    };
    Outcome { body: Some(body), new_session: call.new_session }
}

/// OpenEnv 0.2 lists and calls tools by sending these as steps. `None` for any other action.
pub(crate) fn answer_tool_action(session: &Session, action: &Value) -> Option<Value> {
    let (mut observation, mut reward, mut done) = (json!({}), Value::Null, false);
    match action["type"].as_str()? {
        "list_tools" => observation["tools"] = tools::listing(session, "input_schema"),
        "call_tool" => {
            let name = action["tool_name"].as_str().unwrap_or_default();
            observation = match tools::call(session, name, &action["arguments"]) {
                Ok(data) => {
                    (reward, done) = (data["reward"].clone(), data["done"] == true);
                    json!({"tool_name": name, "result": openenv_result(&data), "error": null})
                }
                Err(error) => {
                    let error = json!({"error_type": error.kind(), "message": error.to_string()});
                    json!({"tool_name": name, "result": null, "error": error})
                }
            };
        }
        _ => return None,
    }
    Some(json!({"observation": observation, "reward": reward, "done": done}))
}

struct Call<'a> {
    app: &'a App,
    caller: &'a Caller<'a>,
    params: &'a Value,
    new_session: Option<String>,
}

impl Call<'_> {
    fn dispatch(&mut self, method: &str) -> Result<Value, RpcError> {
        match method {
            "initialize" => self.initialize(),
            "ping" => Ok(json!({})),
            "tools/list" => Ok(json!({"tools": tools::listing(&*self.session()?, "inputSchema")})),
            "tools/call" => self.call_tool(),
            "openenv/session/create" => Ok(json!({"session_id": self.app.sessions.create()?.0})),
            "openenv/session/close" => self.close_session(),
            _ => Err(RpcError(-32601, format!("there is no method {method:?}"))),
        }
    }

    fn session(&self) -> Result<Arc<Session>, RpcError> {
        let found = match (&self.params["session_id"], self.caller) {
            (Value::Null, Caller::Socket(session)) => Some(Arc::clone(session)),
            (Value::Null, Caller::Http(id)) => self.app.sessions.find(*id),
            (id, _) => id.as_str().and_then(|id| self.app.sessions.find(Some(id))),
        };
        found.ok_or_else(RpcError::unknown_session)
    }

    fn initialize(&mut self) -> Result<Value, RpcError> {
        let session = match self.caller {
            Caller::Socket(session) => Arc::clone(session),
            Caller::Http(_) => {
                let (id, session) = self.app.sessions.create()?;
                self.new_session = Some(id);
                session
            }
        };
        session.speaks_standard_mcp.store(true, Relaxed);
        let [.., latest] = PROTOCOL_VERSIONS;
        let asked =
            PROTOCOL_VERSIONS.into_iter().find(|known| self.params["protocolVersion"] == *known);
        Ok(json!({
            "protocolVersion": asked.unwrap_or(latest),
            "capabilities": {"tools": {}},
            "serverInfo": {"name": "stocker", "version": env!("CARGO_PKG_VERSION")},
            "instructions": tools::instructions(&session),
        }))
    }

    fn call_tool(&self) -> Result<Value, RpcError> {
        let name = self.params["name"]
            .as_str()
            .ok_or_else(|| RpcError::invalid_params("name: is required"))?;
        let session = self.session()?;
        let standard = session.speaks_standard_mcp.load(Relaxed);
        match (tools::call(&session, name, &self.params["arguments"]), standard) {
            (Ok(data), true) => {
                Ok(json!({"content": text(&data), "structuredContent": data, "isError": false}))
            }
            (Ok(data), false) => Ok(openenv_result(&data)),
            (Err(error @ CallError::NotFound(_)), true)
            | (Err(error @ CallError::Arguments(_)), false) => Err(RpcError::invalid_params(error)),
            (Err(error), true) => Ok(json!({"content": text(&error), "isError": true})),
            (Err(error), false) => Err(RpcError(-32603, error.to_string())),
        }
    }

    fn close_session(&self) -> Result<Value, RpcError> {
        let id = self.params["session_id"].as_str();
        let id = id.ok_or_else(|| RpcError::invalid_params("session_id: is required"))?;
        match self.app.sessions.close(id) {
            Closed::Now => Ok(json!({"session_id": id, "closed": true})),
            Closed::WithItsSocket => {
                Ok(json!({"session_id": id, "closed": false, "closing": true}))
            }
            Closed::Unknown => Err(RpcError::unknown_session()),
        }
    }
}

fn text(content: &impl Display) -> Value {
    json!([{"type": "text", "text": content.to_string()}])
}

fn openenv_result(data: &Value) -> Value {
    json!({"content": text(data), "structured_content": data, "data": data, "is_error": false})
}
