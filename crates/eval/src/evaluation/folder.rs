//! A run's folder. Nothing is written outside it, and another run's folder is never touched.

use std::fs::{self, File, OpenOptions};
use std::io::{self, BufRead, BufReader, Write};
use std::path::{Path, PathBuf};

use super::error::EvalError;
use super::manifest::{self, Manifest};
use super::policy::Role;
use crate::journal::{self, Contents, PlayedEpisode};

const JOURNAL: &str = "journal.jsonl";

#[derive(Debug)]
pub(super) struct RunFolder {
    path: PathBuf,
    /// Locked for as long as the run lasts.
    journal: File,
}

impl RunFolder {
    /// Also returns what was played before. `fits` says whether a line of the journal is sound.
    pub fn open(
        path: &Path,
        manifest: &Manifest,
        fits: impl Fn(&PlayedEpisode) -> bool,
    ) -> Result<(Self, Contents), EvalError> {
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
        let mut contents =
            journal::read(&mut journal, fits).map_err(EvalError::file(&journal_path))?;
        let folder = Self { path: path.to_owned(), journal };
        if contents.whole_bytes > 0 {
            let stored = Manifest::read(path)?;
            if let Some(what) = stored.difference(manifest) {
                if has_results(path, &stored)? {
                    return refuse(format!("holds a run with other {what}"));
                }
                contents = Contents::default();
            }
        }
        folder.journal.set_len(contents.whole_bytes).map_err(&failed)?;
        if contents.whole_bytes == 0 {
            folder.write_manifest(manifest)?;
        }
        Ok((folder, contents))
    }

    /// The format of the run that has begun in `path`, if it is the one that `manifest` describes.
    pub fn begun_version(path: &Path, manifest: &Manifest) -> Option<u64> {
        let mut first_line = Vec::new();
        let mut journal = BufReader::new(File::open(path.join(JOURNAL)).ok()?);
        journal.read_until(b'\n', &mut first_line).ok()?;
        let stored = Manifest::read(path).ok().filter(|_| first_line.ends_with(b"\n"))?;
        stored.difference(manifest).is_none().then_some(stored.format_version)
    }

    pub fn append(&mut self, episode: &PlayedEpisode) -> Result<(), EvalError> {
        let written = journal::append(&mut self.journal, episode);
        written.map_err(EvalError::file(&self.path.join(JOURNAL)))
    }

    /// Does nothing if there is no such file.
    pub fn remove(&self, name: &str) -> Result<(), EvalError> {
        let path = self.path.join(name);
        if path.exists() { fs::remove_file(&path).map_err(EvalError::file(&path)) } else { Ok(()) }
    }

    pub fn write_manifest(&self, manifest: &Manifest) -> Result<(), EvalError> {
        self.write(manifest::FILE, format!("{:#}\n", serde_json::json!(manifest)).as_bytes())
    }

    pub fn write(&self, name: &str, bytes: &[u8]) -> Result<(), EvalError> {
        self.write_with(name, |mut file| file.write_all(bytes))
    }

    pub fn write_with(
        &self,
        name: &str,
        write: impl FnOnce(File) -> io::Result<()>,
    ) -> Result<(), EvalError> {
        self.try_write_with(name, |file| write(file).map(Ok))
    }

    /// The file appears whole or not at all.
    pub fn try_write_with<T>(
        &self,
        name: &str,
        write: impl FnOnce(File) -> io::Result<Result<T, EvalError>>,
    ) -> Result<T, EvalError> {
        let (draft, path) = (self.path.join(format!(".{name}.draft")), self.path.join(name));
        let value = File::create(&draft).and_then(write).map_err(EvalError::file(&path))??;
        fs::rename(&draft, &path).map_err(EvalError::file(&path))?;
        Ok(value)
    }
}

/// A run whose only competitor finished no episode has nothing to lose.
fn has_results(path: &Path, manifest: &Manifest) -> Result<bool, EvalError> {
    let Contents { episodes, damaged_lines, .. } = read_journal(path, |_| true)?;
    let competitors = manifest
        .spec
        .all_policies()
        .iter()
        .filter(|policy| policy.role() == Role::Competitor)
        .count();
    Ok(competitors != 1
        || !damaged_lines.is_empty()
        || episodes.values().any(PlayedEpisode::is_complete))
}

/// The manifest of the whole run that `sources` are shards of.
pub(super) fn manifest_of_shards(sources: &[PathBuf]) -> Result<Manifest, EvalError> {
    let mut whole = None::<Manifest>;
    for source in sources {
        let manifest = Manifest { shard: None, ..Manifest::read(source)? };
        let first = whole.get_or_insert_with(|| manifest.clone());
        let other_release = (first.format_version != manifest.format_version)
            .then_some("episodes, which another release chose");
        if let Some(what) = first.difference(&manifest).or(other_release) {
            return Err(EvalError::Refused(format!(
                "{} is of a run with other {what}",
                source.display()
            )));
        }
    }
    whole.ok_or_else(|| EvalError::refused("there is nothing to merge"))
}

pub(super) fn read_journal(
    source: &Path,
    fits: impl Fn(&PlayedEpisode) -> bool,
) -> Result<Contents, EvalError> {
    let path = source.join(JOURNAL);
    File::open(&path)
        .and_then(|mut file| journal::read(&mut file, fits))
        .map_err(EvalError::file(&path))
}
