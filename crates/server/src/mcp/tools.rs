//! The game's tools, and one more with which a standard client begins an episode.

use schemars::schema_for;
use serde_json::{Map, Value, json};
use stocker_env::{EnvError, JsonEnv, TRADE_TOOL, Tool, ToolError};
use stocker_schema::{Invalid, ResetOptions};

use crate::app::App;
use crate::session::{Session, SessionError, Turn, Work};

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
    Refused(SessionError),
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

impl From<SessionError> for CallError {
    fn from(error: SessionError) -> Self {
        match error {
            SessionError::Env(EnvError::Invalid(invalid)) => Self::Arguments(invalid),
            other => Self::Refused(other),
        }
    }
}

pub(super) async fn instructions(app: &App, session: &Session) -> Result<String, SessionError> {
    let read = |turn: &mut Turn<'_>| turn.env().map(|env| (env.goal(), env.tools()));
    let (goal, tools) = app.sessions.run(session, Work::Step, read).await?;
    let view = tools.first().map_or(TRADE_TOOL, |tool| tool.name);
    Ok(format!(
        "{goal} Call {START_TOOL}, then {view} and {TRADE_TOOL} in turn until {TRADE_TOOL} answers done."
    ))
}

/// The dialects differ in the key under which a tool's schema goes.
pub(super) async fn listing(
    app: &App,
    session: &Session,
    schema_key: &str,
) -> Result<Value, SessionError> {
    let describe = |Tool { name, description, input_schema }| json!({"name": name, "description": description, schema_key: input_schema});
    let list = |turn: &mut Turn<'_>| Ok(offered(session, turn.env()?).map(describe).collect());
    app.sessions.run(session, Work::Step, list).await
}

/// Returns what `write` makes of the outcome, which is done within the session's turn.
pub(super) async fn call(
    app: &App,
    session: &Session,
    name: &str,
    arguments: &Value,
    write: impl Fn(Result<Value, CallError>) -> String,
) -> String {
    let no_arguments = Value::Object(Map::new());
    let arguments = if arguments.is_null() { &no_arguments } else { arguments };
    let starts = name == START_TOOL && session.agent_may_reset();
    let written = match starts.then(|| ResetOptions::from_json(arguments)) {
        Some(Ok(options)) => {
            app.sessions
                .run(session, Work::Reset(&options), |turn| Ok(write(start(turn, &options))))
                .await
        }
        Some(Err(invalid)) => Err(invalid.into()),
        None => {
            app.sessions
                .run(session, Work::Step, |turn| {
                    Ok(write(use_tool(session, turn, name, arguments)))
                })
                .await
        }
    };
    written.unwrap_or_else(|error| write(Err(error.into())))
}

fn start(turn: &mut Turn<'_>, options: &ResetOptions) -> Result<Value, CallError> {
    if turn.env()?.status().is_ok_and(|status| !status.done) {
        return Err(CallError::UnderWay);
    }
    Ok(json!(turn.reset(options)?))
}

fn use_tool(
    session: &Session,
    turn: &mut Turn<'_>,
    name: &str,
    arguments: &Value,
) -> Result<Value, CallError> {
    match turn.call_tool(name, arguments) {
        Ok(Some(result)) => Ok(result),
        Ok(None) => {
            let names = offered(session, turn.env()?).map(|tool| tool.name).collect();
            Err(CallError::NotFound(ToolError::NotFound(names)))
        }
        Err(SessionError::Env(EnvError::NotStarted)) if session.agent_may_reset() => {
            Err(CallError::NotStarted)
        }
        Err(error) => Err(error.into()),
    }
}

fn offered(session: &Session, env: &JsonEnv) -> impl Iterator<Item = Tool> + use<> {
    let start = || match session.entrant().is_some() {
        true => Tool::new(
            START_TOOL,
            "Begin your next episode of the contest. Each can be played only once.",
            None,
        ),
        false => {
            let description =
                "Begin an episode. One that has begun must be played to its end first.";
            Tool::new(START_TOOL, description, Some(schema_for!(ResetOptions)))
        }
    };
    session.agent_may_reset().then(start).into_iter().chain(env.tools())
}
