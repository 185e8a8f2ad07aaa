use std::io;
use std::path::{Path, PathBuf};

use stocker_env::EnvError;
use stocker_schema::Invalid;

/// A call that returns one has stored nothing.
#[derive(Debug, thiserror::Error)]
pub enum ContestError {
    #[error(transparent)]
    Env(#[from] EnvError),
    #[error("the contest is closed")]
    Closed,
    #[error("you have begun all {0} of your episodes, and none can be played again")]
    NoEpisodesLeft(u64),
    /// The organiser asked for something that cannot be done.
    #[error("{0}")]
    Refused(String),
    #[error("{}: {problem}", path.display())]
    File { path: PathBuf, problem: String },
    #[error("the contest's database: {0}")]
    Database(rusqlite::Error),
    #[error("the contest's database: {0}")]
    Unwritten(String),
    #[error(
        "{0} of the stored episodes and orders belong to no entrant or episode, so one has been removed"
    )]
    Orphans(u64),
    /// What is stored cannot have been played.
    #[error("episode {episode} of {entrant:?} {problem}")]
    Record { entrant: String, episode: u64, problem: String },
}

impl ContestError {
    pub(crate) fn file(path: &Path, problem: impl ToString) -> Self {
        Self::File { path: path.to_owned(), problem: problem.to_string() }
    }

    pub(crate) fn io(path: &Path) -> impl Fn(io::Error) -> Self {
        move |error| Self::file(path, error)
    }
}

/// Its text is in this error's own, so as a source it would be printed twice.
impl From<rusqlite::Error> for ContestError {
    fn from(error: rusqlite::Error) -> Self {
        Self::Database(error)
    }
}

impl From<Invalid> for ContestError {
    fn from(invalid: Invalid) -> Self {
        Self::Env(invalid.into())
    }
}
