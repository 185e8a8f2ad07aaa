//! What is wrong in a council's file, and where.

use std::ops::Range;
use std::path::Path;

use stocker_schema::text::{clip, one_line};
use toml::Spanned;

pub(super) const NO_KEYS: &str = "a key never goes in this file; put it in an environment \
                                  variable, and give that variable's name as key_variable";

/// It quotes no line of the file, since a faulty one may hold a key.
#[derive(Debug, thiserror::Error)]
#[error("{file}, line {line}: {problem}")]
pub struct ConfigError {
    file: String,
    line: usize,
    problem: String,
}

pub(super) struct Mistake {
    place: Range<usize>,
    problem: String,
}

impl Mistake {
    pub fn at<T>(value: &Spanned<T>, problem: impl Into<String>) -> Self {
        Self { place: value.span(), problem: problem.into() }
    }

    pub fn in_file(self, path: &Path, text: &str) -> ConfigError {
        let line = 1 + text.bytes().take(self.place.start).filter(|byte| *byte == b'\n').count();
        let problem = one_line(&clip(&self.problem, 500));
        ConfigError { file: one_line(&path.display().to_string()), line, problem }
    }
}

impl From<toml::de::Error> for Mistake {
    fn from(error: toml::de::Error) -> Self {
        let unknown = error.message().strip_prefix("unknown field `");
        let is_a_key = unknown.and_then(|rest| rest.split('`').next()).is_some_and(names_a_key);
        let misplaced_text = error.message().strip_prefix("invalid type: string ");
        let problem = match misplaced_text.and_then(|rest| rest.rsplit_once(", expected ")) {
            _ if is_a_key => NO_KEYS.to_owned(),
            Some((_, expected)) => format!("invalid type: string, expected {expected}"),
            None => error.message().to_owned(),
        };
        Self { place: error.span().unwrap_or_default(), problem }
    }
}

/// Whether a field of this name is where people would put a key.
pub(super) fn names_a_key(field: &str) -> bool {
    let field = field.to_lowercase().replace('-', "_");
    let parts = [
        "api_key",
        "apikey",
        "api_token",
        "auth_",
        "access_",
        "authorization",
        "bearer",
        "credential",
        "headers",
        "password",
        "secret",
    ];
    let ends_in = |endings: &[&str]| endings.iter().any(|ending| field.ends_with(ending));
    let harmless = ["cache_key", "bos_token", "eos_token", "pad_token", "stop_token"];
    parts.iter().any(|part| field.contains(part))
        || ends_in(&["key", "token", "auth"]) && !ends_in(&harmless)
}
