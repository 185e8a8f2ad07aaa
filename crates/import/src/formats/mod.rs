//! Turns a file into a grid. The format is told from the bytes, since names often lie.

mod delimited;
mod error;
mod json;
mod lines;
mod parquet;
mod workbook;

use std::borrow::Cow;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8};

pub(crate) use self::error::FormatError;
use crate::grid::{Grid, MAX_BYTES, within};
use crate::names::Vocabulary;

pub(crate) fn load(path: &Path) -> Result<Vec<u8>, FormatError> {
    let file = File::open(path)?;
    let size =
        file.metadata().map_or(0, |metadata| metadata.len()).try_into().unwrap_or(usize::MAX);
    within(size, MAX_BYTES, "bytes")?;
    // A pipe has no size until it has been read.
    let mut bytes = Vec::with_capacity(size);
    file.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    within(bytes.len(), MAX_BYTES, "bytes")?;
    Ok(bytes)
}

pub(crate) fn grid(
    bytes: Vec<u8>,
    words: &Vocabulary,
    sheet: Option<&str>,
) -> Result<Grid, FormatError> {
    match bytes.as_slice() {
        [b'P', b'A', b'R', b'1', ..] => return parquet::grid(bytes),
        [b'P', b'K', 3, 4, ..] => return workbook::grid(&bytes, words, sheet),
        [0x1f, 0x8b, ..] => return Err(FormatError::Gzip),
        [0xd0, 0xcf, 0x11, 0xe0, ..] => return Err(FormatError::OldExcel),
        _ => {}
    }
    let (text, encoding) = decode(&bytes)?;
    let text = unfenced(&text);
    let opening = text.trim_start();
    let after_bracket = opening.strip_prefix('[').map(str::trim_start);
    let mut grid = if ["{", "//"].iter().any(|start| opening.starts_with(start))
        || after_bracket.is_some_and(|rest| rest.starts_with(['{', '[', ']']))
    {
        json::grid(text, words)?
    } else if opening
        .get(..5)
        .is_some_and(|tag| ["<!doc", "<html", "<?xml"].contains(&&*tag.to_lowercase()))
    {
        return Err(FormatError::WebPage);
    } else {
        delimited::grid(text, words)?
    };
    if encoding != UTF_8 {
        grid.format += &format!(", read as {}", encoding.name());
    }
    Ok(grid)
}

/// Without the fence of a block of Markdown, as a chat's reply has it. Each line keeps its number.
fn unfenced(text: &str) -> &str {
    let Some(block) = text.trim_start().strip_prefix("```") else { return text };
    let inner = &block[block.find(['\n', '\r']).unwrap_or(block.len())..];
    inner.trim_end().strip_suffix("```").unwrap_or(inner)
}

fn decode(bytes: &[u8]) -> Result<(Cow<'_, str>, &'static Encoding), FormatError> {
    let guess = || {
        let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
        detector.feed(bytes, true);
        detector.guess(None, Utf8Detection::Allow)
    };
    let is_plain = Encoding::for_bom(bytes).is_some() || str::from_utf8(bytes).is_ok();
    let (text, encoding, is_damaged) = if is_plain { UTF_8 } else { guess() }.decode(bytes);
    if is_damaged || text.contains('\0') {
        return Err(FormatError::NotText);
    }
    Ok((text, encoding))
}
