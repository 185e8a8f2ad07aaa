//! Readable replies on disk. A file holds one role's day, with one entry for each fingerprint.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Once;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use stocker_schema::MarketView;
use tokio::task::spawn_blocking;

use crate::question::{Role, Target, sha256};

/// Where the cache lies, under the working folder or the one that the user names.
pub const CACHE_FOLDER: &str = ".cache/council";
const FORMAT_VERSION: u64 = 1;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Entry {
    /// For people who read the file. The fingerprint already covers it.
    pub model: String,
    pub reply: String,
    /// The server seemed to cut the prompt, which a later run should be told too.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub prompt_was_cut: bool,
}

#[derive(Debug, Default, Serialize, Deserialize)]
struct CacheFile {
    format_version: u64,
    /// Left as JSON, so that one damaged entry spoils no other.
    #[serde(default)]
    entries: BTreeMap<String, Value>,
}

/// Where one request's reply is kept.
#[derive(Clone, Debug)]
pub(crate) struct Slot {
    /// Relative to the cache's folder.
    file: PathBuf,
    pub fingerprint: String,
}

impl Slot {
    pub fn new(role: Role, target: &Target, market: &MarketView, fingerprint: String) -> Self {
        let mut name = format!("{}__{}", safe_name(&market.ticker), safe_name(&market.date));
        if role == Role::Moderator {
            name = format!("{name}__{fingerprint:.10}");
        }
        let variant = target.adapter.as_deref().map_or_else(|| "base".to_owned(), safe_name);
        Self {
            file: [role.as_str(), &variant, &format!("{name}.json")].iter().collect(),
            fingerprint,
        }
    }
}

#[derive(Debug)]
pub(crate) struct Cache {
    folder: PathBuf,
    warned: Once,
}

impl Cache {
    pub fn new(folder: PathBuf) -> Self {
        Self { folder, warned: Once::new() }
    }

    /// Whatever is missing or damaged is a miss.
    pub async fn get(&self, slot: &Slot) -> Option<Entry> {
        let path = self.folder.join(&slot.file);
        let mut file = spawn_blocking(move || read(&path)).await.ok()?.ok()?;
        let entry = file.entries.remove(&slot.fingerprint)?;
        serde_json::from_value(entry).ok().filter(|_| file.format_version == FORMAT_VERSION)
    }

    /// A failure costs only a later call, so it is a warning.
    pub async fn put(&self, slot: &Slot, entry: Entry) {
        let (path, fingerprint) = (self.folder.join(&slot.file), slot.fingerprint.clone());
        let written = spawn_blocking(move || insert(&path, fingerprint, &entry)).await;
        if let Err(error) = written.unwrap_or_else(|error| Err(error.into())) {
            self.warned.call_once(|| {
                tracing::warn!("the cache in {:?} cannot be written: {error}", self.folder);
            });
        }
    }
}

/// A missing or damaged file has no entries. One that cannot be read just now may have many.
fn read(path: &Path) -> io::Result<CacheFile> {
    match fs::read(path) {
        Ok(bytes) => Ok(serde_json::from_slice(&bytes).unwrap_or_default()),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(CacheFile::default()),
        Err(error) => Err(error),
    }
}

/// The lock keeps writers from losing each other's entries, and the rename keeps a file whole.
fn insert(path: &Path, fingerprint: String, entry: &Entry) -> io::Result<()> {
    let folder = path.parent().ok_or(io::ErrorKind::InvalidInput)?;
    fs::create_dir_all(folder)?;
    let lock = File::create(folder.join(".lock"))?;
    lock.lock()?;
    let mut file = read(path)?;
    if file.format_version > FORMAT_VERSION {
        return Err(io::Error::other("a newer Stocker wrote it, so it is left as it is"));
    }
    file.format_version = FORMAT_VERSION;
    file.entries.insert(fingerprint, serde_json::to_value(entry)?);
    // One name will do under the lock, and so a killed writer leaves no heap of drafts.
    let draft = folder.join(".draft");
    File::create(&draft)?.write_all(&serde_json::to_vec_pretty(&file)?)?;
    fs::rename(draft, path)
}

/// A name that is one short, ordinary path component, whatever `text` is.
fn safe_name(text: &str) -> String {
    let is_safe = |c: char| c.is_ascii_alphanumeric() || matches!(c, '-' | '_' | '.');
    if text.len() <= 64
        && text.starts_with(|c: char| c.is_ascii_alphanumeric())
        && text.chars().all(is_safe)
    {
        return text.to_owned();
    }
    let hint: String = text.chars().filter(char::is_ascii_alphanumeric).take(32).collect();
    format!("{hint}~{:.12}", sha256(text.as_bytes()))
}

#[cfg(test)]
mod tests {
    use std::path::Component;

    use super::*;

    fn entry(reply: &str) -> Entry {
        Entry { model: "m".into(), reply: reply.into(), prompt_was_cut: false }
    }

    fn slot(fingerprint: &str) -> Slot {
        Slot { file: "news/base/X__D.json".into(), fingerprint: fingerprint.into() }
    }

    #[test]
    fn no_name_leaves_the_folder() {
        for name in ["..", ".", "", "../../x", "/etc/x", "a\\..\\b", "C:", "a\0b", &"x".repeat(999)]
        {
            let target =
                Target { model: "m".into(), adapter: Some(name.into()), adapter_revision: None };
            let market =
                MarketView { ticker: name.into(), date: name.into(), ..Default::default() };
            let file = Slot::new(Role::Moderator, &target, &market, sha256(b"")).file;
            let plain = |part| matches!(part, Component::Normal(part) if part.len() < 200);
            assert_eq!(file.components().map(plain).collect::<Vec<_>>(), [true; 3], "{file:?}");
        }
    }

    #[test]
    fn writers_at_once_lose_no_entry() {
        let folder = tempfile::tempdir().unwrap();
        let path = &folder.path().join("day.json");
        std::thread::scope(|scope| {
            for writer in 0..8 {
                scope.spawn(move || {
                    for n in 0..10 {
                        insert(path, format!("{writer}-{n}"), &entry("r")).unwrap();
                        assert!(
                            !read(path).unwrap().entries.is_empty(),
                            "a reader saw half a file"
                        );
                    }
                });
            }
        });
        assert_eq!(read(path).unwrap().entries.len(), 80);
    }

    #[test]
    fn a_file_that_cannot_be_read_is_not_taken_for_an_empty_one() {
        let folder = tempfile::tempdir().unwrap();
        assert!(read(folder.path()).is_err());
        assert!(read(&folder.path().join("missing.json")).unwrap().entries.is_empty());
    }

    #[tokio::test]
    async fn damage_is_a_miss_and_a_newer_format_is_left_alone() {
        let folder = tempfile::tempdir().unwrap();
        let (cache, path) = (Cache::new(folder.path().into()), folder.path().join(slot("").file));
        cache.put(&slot("a"), entry("first")).await;
        let version_1 =
            r#"{"format_version": 1, "entries": {"a": 7, "b": {"model": "m", "reply": "kept"}}}"#;
        fs::write(&path, version_1).unwrap();
        assert_eq!(cache.get(&slot("a")).await, None);
        assert_eq!(cache.get(&slot("b")).await, Some(entry("kept")));

        fs::write(&path, "{\"format_ver").unwrap();
        cache.put(&slot("a"), entry("mended")).await;
        assert_eq!(cache.get(&slot("a")).await, Some(entry("mended")));

        fs::write(&path, r#"{"format_version": 2}"#).unwrap();
        cache.put(&slot("a"), entry("lost")).await;
        assert_eq!(fs::read_to_string(&path).unwrap(), r#"{"format_version": 2}"#);
    }
}
