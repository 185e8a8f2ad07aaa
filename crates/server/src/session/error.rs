use stocker_contest::ContestError;
use stocker_env::EnvError;
use stocker_schema::Invalid;

use crate::memory::Full;

/// Why a session refused a request, on any transport. A refused request changes nothing.
#[derive(Debug, thiserror::Error)]
pub(crate) enum SessionError {
    #[error(transparent)]
    Env(#[from] EnvError),
    #[error(transparent)]
    Full(#[from] Full),
    /// The episode or the contest is not where the request needs it to be.
    #[error("{0}")]
    Conflict(String),
    #[error("{0}")]
    Internal(String),
}

impl SessionError {
    pub fn not_in_this_game(what: &str) -> Self {
        Self::Conflict(format!("the game that this session is playing has no {what}"))
    }
}

impl From<Invalid> for SessionError {
    fn from(invalid: Invalid) -> Self {
        Self::Env(invalid.into())
    }
}

impl From<serde_json::Error> for SessionError {
    fn from(error: serde_json::Error) -> Self {
        Self::Internal(format!("the reply could not be written: {error}"))
    }
}

impl From<ContestError> for SessionError {
    fn from(error: ContestError) -> Self {
        match error {
            ContestError::Env(error) => Self::Env(error),
            ContestError::Closed | ContestError::NoEpisodesLeft(_) => {
                Self::Conflict(error.to_string())
            }
            // The cause may name a file, or another entrant's episode.
            failure => {
                tracing::error!("{failure}");
                Self::Internal("the contest's records cannot be used just now, so nothing was played; tell the organiser".to_owned())
            }
        }
    }
}
