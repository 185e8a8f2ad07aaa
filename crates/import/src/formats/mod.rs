//! Turns a file into a grid. The format is told from the bytes, since names often lie.

mod delimited;
mod json;
mod parquet;
mod workbook;

use std::borrow::Cow;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8};
use stocker_schema::text::one_line;

use crate::grid::{Grid, MAX_BYTES, within};
use crate::names::Vocabulary;

pub(crate) fn load(path: &Path) -> Result<Vec<u8>, String> {
    let file = File::open(path).map_err(|error| error.to_string())?;
    let size =
        file.metadata().map_or(0, |metadata| metadata.len()).try_into().unwrap_or(usize::MAX);
    within(size, MAX_BYTES, "bytes")?;
    // A pipe has no size until it has been read.
    let mut bytes = Vec::with_capacity(size);
    file.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes).map_err(|error| error.to_string())?;
    within(bytes.len(), MAX_BYTES, "bytes").map(|()| bytes)
}

pub(crate) fn grid(
    bytes: Vec<u8>,
    words: &Vocabulary,
    sheet: Option<&str>,
) -> Result<Grid, String> {
    // The libraries that read these two quote the file in their errors.
    let inert = |problem: String| one_line(&problem);
    match bytes.as_slice() {
        [b'P', b'A', b'R', b'1', ..] => return parquet::grid(bytes).map_err(inert),
        [b'P', b'K', 3, 4, ..] => return workbook::grid(&bytes, words, sheet).map_err(inert),
        [0x1f, 0x8b, ..] => return Err("it is compressed with gzip; unpack it first".into()),
        [0xd0, 0xcf, 0x11, 0xe0, ..] => {
            return Err("it is an old or encrypted Excel file; save it as xlsx or CSV".into());
        }
        _ => {}
    }
    let (text, encoding) = decode(&bytes)?;
    let opening = text.trim_start();
    let after_bracket = opening.strip_prefix('[').map(str::trim_start);
    let mut grid = if ["{", "```", "//"].iter().any(|start| opening.starts_with(start))
        || after_bracket.is_some_and(|rest| rest.starts_with(['{', '[', ']']))
    {
        json::grid(&json::without_nan(&text), words)?
    } else if opening
        .get(..5)
        .is_some_and(|tag| ["<!doc", "<html", "<?xml"].contains(&&*tag.to_lowercase()))
    {
        return Err("it is a web page or XML, and not a table; did the download fail?".into());
    } else {
        delimited::grid(&text, words)?
    };
    if encoding != UTF_8 {
        grid.format += &format!(", read as {}", encoding.name());
    }
    Ok(grid)
}

fn decode(bytes: &[u8]) -> Result<(Cow<'_, str>, &'static Encoding), String> {
    let guess = || {
        let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
        detector.feed(bytes, true);
        detector.guess(None, Utf8Detection::Allow)
    };
    let is_plain = Encoding::for_bom(bytes).is_some() || str::from_utf8(bytes).is_ok();
    let (text, encoding, is_damaged) = if is_plain { UTF_8 } else { guess() }.decode(bytes);
    if is_damaged || text.contains('\0') {
        return Err(
            "it is not text in a known encoding, nor xlsx or parquet; save it as UTF-8".into()
        );
    }
    Ok((text, encoding))
}

/// Turns offsets in a text, given in rising order, into line numbers.
struct LineCounter<'a> {
    text: &'a [u8],
    offset: usize,
    line: usize,
}

impl<'a> LineCounter<'a> {
    fn new(text: &'a str) -> Self {
        Self { text: text.as_bytes(), offset: 0, line: 1 }
    }

    /// The line of the first character at or after `offset` that ends no line.
    fn line_at(&mut self, offset: usize) -> usize {
        while let Some(&byte) = self.text.get(self.offset) {
            if self.offset >= offset && !matches!(byte, b'\r' | b'\n') {
                break;
            }
            self.offset += 1;
            let is_lone_return = byte == b'\r' && self.text.get(self.offset) != Some(&b'\n');
            self.line += usize::from(byte == b'\n' || is_lone_return);
        }
        self.line
    }
}
