//! CSV and its relatives.

use std::cmp::Reverse;

use csv::{ReaderBuilder, StringRecord};

use super::error::FormatError;
use super::lines::LineCounter;
use crate::export::unguarded;
use crate::grid::Grid;
use crate::layout::header_strength;
use crate::names::Vocabulary;

/// The likelier first.
const SEPARATORS: [(u8, &str); 5] =
    [(b',', "commas"), (b';', "semicolons"), (b'\t', "tabs"), (b'|', "bars"), (b' ', "spaces")];
const SAMPLE_BYTES: usize = 1 << 16;

/// The separator is the one that shows the best header, or failing that the evenest rows.
pub(super) fn grid(text: &str, words: &Vocabulary) -> Result<Grid, FormatError> {
    let sample = &text[..text.floor_char_boundary(SAMPLE_BYTES)];
    let merit = |&(separator, name): &(u8, &str)| {
        let mut grid = Grid::new(name, "line");
        // The sample may end within quotes, and the rows before that are still good.
        let _ = fill(&mut grid, sample, separator);
        let mut widths: Vec<_> =
            grid.rows_from(0).map(|row| row.len()).filter(|n| *n > 1).collect();
        widths.sort_unstable();
        let even_rows = widths.chunk_by(|a, b| a == b).map(<[_]>::len).max().unwrap_or(0);
        // Any prose has spaces, and may have a header's words, so they count only if nothing else does.
        let (strength, is_a_mark) =
            (header_strength(&grid, words), separator != b' ' && even_rows > 0);
        Reverse((is_a_mark && strength > 0, strength, is_a_mark, even_rows))
    };
    let (separator, name) = SEPARATORS.into_iter().min_by_key(merit).unwrap_or(SEPARATORS[0]);
    let mut grid = Grid::new(format!("text separated by {name}"), "line");
    grid.separator = Some(separator);
    fill(&mut grid, text, separator).map(|()| grid)
}

fn fill(grid: &mut Grid, text: &str, separator: u8) -> Result<(), FormatError> {
    let mut builder = ReaderBuilder::new();
    builder.delimiter(separator).has_headers(false).flexible(true);
    let mut reader = builder.from_reader(text.as_bytes());
    let (mut record, mut lines) = (StringRecord::new(), LineCounter::new(text));
    loop {
        let start = reader.position().byte() as usize;
        if !reader.read_record(&mut record)? {
            return Ok(());
        }
        let line = lines.line_at(start);
        let raw = text.get(start..reader.position().byte() as usize).unwrap_or_default();
        // The reader forgives a stray quote, and runs on through the rows that follow it.
        let is_stray = |cell: &str| {
            cell.contains(['\n', '\r'])
                && !raw.contains(&format!("\"{}\"", cell.replace('"', "\"\"")))
        };
        if record.iter().any(is_stray) {
            return Err(FormatError::OpenQuote { line });
        }
        let is_padding = |cell: &&str| separator == b' ' && cell.is_empty();
        for cell in record.iter().filter(|cell| !is_padding(cell)) {
            // A space after the separator hides quotes from the reader. Excel's ="…" marks text.
            let inner = cell.strip_prefix(" \"").or_else(|| cell.strip_prefix("=\""));
            let inner =
                inner.and_then(|rest| rest.strip_suffix('"')).filter(|inner| !inner.contains('"'));
            grid.push(unguarded(inner.unwrap_or(cell)));
        }
        grid.end_row(line)?;
    }
}
