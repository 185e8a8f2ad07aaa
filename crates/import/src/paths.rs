//! The files of an import, and what their paths say.

use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use crate::names::is_one_of;
use crate::symbols::{is_likely_ticker, is_symbol};

/// The endings and the names of files that lie beside data, and are none.
const SIDECAR_ENDINGS: &str =
    "sha256 sha512 sha1 md5 crc checksum sig md rst pdf png jpg py ipynb lock log bak tmp";
const SIDECAR_NAMES: &str = "readme license licence copying changelog _success _metadata _common_metadata \
    sha256sums md5sums thumbs desktop metadata dataset_info dataset-metadata";
/// As in `ACME/day/2024-01-02.parquet`.
const FOLDERS_UP: usize = 3;

#[derive(Default)]
pub(crate) struct Listing {
    pub files: Vec<PathBuf>,
    pub sidecars: Vec<PathBuf>,
}

/// Each of `paths`, and each file in or below a folder there, hidden ones aside.
pub(crate) fn list(paths: &[impl AsRef<Path>]) -> Listing {
    let is_shown = |entry: &DirEntry| {
        let name = entry.file_name().as_encoded_bytes();
        entry.depth() == 0 || !(name.starts_with(b".") || name == b"__MACOSX")
    };
    let mut listing = Listing::default();
    for entry in paths
        .iter()
        .flat_map(|path| WalkDir::new(path).sort_by_file_name().into_iter().filter_entry(is_shown))
    {
        // One that cannot be listed fails with its cause when it is read.
        let path = entry.map_or_else(
            |error| error.path().map(Path::to_owned).unwrap_or_default(),
            DirEntry::into_path,
        );
        // A shell's * names sidecars too, but a file that is named alone is meant.
        let is_alone = matches!(paths, [only] if only.as_ref() == path);
        if !path.is_dir() {
            if is_sidecar(&path) && !is_alone { &mut listing.sidecars } else { &mut listing.files }
                .push(path);
        }
    }
    listing
}

fn is_sidecar(path: &Path) -> bool {
    let is_in = |part: Option<&std::ffi::OsStr>, list: &str| {
        part.is_some_and(|part| {
            list.split_whitespace().any(|known| part.eq_ignore_ascii_case(known))
        })
    };
    // Excel keeps a lock of this name beside an open workbook.
    let is_a_lock = path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"~$"));
    is_a_lock || is_in(path.extension(), SIDECAR_ENDINGS) || is_in(path.file_stem(), SIDECAR_NAMES)
}

/// As in `ACME.csv` and `ACME.dividends.json`.
pub(crate) fn ticker_of_file(path: &Path) -> Option<&str> {
    let stem = path.file_stem()?.to_str()?;
    let before_a_word =
        stem.rsplit_once('.').map(|(ticker, _)| ticker).filter(|ticker| is_likely_ticker(ticker));
    Some(stem).filter(|stem| is_symbol(stem)).or(before_a_word)
}

/// That of the file, or else of the nearest folder that is named like `ACME` or `ticker=ACME`.
pub(crate) fn ticker_of(path: &Path) -> Option<&str> {
    let own = ticker_of_file(path);
    if own.is_some_and(is_likely_ticker) || could_be_a_ticker(path.file_stem()?.to_str()?) {
        return own;
    }
    let folders =
        path.ancestors().skip(1).take(FOLDERS_UP).filter_map(|folder| folder.file_name()?.to_str());
    let value = |name| {
        str::split_once(name, '=')
            .filter(|(key, _)| is_one_of(key, "ticker symbol"))
            .map_or(name, |(_, value)| value)
    };
    folders.map(value).find(|name| is_likely_ticker(name)).or(own)
}

/// In `HK/0700.csv` and `US/acme.csv` the folder is a market.
fn could_be_a_ticker(stem: &str) -> bool {
    let is_a_year = stem.parse().is_ok_and(|year: u16| (1900..2100).contains(&year));
    (3..=6).contains(&stem.len())
        && stem.chars().all(char::is_alphanumeric)
        && !is_a_year
        && !is_one_of(
            stem,
            "data all news posts tweets price prices daily day bars ohlc ohlcv quotes part train test",
        )
}
