//! The game's tools, and one more with which a standard client begins an episode.

use schemars::schema_for;
use serde_json::{Map, Value, json};
use stocker_env::{EnvError, JsonEnv, TRADE_TOOL, Tool, ToolError};
use stocker_schema::{Invalid, ResetOptions};

use crate::session::Session;

const START_TOOL: &str = "start_episode";

#[derive(Debug, thiserror::Error)]
pub(super) enum CallError {
    #[error(transparent)]
    NotFound(ToolError),
    #[error(transparent)]
    Arguments(#[from] Invalid),
    #[error("no episode has begun; call {START_TOOL} first")]
    NotStarted,
    #[error("an episode is under way; play it to its end first")]
    UnderWay,
    #[error(transparent)]
    Refused(EnvError),
}

impl CallError {
    /// OpenEnv's `error_type`.
    pub fn kind(&self) -> &'static str {
        match self {
            Self::NotFound(_) => "tool_not_found",
            Self::Arguments(_) => "invalid_args",
            Self::NotStarted | Self::UnderWay | Self::Refused(_) => "execution_error",
        }
    }
}

pub(super) fn instructions(session: &Session) -> String {
    let (goal, tools) = session.read(|env| (env.goal(), env.tools()));
    let view = tools.first().map_or(TRADE_TOOL, |tool| tool.name);
    format!(
        "{goal} Call {START_TOOL}, then {view} and {TRADE_TOOL} in turn until {TRADE_TOOL} answers done."
    )
}

/// The dialects differ in the key under which a tool's schema goes.
pub(super) fn listing(session: &Session, schema_key: &str) -> Value {
    let describe = |Tool { name, description, input_schema }| json!({"name": name, "description": description, schema_key: input_schema});
    offered(session).map(describe).collect()
}

pub(super) fn call(session: &Session, name: &str, arguments: &Value) -> Result<Value, CallError> {
    let no_arguments = Value::Object(Map::new());
    let arguments = if arguments.is_null() { &no_arguments } else { arguments };
    let outcome = if name == START_TOOL && session.agent_may_reset() {
        if session.read(JsonEnv::status).is_ok_and(|status| !status.done) {
            return Err(CallError::UnderWay);
        }
        let reply = session.reset_by_agent(&ResetOptions::from_json(arguments)?);
        reply.map(|reply| json!(reply)).map_err(ToolError::Env)
    } else {
        session.call_tool(name, arguments)
    };
    outcome.map_err(|error| match error {
        ToolError::NotFound(_) => CallError::NotFound(ToolError::NotFound(
            offered(session).map(|tool| tool.name).collect(),
        )),
        ToolError::Env(EnvError::Invalid(invalid)) => CallError::Arguments(invalid),
        ToolError::Env(EnvError::NotStarted) if session.agent_may_reset() => CallError::NotStarted,
        ToolError::Env(other) => CallError::Refused(other),
    })
}

fn offered(session: &Session) -> impl Iterator<Item = Tool> {
    let description = "Begin an episode. One that has begun must be played to its end first.";
    let start = || Tool::new(START_TOOL, description, Some(schema_for!(ResetOptions)));
    session.agent_may_reset().then(start).into_iter().chain(session.read(JsonEnv::tools))
}
