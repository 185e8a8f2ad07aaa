use stocker_env::EnvError;
use stocker_schema::text::clip;

#[derive(Debug, thiserror::Error)]
pub enum ReplayError {
    #[error("the log holds no episode")]
    Empty,
    #[error("line {line}: {problem}")]
    Malformed { line: usize, problem: String },
    #[error(
        "line {line}: the log has {field}={:?}, but the replay gives {:?}",
        clip(logged, 80),
        clip(replayed, 200)
    )]
    Differs { line: usize, field: &'static str, logged: String, replayed: String },
    #[error(transparent)]
    Env(#[from] EnvError),
}
