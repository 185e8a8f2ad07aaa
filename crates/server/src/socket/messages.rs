//! Answers each message of a socket.

use std::sync::Arc;

use serde::Serialize;
use serde_json::{Value, json};
use stocker_env::{JsonEnv, Step};
use stocker_schema::{ResetOptions, USUAL_REPLY_BYTES};
use tokio_util::sync::CancellationToken;

use super::failure::Failure;
use super::request::Request;
use crate::app::App;
use crate::config::ServerConfig;
use crate::mcp::{self, Caller};
use crate::session::Session;

pub(super) enum Answer {
    Reply(String),
    Fail(Failure),
    Nothing,
    Close,
}

pub(super) fn answer(app: &App, session: &Arc<Session>, text: &str) -> Answer {
    Request::read(text)
        .and_then(|request| dispatch(app, session, &request))
        .unwrap_or_else(Answer::Fail)
}

pub(super) fn answer_mcp(app: &App, session: &Arc<Session>, text: &str) -> Answer {
    let reply = mcp::answer_text(app, &Caller::Socket(session), text.as_bytes()).body;
    reply.map_or(Answer::Nothing, |reply| Answer::Reply(reply.to_string()))
}

fn dispatch(app: &App, session: &Arc<Session>, request: &Request) -> Result<Answer, Failure> {
    match request {
        Request::Reset(data) => {
            let options = data.as_ref().map(ResetOptions::from_json).transpose()?;
            let result = session.reset(&options.unwrap_or_default())?;
            Ok(frame("observation", |out| result.write_envelope(out)))
        }
        Request::Step(action) => step(session, action),
        Request::Mcp(request) => {
            // Even a notification is answered here, since replies are matched to requests by order.
            let answer = mcp::answer(app, &Caller::Socket(session), request).body;
            Ok(reply(
                "mcp",
                answer.unwrap_or_else(|| json!({"jsonrpc": "2.0", "id": null, "result": {}})),
            ))
        }
        Request::State => Ok(reply("state", session.read(JsonEnv::state))),
        Request::Close => Ok(Answer::Close),
    }
}

fn step(session: &Session, action: &Value) -> Result<Answer, Failure> {
    if let Some(envelope) = mcp::answer_tool_action(session, action) {
        return Ok(reply("observation", envelope));
    }
    let result = session.step(Step::Action(action))?;
    Ok(frame("observation", |out| result.write_envelope(out)))
}

fn reply(kind: &'static str, data: impl Serialize) -> Answer {
    frame(kind, |out| serde_json::to_string(&data).map(|data| out.push_str(&data)))
}

fn frame(
    kind: &'static str,
    write_data: impl FnOnce(&mut String) -> serde_json::Result<()>,
) -> Answer {
    let mut out = String::with_capacity(USUAL_REPLY_BYTES);
    out.extend(["{\"type\":\"", kind, "\",\"data\":"]);
    match write_data(&mut out) {
        Ok(()) => Answer::Reply(out + "}"),
        Err(_) => Answer::Fail(Failure::Session("the reply could not be written")),
    }
}

/// What one socket would be sent in reply to `messages`. It is the fuzzer's way in, without a network.
#[doc(hidden)]
pub fn answer_all(config: ServerConfig, messages: &[&str]) -> Vec<String> {
    let app = App::new(config, CancellationToken::new());
    let Ok(session) = app.sessions.open() else { return Vec::new() };
    let reply = |text: &&str| match answer(&app, &session, text) {
        Answer::Reply(text) => Some(text),
        Answer::Fail(failure) => Some(failure.frame().to_string()),
        Answer::Nothing | Answer::Close => None,
    };
    messages.iter().filter_map(reply).collect()
}
