//! A file that is written aside, and appears whole.

use std::fs::{self, File};
use std::io::{self, Seek};
use std::path::Path;

use tempfile::NamedTempFile;

/// Beside `path`, so that a rename can put it there, unless only the file itself can be written.
pub(crate) fn draft_for(path: &Path) -> io::Result<NamedTempFile> {
    let folder = path.parent().unwrap_or(path);
    fs::create_dir_all(folder)?;
    let existing = fs::metadata(path).ok();
    if existing.as_ref().is_some_and(|file| file.is_file() || file.is_dir()) {
        File::options().append(true).open(path)?;
    }
    // Unlike a temporary file, it gets the permissions that any new file would.
    let create = |path: &Path| File::options().read(true).write(true).create_new(true).open(path);
    let beside = || tempfile::Builder::new().prefix(".stocker-").make_in(folder, create);
    match existing {
        None => beside(),
        Some(file) if file.is_file() => beside().or_else(|_| NamedTempFile::new()),
        Some(_) => NamedTempFile::new(),
    }
}

/// A link, a device, a pipe or a mounted file cannot be replaced, and is written to instead.
pub(crate) fn put_in_place(mut draft: NamedTempFile, path: &Path) -> io::Result<()> {
    let existing = fs::symlink_metadata(path).ok();
    if existing.as_ref().is_none_or(fs::Metadata::is_file) {
        existing.map(|file| draft.as_file().set_permissions(file.permissions())).transpose()?;
        let Err(refused) = draft.persist(path) else { return Ok(()) };
        draft = refused.file;
    }
    draft.rewind()?;
    io::copy(&mut draft, &mut File::create(path)?).map(drop)
}
