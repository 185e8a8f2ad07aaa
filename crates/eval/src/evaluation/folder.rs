//! A run's folder. Nothing is written outside it, and another run's folder is never touched.

use std::collections::BTreeMap;
use std::fs::{self, File, OpenOptions};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::error::EvalError;
use super::manifest::{self, Manifest};
use crate::journal::{self, JournalError, PlayedEpisode};

const JOURNAL: &str = "journal.jsonl";
const DRAFT: &str = ".draft";

#[derive(Debug)]
pub(super) struct RunFolder {
    path: PathBuf,
    /// Locked for as long as the run lasts.
    journal: File,
}

impl RunFolder {
    /// Also returns the episodes that were played before.
    pub fn open(path: &Path, manifest: &Manifest) -> Result<(Self, Vec<PlayedEpisode>), EvalError> {
        let refuse = |reason: String| {
            Err(EvalError::Refused(format!("{} {reason}; choose another --out", path.display())))
        };
        let (journal_path, failed) = (path.join(JOURNAL), EvalError::file(path));
        fs::create_dir_all(path).map_err(&failed)?;
        if !journal_path.exists() && path.read_dir().map_err(&failed)?.next().is_some() {
            return refuse("is not empty, and holds no evaluation to resume".to_owned());
        }
        let mut journal = OpenOptions::new()
            .read(true)
            .append(true)
            .create(true)
            .open(&journal_path)
            .map_err(&failed)?;
        if let Err(fs::TryLockError::WouldBlock) = journal.try_lock() {
            return refuse("is in use by another evaluation".to_owned());
        }
        let (played, whole_bytes) = read_journal(&mut journal, &journal_path)?;
        let folder = Self { path: path.to_owned(), journal };
        // A run that played nothing has nothing to lose.
        if played.is_empty() {
            folder.write_manifest(manifest)?;
        } else if let Some(what) = Manifest::read(path)?.difference(manifest) {
            return refuse(format!("holds a run with other {what}"));
        }
        folder.journal.set_len(whole_bytes).map_err(&failed)?;
        Ok((folder, played))
    }

    pub fn append(&mut self, episode: &PlayedEpisode) -> Result<(), EvalError> {
        let written = journal::append(&mut self.journal, episode);
        written.map_err(EvalError::file(&self.path.join(JOURNAL)))
    }

    pub fn write_manifest(&self, manifest: &Manifest) -> Result<(), EvalError> {
        self.write(manifest::FILE, format!("{:#}\n", serde_json::json!(manifest)).as_bytes())
    }

    pub fn write(&self, name: &str, bytes: &[u8]) -> Result<(), EvalError> {
        self.write_with(name, |mut file| file.write_all(bytes))
    }

    /// The file appears whole or not at all.
    pub fn write_with<T>(
        &self,
        name: &str,
        write: impl FnOnce(File) -> io::Result<T>,
    ) -> Result<T, EvalError> {
        let (draft, path) = (self.path.join(DRAFT), self.path.join(name));
        let outcome = File::create(&draft)
            .and_then(write)
            .and_then(|value| fs::rename(&draft, &path).map(|()| value));
        outcome.map_err(EvalError::file(&path))
    }
}

fn read_journal(file: &mut File, path: &Path) -> Result<(Vec<PlayedEpisode>, u64), EvalError> {
    journal::read(file).map_err(|error| match error {
        JournalError::Io(error) => EvalError::file(path)(error),
        damaged => EvalError::Refused(format!("{}: {damaged}", path.display())),
    })
}

/// The manifest of the whole run that `sources` are shards of, and each of their episodes once.
pub(super) fn read_shards(
    sources: &[PathBuf],
) -> Result<(Manifest, Vec<PlayedEpisode>), EvalError> {
    let (mut whole, mut episodes) = (None::<Manifest>, BTreeMap::new());
    for source in sources {
        let manifest = Manifest { shard: None, ..Manifest::read(source)? };
        if let Some(what) = whole.get_or_insert_with(|| manifest.clone()).difference(&manifest) {
            return Err(EvalError::Refused(format!(
                "{} is of a run with other {what}",
                source.display()
            )));
        }
        let path = source.join(JOURNAL);
        let (played, _) =
            read_journal(&mut File::open(&path).map_err(EvalError::file(&path))?, &path)?;
        episodes.extend(played.into_iter().map(|played| (played.episode, played)));
    }
    let whole = whole.ok_or_else(|| EvalError::Refused("there is nothing to merge".to_owned()))?;
    Ok((whole, episodes.into_values().collect()))
}
