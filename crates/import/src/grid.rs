//! A file's cells as text, packed into one string so that millions of rows stay small.

use std::fmt::Write;

pub(crate) const MAX_BYTES: usize = 1 << 30;
pub(crate) const MAX_ROWS: usize = 20_000_000;
pub(crate) const MAX_COLUMNS: usize = 20_000;
const MAX_CELLS: usize = 200_000_000;

#[derive(Debug, thiserror::Error)]
#[error("it has more than {limit} {what}, the limit for one file; split it")]
pub(crate) struct TooLarge {
    limit: usize,
    what: &'static str,
}

#[derive(Debug)]
pub(crate) struct Grid {
    /// How the file was read, in words.
    pub format: String,
    /// What a row's number counts: lines, rows or items.
    pub unit: &'static str,
    /// Set if the format names its columns, so that no row is a header.
    pub names: Option<Vec<String>>,
    /// Set if a stray or missing separator could shift a row's cells.
    pub separator: Option<u8>,
    text: String,
    /// Where each cell ends in `text`, after a first 0.
    ends: Vec<u32>,
    /// Each row's number, and the count of cells up to its end.
    rows: Vec<(u32, u32)>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Row<'a> {
    pub number: u32,
    text: &'a str,
    ends: &'a [u32],
}

impl Grid {
    pub fn new(format: impl Into<String>, unit: &'static str) -> Self {
        let (format, text) = (format.into(), String::new());
        Self { format, unit, names: None, separator: None, text, ends: vec![0], rows: Vec::new() }
    }

    pub fn push(&mut self, cell: &str) {
        self.text.push_str(cell.trim_matches(|c: char| c.is_whitespace() || is_invisible(c)));
        self.end_cell();
    }

    /// A cell that the format knows to be a number.
    pub fn push_number(&mut self, number: impl std::fmt::Display) {
        let start = self.text.len();
        let _ = write!(self.text, "{number}");
        // In 1.234 the point could be taken for a thousands separator, and in 1.2340 it cannot.
        let decimals = self.text[start..].split_once('.').map(|(_, decimals)| decimals);
        if decimals.is_some_and(|digits| digits.len() == 3 && digits.parse::<u16>().is_ok()) {
            self.text.push('0');
        }
        self.end_cell();
    }

    fn end_cell(&mut self) {
        self.ends.push(self.text.len() as u32);
    }

    /// Ends a row, or drops it if it is blank. Fails when the grid has grown past a limit.
    pub fn end_row(&mut self, number: usize) -> Result<(), TooLarge> {
        let first = self.rows.last().map_or(0, |(_, cells)| *cells as usize);
        let cells = self.ends.len() - 1;
        let limits = [
            (self.text.len(), MAX_BYTES, "bytes of text"),
            (self.rows.len() + 1, MAX_ROWS, "rows"),
            (cells - first, MAX_COLUMNS, "columns"),
            (cells, MAX_CELLS, "cells"),
        ];
        limits.into_iter().try_for_each(|(size, limit, what)| within(size, limit, what))?;
        if self.ends[first] as usize == self.text.len() {
            self.ends.truncate(first + 1);
        } else {
            self.rows.push((number as u32, cells as u32));
        }
        Ok(())
    }

    pub fn len(&self) -> usize {
        self.rows.len()
    }

    pub fn row(&self, index: usize) -> Row<'_> {
        let first = index.checked_sub(1).map_or(0, |before| self.rows[before].1);
        let (number, last) = self.rows[index];
        Row { number, text: &self.text, ends: &self.ends[first as usize..=last as usize] }
    }

    pub fn rows_from(&self, first: usize) -> impl DoubleEndedIterator<Item = Row<'_>> + Clone {
        (first..self.len()).map(|index| self.row(index))
    }
}

impl<'a> Row<'a> {
    pub fn len(&self) -> usize {
        self.ends.len() - 1
    }

    /// Empty beyond the row's end.
    pub fn get(&self, column: usize) -> &'a str {
        match self.ends.get(column..column + 2) {
            Some(&[start, end]) => &self.text[start as usize..end as usize],
            _ => "",
        }
    }

    pub fn cells(self) -> impl DoubleEndedIterator<Item = &'a str> + ExactSizeIterator {
        (0..self.len()).map(move |column| self.get(column))
    }
}

pub(crate) fn within(size: usize, limit: usize, what: &'static str) -> Result<(), TooLarge> {
    if size <= limit {
        return Ok(());
    }
    Err(TooLarge { limit, what })
}

/// A byte-order mark, a zero-width space, a direction mark, or DOS's end of file.
fn is_invisible(c: char) -> bool {
    matches!(c, '\u{feff}' | '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{1a}')
}

/// The ways in which vendors and spreadsheets write that there is no value.
pub(crate) fn is_missing(cell: &str) -> bool {
    const WORDS: [&str; 14] =
        ["", ".", "-", "--", "–", "—", "null", "nan", "nat", "none", "na", "n/a", "#n/a", "n/d"];
    cell.len() <= 4 && WORDS.iter().any(|word| word.eq_ignore_ascii_case(cell))
}
