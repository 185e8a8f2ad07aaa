//! Walks through a `.tar.gz` of a commit. Nothing of it is written to disk.

use std::error::Error;
use std::io::{self, BufRead, BufReader, Read};

use flate2::bufread::MultiGzDecoder;
use stocker_schema::text::{clip, one_line};

const MOST_UNPACKED_BYTES: u64 = 2 << 30;
/// For one file that is read, and for all of them.
const MOST_FILE_BYTES: u64 = 32 << 20;
const MOST_READ_BYTES: u64 = 768 << 20;

#[derive(Debug, thiserror::Error)]
pub(super) enum ArchiveError {
    #[error("it is not a .tar.gz file")]
    NotGzip,
    #[error("the archive is damaged or cut short: {}", one_line(&clip(&.0.to_string(), 200)))]
    Damaged(#[from] io::Error),
    #[error("it is the wrong archive: its folder is {folder:?}, and not one of commit {commit}")]
    Wrong { folder: String, commit: &'static str },
    #[error("the archive is too large: {what} is over {} MiB", .limit >> 20)]
    TooLarge { what: String, limit: u64 },
    #[error("{file} in the archive cannot be read: {cause}")]
    BadFile { file: String, cause: String },
    #[error("the archive is incomplete: it has {found} of the {pinned} {what}")]
    Incomplete { what: &'static str, found: usize, pinned: usize },
}

/// Why one file of an archive cannot be read.
pub(super) type Fault = Box<dyn Error>;

pub(super) struct Archive<'a> {
    bytes: BufReader<Box<dyn Read + 'a>>,
    commit: &'static str,
}

impl<'a> Archive<'a> {
    pub fn new(bytes: Box<dyn Read + 'a>, commit: &'static str) -> Self {
        Self { bytes: BufReader::with_capacity(1 << 16, bytes), commit }
    }

    /// `kind_of` is given the parts of each path below the top folder, and says what the file is if
    /// it is wanted. `read` is given that, the path and the contents.
    pub fn each_file<K>(
        mut self,
        kind_of: impl Fn(&[&str]) -> Option<K>,
        mut read: impl FnMut(K, &str, Vec<u8>) -> Result<(), Fault>,
    ) -> Result<(), ArchiveError> {
        if !self.bytes.fill_buf()?.starts_with(&[0x1f]) {
            return Err(ArchiveError::NotGzip);
        }
        let mut tar = tar::Archive::new(MultiGzDecoder::new(self.bytes).take(MOST_UNPACKED_BYTES));
        let (mut unpacked, mut taken) = (0_u64, 0_u64);
        for entry in tar.entries()? {
            let mut entry = entry?;
            let path = one_line(&clip(&String::from_utf8_lossy(&entry.path_bytes()), 300));
            unpacked = unpacked.saturating_add(entry.size());
            within(unpacked, MOST_UNPACKED_BYTES, "its content")?;
            // macOS adds hidden files to what it packs.
            let parts: Vec<_> = path.split('/').filter(|part| *part != ".").collect();
            if !entry.header().entry_type().is_file()
                || parts.iter().any(|part| part.starts_with('.'))
            {
                continue;
            }
            let Some((folder, below)) = parts.split_first() else { continue };
            if !folder.ends_with(self.commit) {
                return Err(ArchiveError::Wrong {
                    folder: (*folder).to_owned(),
                    commit: self.commit,
                });
            }
            let Some(kind) = kind_of(below) else { continue };
            let (file, mut bytes) = (below.join("/"), Vec::new());
            taken += entry.size();
            within(entry.size(), MOST_FILE_BYTES, &file).and(within(
                taken,
                MOST_READ_BYTES,
                "its data",
            ))?;
            if (entry.read_to_end(&mut bytes)? as u64) < entry.size() {
                return Err(io::Error::from(io::ErrorKind::UnexpectedEof).into());
            }
            let outcome = read(kind, &file, bytes);
            outcome.map_err(|cause| ArchiveError::BadFile {
                file,
                cause: one_line(&clip(&cause.to_string(), 300)),
            })?;
        }
        // The checksum is at the very end.
        io::copy(&mut tar.into_inner(), &mut io::sink())?;
        Ok(())
    }
}

fn within(bytes: u64, limit: u64, what: &str) -> Result<(), ArchiveError> {
    if bytes > limit {
        Err(ArchiveError::TooLarge { what: what.to_owned(), limit })
    } else {
        Ok(())
    }
}
