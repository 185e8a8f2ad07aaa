//! JSON and JSON Lines. Values stay raw text until they are cells, so no tree of the file is built.

mod by_column;
mod cells;
mod raw;
mod tables;

use std::borrow::Cow;

use serde_json::value::RawValue;

use self::cells::Writer;
use super::error::FormatError;
use super::lines::LineCounter;
use crate::grid::Grid;
use crate::names::Vocabulary;

pub(super) fn grid(text: &str, words: &Vocabulary) -> Result<Grid, FormatError> {
    let text = &*without_nan(text);
    let stream = serde_json::Deserializer::from_str(text).into_iter::<&RawValue>();
    let values = stream.collect::<Result<Vec<_>, _>>().map_err(FormatError::Json)?;
    let has_lines = values.len() > 1;
    let (format, unit) = if has_lines { ("JSON Lines", "line") } else { ("JSON", "item") };
    let (mut writer, mut lines) =
        (Writer::new(words, Grid::new(format, unit)), LineCounter::new(text));
    for value in values {
        let line = lines.line_at(value.get().as_ptr().addr() - text.as_ptr().addr());
        for (item, record) in (1..).zip(tables::records(value, words)?) {
            let number = if has_lines { line } else { item };
            let written = record.and_then(|record| writer.write(record, number));
            written.map_err(|cause| FormatError::InRow { unit, number, cause: cause.into() })?;
        }
    }
    Ok(writer.finish())
}

/// Python writes a missing number as a bare NaN, which is not JSON. It becomes an empty text.
fn without_nan(text: &str) -> Cow<'_, str> {
    if !text.contains("NaN") {
        return text.into();
    }
    let (mut is_quoted, mut is_escaped) = (false, false);
    let mend = |part: &'_ str| {
        for byte in part.bytes() {
            is_quoted ^= byte == b'"' && !is_escaped;
            is_escaped = byte == b'\\' && !is_escaped;
        }
        part.strip_suffix("NaN")
            .filter(|_| !is_quoted)
            .map_or_else(|| part.to_owned(), |before| format!("{before}\"\" "))
    };
    text.split_inclusive("NaN").map(mend).collect()
}
