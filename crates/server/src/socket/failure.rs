//! Why a socket's message is refused, as OpenEnv words it.

use std::fmt;

use serde_json::{Value, json};
use stocker_env::EnvError;
use stocker_schema::Invalid;

use crate::mcp::RpcError;
use crate::memory::Full;
use crate::session::{AttachError, SessionError};

pub(super) enum Failure {
    InvalidJson(serde_json::Error),
    UnknownType,
    Validation(Invalid),
    Execution(SessionError),
    Full(Full),
    /// The socket is closed after this one.
    Session(&'static str),
    Attach(AttachError),
}

impl From<Invalid> for Failure {
    fn from(invalid: Invalid) -> Self {
        Self::Validation(invalid)
    }
}

impl From<SessionError> for Failure {
    fn from(error: SessionError) -> Self {
        match error {
            SessionError::Env(EnvError::Invalid(invalid)) => Self::Validation(invalid),
            SessionError::Full(full) => Self::Full(full),
            other => Self::Execution(other),
        }
    }
}

/// Clients show only this and the code, so it holds the whole reason.
impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::InvalidJson(error) => write!(f, "the message is not JSON: {error}"),
            Self::UnknownType => f.write_str("type: must be one of reset, step, state, mcp, close"),
            Self::Validation(invalid) => invalid.fmt(f),
            Self::Execution(error) => error.fmt(f),
            Self::Full(full) => full.fmt(f),
            Self::Session(reason) => f.write_str(reason),
            Self::Attach(error) => error.fmt(f),
        }
    }
}

impl Failure {
    pub fn frame(&self) -> Value {
        let mut data = match self {
            Self::InvalidJson(_) => json!({"code": "INVALID_JSON"}),
            Self::UnknownType => json!({"code": "UNKNOWN_TYPE"}),
            Self::Validation(errors) => json!({"code": "VALIDATION_ERROR", "errors": errors}),
            Self::Execution(_) => json!({"code": "EXECUTION_ERROR"}),
            Self::Full(Full::Sessions { max_sessions }) => json!({
                "code": "CAPACITY_REACHED", "active_sessions": max_sessions, "max_sessions": max_sessions,
            }),
            Self::Full(_) => json!({"code": "CAPACITY_REACHED"}),
            Self::Session(_) | Self::Attach(_) => json!({"code": "SESSION_ERROR"}),
        };
        data["message"] = self.to_string().into();
        json!({"type": "error", "data": data})
    }

    pub fn mcp_frame(&self) -> Value {
        let error = match self {
            Self::Full(full) => RpcError::from(*full),
            other => RpcError::invalid_request(other),
        };
        error.reply(&Value::Null)
    }
}
