//! Readable replies on disk. A file holds one entry for each fingerprint.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Once;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio::task::spawn_blocking;

use crate::answer::Unreadable;
use crate::audit::Audit;
use crate::request::{Omission, Omissions, Prompt, Request, sha256};

const FORMAT_VERSION: u64 = 1;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Entry {
    /// For people who read the file. The fingerprint already covers it.
    pub model: String,
    pub reply: String,
    /// What the request was sent without. The fingerprint covers it too.
    #[serde(default, skip_serializing_if = "Omissions::is_empty")]
    pub left_out: Omissions,
    /// With these, a later run is told too of a prompt that was cut or an image that was dropped.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub prompt_was_cut: bool,
    #[serde(default)]
    pub prompt_tokens: u64,
    #[serde(default)]
    pub completion_tokens: u64,
}

impl Entry {
    /// What was withheld from the server, and what the server seems to have dropped by itself.
    pub fn omissions(&self, prompt: &Prompt, audit: &Audit) -> Omissions {
        let mut left_out = self.left_out.clone();
        let sent_image = prompt.png.is_some() && !left_out.contains(&Omission::Image);
        left_out.extend(audit.suspect(prompt, sent_image, self.prompt_tokens));
        left_out.extend(self.prompt_was_cut.then_some(Omission::PartOfPrompt));
        left_out
    }
}

#[derive(Debug, Default, Serialize, Deserialize)]
struct CacheFile {
    format_version: u64,
    /// Left as JSON, so that one damaged entry spoils no other.
    #[serde(default)]
    entries: BTreeMap<String, Value>,
    /// Why a request got no readable reply. This tells it from one that was never made.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    abstentions: BTreeMap<String, Value>,
}

#[derive(Debug)]
pub struct Cache {
    folder: PathBuf,
    warned: Once,
}

impl Cache {
    pub fn new(folder: PathBuf) -> Self {
        Self { folder, warned: Once::new() }
    }

    /// The stored reply, and what it was made without. If the image was withheld, it will do only
    /// for a request that has none.
    pub async fn reply(&self, request: &Request, audit: &Audit) -> Option<(String, Omissions)> {
        let entry = self.get(request, request.prompt.png.is_none()).await?;
        let left_out = entry.omissions(&request.prompt, audit);
        Some((entry.reply, left_out))
    }

    /// Why the request got no readable reply, if it has been made.
    pub async fn abstention(&self, request: &Request) -> Option<String> {
        let file = self.file(request).await?;
        let without_image =
            request.prompt.png.is_none().then(|| Omissions::from([Omission::Image]));
        let mut keys = [Omissions::new()].into_iter().chain(without_image);
        let reason = keys.find_map(|key| file.abstentions.get(&request.fingerprint_without(&key)));
        reason?.as_str().map(str::to_owned)
    }

    /// The entry for which the least was left out. Whatever is missing or damaged is a miss.
    pub(crate) async fn get(&self, request: &Request, may_lack_image: bool) -> Option<Entry> {
        let entries = self.file(request).await?.entries.into_iter().filter_map(|(key, entry)| {
            let entry: Entry = serde_json::from_value(entry).ok()?;
            (key == request.fingerprint_without(&entry.left_out)).then_some(entry)
        });
        let lacks_image = |entry: &Entry| entry.left_out.contains(&Omission::Image);
        entries
            .filter(|entry| may_lack_image || !lacks_image(entry))
            .min_by_key(|entry| (lacks_image(entry), entry.left_out.len()))
    }

    pub(crate) async fn put(&self, request: &Request, entry: Entry) {
        let fingerprint = request.fingerprint_without(&entry.left_out);
        let abstention = abstention_key(request, &entry.left_out);
        self.update(request, move |file| {
            file.abstentions.remove(&abstention);
            file.entries.insert(fingerprint, json!(entry));
        })
        .await;
    }

    /// It is never given as an answer: the next run asks again.
    pub(crate) async fn put_abstention(
        &self,
        request: &Request,
        left_out: &Omissions,
        why: Unreadable,
    ) {
        let key = abstention_key(request, left_out);
        self.update(request, move |file| drop(file.abstentions.insert(key, json!(why.0)))).await;
    }

    async fn file(&self, request: &Request) -> Option<CacheFile> {
        let path = self.folder.join(&request.cache_file);
        let file = spawn_blocking(move || read(&path)).await.ok()?.ok()?;
        (file.format_version == FORMAT_VERSION).then_some(file)
    }

    /// A failure costs only a later call, so it is a warning.
    async fn update(
        &self,
        request: &Request,
        change: impl FnOnce(&mut CacheFile) + Send + 'static,
    ) {
        let path = self.folder.join(&request.cache_file);
        let written = spawn_blocking(move || update(&path, change)).await;
        if let Err(error) = written.unwrap_or_else(|error| Err(error.into())) {
            self.warned.call_once(|| {
                tracing::warn!("the cache in {:?} cannot be written: {error}", self.folder);
            });
        }
    }
}

/// Of what was left out, only the image makes it another question.
fn abstention_key(request: &Request, left_out: &Omissions) -> String {
    request.fingerprint_without(&(left_out & &Omissions::from([Omission::Image])))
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
fn update(path: &Path, change: impl FnOnce(&mut CacheFile)) -> io::Result<()> {
    let folder = path.parent().ok_or(io::ErrorKind::InvalidInput)?;
    fs::create_dir_all(folder)?;
    let lock = File::create(folder.join(".lock"))?;
    lock.lock()?;
    let mut file = read(path)?;
    if file.format_version > FORMAT_VERSION {
        return Err(io::Error::other("a newer Stocker wrote it, so it is left as it is"));
    }
    file.format_version = FORMAT_VERSION;
    change(&mut file);
    // One name will do under the lock, and so a killed writer leaves no heap of drafts.
    let draft = folder.join(".draft");
    File::create(&draft)?.write_all(&serde_json::to_vec_pretty(&file)?)?;
    fs::rename(draft, path)
}

/// A name that is one short, ordinary path component, whatever `text` is.
pub fn safe_name(text: &str) -> String {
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
    use super::*;

    fn entry(reply: &str) -> Entry {
        Entry { model: "m".into(), reply: reply.into(), ..Entry::default() }
    }

    fn request(text: &str) -> Request {
        let mut request = Request { cache_file: "a/b.json".into(), ..Request::default() };
        request.prompt.user = text.into();
        request
    }

    #[test]
    fn writers_at_once_lose_no_entry() {
        let folder = tempfile::tempdir().unwrap();
        let path = &folder.path().join("day.json");
        std::thread::scope(|scope| {
            for writer in 0..8 {
                scope.spawn(move || {
                    for n in 0..10 {
                        let key = format!("{writer}-{n}");
                        update(path, |file| drop(file.entries.insert(key, json!(1)))).unwrap();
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
        let (cache, a, b) = (Cache::new(folder.path().into()), request("a"), request("b"));
        let path = folder.path().join(&a.cache_file);
        cache.put(&a, entry("first")).await;
        let entries = json!({a.fingerprint(): 7, b.fingerprint(): {"model": "m", "reply": "kept"}});
        fs::write(&path, json!({"format_version": 1, "entries": entries}).to_string()).unwrap();
        assert_eq!(cache.get(&a, false).await, None);
        assert_eq!(cache.get(&b, false).await, Some(entry("kept")));

        fs::write(&path, "{\"format_ver").unwrap();
        cache.put(&a, entry("mended")).await;
        assert_eq!(cache.get(&a, false).await, Some(entry("mended")));

        fs::write(&path, r#"{"format_version": 2}"#).unwrap();
        cache.put(&a, entry("lost")).await;
        assert_eq!(fs::read_to_string(&path).unwrap(), r#"{"format_version": 2}"#);
    }

    #[tokio::test]
    async fn a_reply_made_without_the_image_answers_only_a_request_without_one() {
        let folder = tempfile::tempdir().unwrap();
        let (cache, text_only) = (Cache::new(folder.path().into()), request("a"));
        let mut with_image = text_only.clone();
        with_image.prompt.png = Some([1].into());
        let left_out = Omissions::from([Omission::Image, Omission::Temperature]);
        cache.put_abstention(&with_image, &left_out, Unreadable::CUT_OFF).await;
        assert_eq!(cache.abstention(&with_image).await, None);
        assert_eq!(cache.abstention(&text_only).await.unwrap(), Unreadable::CUT_OFF.0);

        let audit = Audit::default();
        cache.put(&with_image, Entry { left_out: left_out.clone(), ..entry("blind") }).await;
        assert_eq!(cache.reply(&with_image, &audit).await, None);
        assert_eq!(cache.reply(&text_only, &audit).await, Some(("blind".into(), left_out)));
        assert_eq!(cache.abstention(&text_only).await, None);
        cache.put(&with_image, entry("seen")).await;
        assert_eq!(cache.get(&with_image, true).await, Some(entry("seen")));
    }
}
