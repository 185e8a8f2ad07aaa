//! A dataset's files as they were at one moment, held in memory.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::path::{Path, PathBuf};

use bytes::Bytes;
use sha2::{Digest, Sha256};

use crate::error::DataError;
use crate::folder::Folder;
use crate::manifest::Manifest;

pub(crate) const MANIFEST: &str = "manifest.toml";

macro_rules! bundled {
    ($($name:literal),*) => {
        [$(($name, include_bytes!(concat!("../../../data/", $name)).as_slice())),*]
    };
}

static BUNDLE: [(&str, &[u8]); 6] = bundled!(
    "manifest.toml",
    "prices.parquet",
    "series.parquet",
    "news.parquet",
    "forums.parquet",
    "macro.parquet"
);

pub(crate) const DIVIDENDS: &str = "dividends.parquet";
pub(crate) const FUNDAMENTALS: &str = "fundamentals.parquet";
/// The tables that format 1 lacks.
const ADDED: [&str; 2] = [DIVIDENDS, FUNDAMENTALS];

/// A copy shares its bytes with the original.
#[derive(Clone, Debug, Default)]
pub struct Files {
    folder: PathBuf,
    contents: BTreeMap<&'static str, Bytes>,
}

impl Files {
    pub fn bundle() -> Self {
        let contents = BUNDLE.iter().map(|(name, bytes)| (*name, Bytes::from_static(bytes)));
        Self { folder: PathBuf::new(), contents: contents.collect() }
    }

    /// Whichever of a dataset's files are in `folder`, which need not exist.
    pub fn read(folder: &Path) -> Result<Self, DataError> {
        Self::read_from(&Folder::for_reading(folder))
    }

    pub fn read_or_bundle(folder: Option<&Path>) -> Result<Self, DataError> {
        folder.map_or_else(|| Ok(Self::bundle()), Self::read)
    }

    fn read_from(folder: &Folder<'_>) -> Result<Self, DataError> {
        let mut files = Self { folder: folder.path().to_owned(), ..Self::default() };
        for name in BUNDLE.map(|(name, _)| name).into_iter().chain(ADDED) {
            if let Some(bytes) = folder.read(name).map_err(|error| files.error(name, error))? {
                files.set(name, bytes);
            }
        }
        Ok(files)
    }

    pub fn is_empty(&self) -> bool {
        self.contents.is_empty()
    }

    pub fn digest(&self) -> String {
        let mut hash = Sha256::new();
        for (name, _) in BUNDLE {
            hash.update(Sha256::digest(self.get(name).map_or(&[][..], Bytes::as_ref)));
        }
        // A dataset without these keeps the digest that stored runs know it by.
        for (name, bytes) in ADDED.iter().filter_map(|name| Some((name, self.get(name)?))) {
            hash.update(name);
            hash.update(Sha256::digest(bytes));
        }
        hash.finalize().iter().map(|byte| format!("{byte:02x}")).collect()
    }

    pub fn manifest(&self) -> Result<Manifest, DataError> {
        Manifest::parse(self.manifest_text()?).map_err(|problem| self.error(MANIFEST, problem))
    }

    pub fn manifest_text(&self) -> Result<&str, DataError> {
        let advice =
            "not found, so this is no dataset; `stocker data import` makes one in a new folder";
        let bytes = self.get(MANIFEST).ok_or_else(|| self.error(MANIFEST, advice))?;
        str::from_utf8(bytes).map_err(|_| self.error(MANIFEST, "must be saved as UTF-8"))
    }

    pub fn set_manifest(&mut self, text: String) {
        self.set(MANIFEST, text.into_bytes());
    }

    /// Puts `changed` in the place of these files on disk, all or nothing. Returns false, having
    /// written nothing, if someone else has changed the folder since they were read.
    pub fn replace_with(&self, changed: &Self) -> Result<bool, DataError> {
        let differs = |(name, bytes): &(&str, &[u8])| self.get(name).is_none_or(|old| old != bytes);
        let all = changed.contents.iter().map(|(name, bytes)| (*name, bytes.as_ref()));
        let writes: Vec<_> = all.filter(differs).collect();
        if writes.is_empty() {
            return Ok(true);
        }
        let unchanged = |error| {
            DataError::new(&self.folder, format!("cannot be written, and is unchanged: {error}"))
        };
        let folder = Folder::for_writing(&self.folder).map_err(unchanged)?;
        if Self::read_from(&folder)?.contents != self.contents {
            return Ok(false);
        }
        folder.commit(&writes).map_err(unchanged)?;
        Ok(true)
    }

    pub(crate) fn get(&self, name: &str) -> Option<&Bytes> {
        self.contents.get(name)
    }

    pub(crate) fn set(&mut self, name: &'static str, bytes: Vec<u8>) {
        self.contents.insert(name, Bytes::from(bytes));
    }

    pub(crate) fn error(&self, name: &str, problem: impl Display) -> DataError {
        DataError::new(self.folder.join(name), problem)
    }
}
