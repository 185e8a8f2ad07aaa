//! Answers each message of a socket.

use std::sync::Arc;

use serde_json::Value;
use stocker_env::{Reply, Step};
use stocker_schema::{ResetOptions, USUAL_REPLY_BYTES};
use tokio_util::sync::CancellationToken;

use super::failure::Failure;
use super::request::Request;
use crate::app::App;
use crate::config::{Hosting, ServerConfig};
use crate::mcp::{self, Caller};
use crate::session::{Session, SessionError, Turn, Work};

pub(super) enum Answer {
    Reply(String),
    Fail(Failure),
    Nothing,
    Close,
}

pub(super) async fn answer(app: &App, session: &Arc<Session>, text: &str) -> Answer {
    match Request::read(text) {
        Ok(request) => dispatch(app, session, request).await.unwrap_or_else(Answer::Fail),
        Err(failure) => Answer::Fail(failure),
    }
}

pub(super) async fn answer_mcp(app: &App, session: &Arc<Session>, text: &str) -> Answer {
    let reply = Box::pin(mcp::answer_text(app, Caller::Socket(session), text.as_bytes())).await;
    reply.body.map_or(Answer::Nothing, Answer::Reply)
}

/// MCP's futures are large, and boxed so that a step's is not.
async fn dispatch(app: &App, session: &Arc<Session>, request: Request) -> Result<Answer, Failure> {
    let sessions = &app.sessions;
    let reply = match request {
        Request::Reset(data) => {
            let options = data.as_ref().map(ResetOptions::from_json).transpose()?.map(Box::new);
            let options = options.unwrap_or_default();
            let reset = |turn: &mut Turn<'_>| observation(&*turn.reset(&options)?);
            sessions
                .run(session, Work::Reset(&options), reset)
                .await
                .inspect(|_| session.note_trainer())?
        }
        Request::Step(action) if mcp::is_tool_action(&action) => {
            frame("observation", &Box::pin(mcp::answer_tool_action(app, session, &action)).await?)
        }
        Request::Step(action) => {
            let step = |turn: &mut Turn<'_>| {
                observation(&*turn.step(action, |action: &Value| Step::Action(action))?)
            };
            sessions.run(session, Work::Step, step).await?
        }
        Request::Mcp(request) => {
            // Even a notification is answered here, since replies are matched to requests by order.
            let answer = Box::pin(mcp::answer(app, Caller::Socket(session), &request)).await.body;
            frame("mcp", answer.as_deref().unwrap_or(r#"{"jsonrpc":"2.0","id":null,"result":{}}"#))
        }
        Request::State => {
            let state = |turn: &mut Turn<'_>| Ok(frame("state", &turn.env()?.state().to_string()));
            sessions.run(session, Work::Report, state).await?
        }
        Request::Close => return Ok(Answer::Close),
    };
    Ok(Answer::Reply(reply))
}

fn frame(kind: &str, data: &str) -> String {
    ["{\"type\":\"", kind, "\",\"data\":", data, "}"].concat()
}

fn observation(reply: &dyn Reply) -> Result<String, SessionError> {
    let mut out = String::with_capacity(USUAL_REPLY_BYTES);
    out.push_str("{\"type\":\"observation\",\"data\":");
    reply.write_envelope(&mut out)?;
    Ok(out + "}")
}

/// What one socket would be sent in reply to `messages`. It is the fuzzer's way in, without a network.
#[doc(hidden)]
pub fn answer_all(config: ServerConfig, messages: &[&str]) -> Vec<String> {
    let app = App::new(config, Hosting::default(), CancellationToken::new());
    let runtime = tokio::runtime::Builder::new_current_thread().build();
    let (Ok(runtime), Ok(session)) = (runtime, app.sessions.open(None)) else { return Vec::new() };
    let reply = |text: &&str| match runtime.block_on(answer(&app, &session, text)) {
        Answer::Reply(text) => Some(text),
        Answer::Fail(failure) => Some(failure.frame().to_string()),
        Answer::Nothing | Answer::Close => None,
    };
    messages.iter().filter_map(reply).collect()
}
