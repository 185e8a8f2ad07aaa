use std::fmt;
use std::time::Duration;

use axum::Json;
use axum::http::header::{RETRY_AFTER, WWW_AUTHENTICATE};
use axum::http::{HeaderValue, StatusCode};
use axum::response::{IntoResponse, Response};
use stocker_contest::ContestError;
use stocker_council::CouncilError;
use stocker_env::EnvError;
use stocker_schema::Invalid;
use stocker_schema::routes::{Detail, ErrorBody};

use crate::hall::SHARE;
use crate::memory::Full;
use crate::session::SessionError;

/// Every way in which the server refuses an HTTP request.
#[derive(Debug)]
pub(crate) enum ApiError {
    BadRequest(String),
    Unauthorized,
    NoToken,
    ForeignOrigin,
    NotInAContest,
    NotFound(String),
    MethodNotAllowed,
    Stalled(Duration),
    Conflict(String),
    TooLarge(usize),
    /// The paths begin with `body`, `query` or `header`.
    Invalid(Invalid),
    Busy {
        limit: String,
        wait: Duration,
    },
    BeyondShare,
    Internal(String),
    Council(CouncilError),
    Full(Full),
}

impl ApiError {
    fn status(&self) -> StatusCode {
        match self {
            Self::BadRequest(_) => StatusCode::BAD_REQUEST,
            Self::Unauthorized | Self::NoToken => StatusCode::UNAUTHORIZED,
            Self::ForeignOrigin | Self::NotInAContest => StatusCode::FORBIDDEN,
            Self::NotFound(_) => StatusCode::NOT_FOUND,
            Self::MethodNotAllowed => StatusCode::METHOD_NOT_ALLOWED,
            Self::Stalled(_) => StatusCode::REQUEST_TIMEOUT,
            Self::Conflict(_) => StatusCode::CONFLICT,
            Self::TooLarge(_) => StatusCode::PAYLOAD_TOO_LARGE,
            Self::Invalid(_) => StatusCode::UNPROCESSABLE_ENTITY,
            Self::Busy { .. } | Self::BeyondShare => StatusCode::TOO_MANY_REQUESTS,
            Self::Internal(_) => StatusCode::INTERNAL_SERVER_ERROR,
            Self::Council(_) => StatusCode::BAD_GATEWAY,
            Self::Full(_) => StatusCode::SERVICE_UNAVAILABLE,
        }
    }

    pub fn in_body(invalid: Invalid) -> Self {
        Self::Invalid(invalid.under("body"))
    }
}

impl fmt::Display for ApiError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::BadRequest(text)
            | Self::NotFound(text)
            | Self::Conflict(text)
            | Self::Internal(text) => f.write_str(text),
            Self::Unauthorized => {
                f.write_str("this server needs its key: send Authorization: Bearer KEY")
            }
            Self::ForeignOrigin => f.write_str("this web origin is not in STOCKER_ALLOW_ORIGINS"),
            Self::NoToken => f.write_str("this server hosts a contest, and needs an entrant's token: send Authorization: Bearer TOKEN"),
            Self::NotInAContest => f.write_str("this route is closed while the server hosts a contest; see /contest"),
            Self::BeyondShare => write!(f, "an entrant may have {SHARE} sockets and requests open at once; close some, and try again"),
            Self::MethodNotAllowed => {
                f.write_str("this route does not take that method; see /docs")
            }
            Self::Stalled(limit) => {
                write!(f, "the body did not arrive within {} s", limit.as_secs_f64())
            }
            Self::TooLarge(limit) => write!(f, "the body must be at most {limit} bytes"),
            Self::Invalid(invalid) => invalid.fmt(f),
            Self::Busy { limit, .. } => {
                write!(f, "the council is limited to {limit}; try again shortly")
            }
            Self::Council(error) => error.fmt(f),
            Self::Full(full) => full.fmt(f),
        }
    }
}

impl From<EnvError> for ApiError {
    fn from(error: EnvError) -> Self {
        match error {
            EnvError::UnknownTask { .. } => Self::BadRequest(error.to_string()),
            EnvError::NotStarted => Self::Conflict(error.to_string()),
            EnvError::Invalid(invalid) => Self::in_body(invalid),
        }
    }
}

impl From<SessionError> for ApiError {
    fn from(error: SessionError) -> Self {
        match error {
            SessionError::Env(error) => error.into(),
            SessionError::Full(full) => Self::Full(full),
            SessionError::Conflict(reason) => Self::Conflict(reason),
            SessionError::Internal(cause) => Self::Internal(cause),
        }
    }
}

impl From<ContestError> for ApiError {
    fn from(error: ContestError) -> Self {
        SessionError::from(error).into()
    }
}

impl From<Full> for ApiError {
    fn from(full: Full) -> Self {
        Self::Full(full)
    }
}

impl IntoResponse for ApiError {
    fn into_response(self) -> Response {
        let status = self.status();
        if matches!(self, Self::Internal(_) | Self::Council(_)) {
            tracing::error!("{self}");
        }
        let header = match &self {
            // Naming Basic makes a browser ask for the key.
            Self::Unauthorized | Self::NoToken => {
                Some((WWW_AUTHENTICATE, HeaderValue::from_static("Basic realm=\"stocker\"")))
            }
            Self::Busy { wait, .. } => Some((RETRY_AFTER, (wait.as_secs() + 1).into())),
            Self::BeyondShare => Some((RETRY_AFTER, 1.into())),
            Self::Full(_) => Some((RETRY_AFTER, 5.into())),
            _ => None,
        };
        let detail = match self {
            Self::Invalid(invalid) => Detail::Fields(invalid),
            other => Detail::Message(other.to_string()),
        };
        (status, header.map(|header| [header]), Json(ErrorBody { detail })).into_response()
    }
}
