use super::archive::{Archive, ArchiveError};
use crate::batch::Batch;

/// Where a public dataset is, and how it is read.
#[derive(Debug)]
pub struct Recipe {
    pub name: &'static str,
    /// On GitHub.
    pub repository: &'static str,
    /// An archive's bytes may change, and a commit's files cannot.
    pub commit: &'static str,
    pub terms: &'static str,
    /// The splits and the stocks.
    pub(super) manifest: &'static str,
    pub(super) read: fn(Archive<'_>) -> Result<Contents, ArchiveError>,
}

impl Recipe {
    pub fn url(&self) -> String {
        format!("https://github.com/{}/archive/{}.tar.gz", self.repository, self.commit)
    }
}

pub(super) struct Contents {
    pub batch: Batch,
    pub notes: Vec<String>,
}

/// Each is what is counted, how many were found, and how many the commit has.
pub(super) fn check_counts(counts: &[(&'static str, usize, usize)]) -> Result<(), ArchiveError> {
    let short = counts.iter().find(|(_, found, pinned)| found < pinned);
    short.map_or(Ok(()), |&(what, found, pinned)| {
        Err(ArchiveError::Incomplete { what, found, pinned })
    })
}
