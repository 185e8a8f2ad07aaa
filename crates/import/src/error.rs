use std::fmt::Display;

use stocker_data::DataError;
use stocker_schema::text::{clip, one_line};
pub(crate) use stocker_schema::text::{counted, some_of};

/// How many problems of one kind are spelt out.
pub(crate) const MOST_LISTED: usize = 20;

#[derive(Debug, thiserror::Error)]
pub enum ImportError {
    #[error("{0}")]
    Refused(String),
    #[error(transparent)]
    Dataset(#[from] DataError),
}

impl ImportError {
    pub(crate) fn in_file(file: &str, problem: impl Display) -> Self {
        Self::Refused(format!("{file}: {problem}"))
    }
}

/// Other people's text, short and on one line.
pub(crate) fn quoted(text: &str) -> String {
    format!("\"{}\"", one_line(&clip(text, 60)))
}

/// Counts problems, and keeps the first few.
#[derive(Debug, Default)]
pub(crate) struct Problems {
    pub count: usize,
    first: Vec<String>,
}

impl Problems {
    pub fn add(&mut self, problem: impl FnOnce() -> String) {
        self.count += 1;
        if self.first.len() < MOST_LISTED {
            self.first.push(problem());
        }
    }

    /// Each on an indented line of its own.
    pub fn listed(&self) -> String {
        let more = (self.count > self.first.len())
            .then(|| format!("and {} more", self.count - self.first.len()));
        self.first.iter().chain(&more).map(|problem| format!("\n  {problem}")).collect()
    }
}
