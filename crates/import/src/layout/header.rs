//! Finds the names of a grid's columns, and where its rows of data begin.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use super::error::LayoutError;
use crate::dates::{looks_like_date, looks_like_written_date};
use crate::error::{quoted, some_of};
use crate::grid::{Grid, Row, is_missing};
use crate::names::{Field, Vocabulary, is_one_of};
use crate::options::Table;

/// How many rows may stand before the header.
const LONGEST_PREAMBLE: usize = 200;
/// How many cells of a column are looked at to tell what it holds.
const SAMPLE: usize = 5;

/// Where a service says why it sent no data.
const ERROR_KEYS: &str = "error errormessage information note detail message description";

pub(super) struct Header<'a> {
    pub grid: &'a Grid,
    /// A column without one has an empty name.
    pub names: Vec<&'a str>,
    /// The number of its row in the file, if it has one.
    pub line: Option<u32>,
    /// The index of the first row of data.
    pub first_row: usize,
    /// The second level of a header that pandas wrote.
    pub tickers: Option<Row<'a>>,
}

/// What speaks for a row's being the header, the weightiest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Merit {
    /// A sentence with commas is wider than the rows under it.
    fits: bool,
    fields: usize,
    /// Where its data begins, so that the first table wins.
    data: Reverse<usize>,
}

impl<'a> Header<'a> {
    pub fn find(grid: &'a Grid, words: &Vocabulary) -> Result<Self, LayoutError> {
        let date = words.mapped.get(&Field::Date).and_then(|column| column_number(column));
        let header = match (&grid.names, date) {
            (Some(names), _) => {
                Some(Self::new(grid, names.iter().map(String::as_str).collect(), None, 0))
            }
            (None, Some(date)) => Self::above(grid, |row| looks_like_date(row.get(date))),
            (None, None) => Self::best(grid, words)
                .map(|(_, header)| header)
                .or_else(|| Self::above(grid, |row| row.cells().any(looks_like_date))),
        };
        let header = header.ok_or_else(|| no_header(words))?.with_second_level(words);
        header.check_width().map(|()| header)
    }

    fn new(grid: &'a Grid, names: Vec<&'a str>, line: Option<u32>, first_row: usize) -> Self {
        Self { grid, names, line, first_row, tickers: None }
    }

    /// `None` if the row at `index` could not be a header.
    fn at(grid: &'a Grid, index: usize) -> Option<Self> {
        let row = grid.row(index);
        let is_names = row.cells().filter(|cell| !cell.is_empty()).count() > 1
            && !row.cells().any(looks_like_written_date)
            && !row.cells().all(|cell| cell.parse::<f64>().is_ok());
        is_names.then(|| Self::new(grid, row.cells().collect(), Some(row.number), index + 1))
    }

    /// The row above the first row of data, or else a header without names.
    fn above(grid: &'a Grid, is_data: impl Fn(Row<'_>) -> bool) -> Option<Self> {
        let first = grid.rows_from(0).take(LONGEST_PREAMBLE).position(is_data)?;
        let named = first.checked_sub(1).and_then(|index| Self::at(grid, index));
        named.or_else(|| Some(Self::new(grid, vec![""; grid.row(first).len()], None, first)))
    }

    /// The likeliest header, and how many fields it names. Of equals the last wins.
    pub fn best(grid: &'a Grid, words: &Vocabulary) -> Option<(usize, Self)> {
        let all = (0..grid.len().min(LONGEST_PREAMBLE)).filter_map(|index| Self::at(grid, index));
        let (merit, best) =
            all.map(|header| (header.merit(words), header)).max_by_key(|(merit, _)| *merit)?;
        (merit.fields > 0).then_some((merit.fields, best))
    }

    fn merit(&self, words: &Vocabulary) -> Merit {
        let is_dated = |(_, row): &(usize, Row<'_>)| {
            row.cells().zip(&self.names).any(|(cell, name)| {
                looks_like_written_date(cell)
                    || looks_like_date(cell)
                        && (name.is_empty() && cell.len() == 8 || words.names(name, Field::Date))
            })
        };
        let data: Vec<_> =
            (self.first_row..).zip(self.rows()).take(SAMPLE).filter(is_dated).collect();
        let mut fields: BTreeSet<_> =
            self.names.iter().flat_map(|name| words.meanings(name)).collect();
        fields.extend(data.first().map(|_| Field::Date));
        let last_name = self.names.iter().rposition(|name| !name.is_empty()).unwrap_or_default();
        let is_too_wide = self.grid.separator.is_some()
            && !data.is_empty()
            && data.iter().all(|(_, row)| row.len() <= last_name);
        Merit {
            fits: !is_too_wide,
            fields: fields.len(),
            data: Reverse(data.first().map_or(usize::MAX, |(at, _)| *at)),
        }
    }

    /// pandas writes a row of tickers beside the row of fields, and then a row with only the name of the dates.
    fn with_second_level(mut self, words: &Vocabulary) -> Self {
        if self.first_row == 0 {
            return self;
        }
        let is_tickers = |row: &Row<'_>| {
            row.cells().any(|cell| is_one_of(cell, "ticker symbols"))
                && self
                    .names
                    .iter()
                    .enumerate()
                    .all(|(at, name)| name.is_empty() || !row.get(at).is_empty())
        };
        let below = self.rows().next().filter(is_tickers);
        let above = self.first_row.checked_sub(2).map(|index| self.grid.row(index));
        self.tickers = below.or(above.filter(is_tickers));
        self.first_row += usize::from(below.is_some());
        let only_names_dates = |row: Row<'_>| {
            let filled: Vec<_> = row.cells().filter(|cell| !cell.is_empty()).collect();
            matches!(filled[..], [only] if words.rank(only, Field::Date).is_some())
        };
        self.first_row += usize::from(self.rows().next().is_some_and(only_names_dates));
        self
    }

    /// Otherwise every name would be given to the column beside its own.
    fn check_width(&self) -> Result<(), LayoutError> {
        let cells = self.names.len() + 1;
        let is_long = |row: Row<'_>| row.len() == cells && !row.get(cells - 1).is_empty();
        match self.line.filter(|_| self.grid.separator.is_some() && self.rows().next().is_some()) {
            Some(line) if self.rows().take(SAMPLE).all(is_long) => {
                Err(LayoutError::ShortHeader { cells, line })
            }
            _ => Ok(()),
        }
    }

    pub fn rows(&self) -> impl Iterator<Item = Row<'a>> + use<'a> {
        self.grid.rows_from(self.first_row)
    }

    /// A column's cells that have a value.
    pub fn cells(&self, column: usize) -> impl Iterator<Item = &'a str> + use<'a> {
        self.rows().map(move |row| row.get(column)).filter(|cell| !is_missing(cell))
    }

    /// The first few of those.
    pub fn sample(&self, column: usize) -> impl Iterator<Item = &'a str> + use<'a> {
        self.cells(column).take(SAMPLE)
    }

    /// Arrays in JSON have only their positions for names.
    pub fn is_unnamed(&self) -> bool {
        self.names
            .iter()
            .enumerate()
            .all(|(at, name)| name.is_empty() || column_number(name) == Some(at))
    }

    pub fn listed(&self) -> String {
        some_of(self.names.iter().filter(|name| !name.is_empty()).map(|name| quoted(name)), 30)
    }

    /// The error for a file in which no column holds `field`.
    pub fn lacks(&self, field: Field, words: &Vocabulary) -> LayoutError {
        let said = (0..self.names.len()).filter(|at| {
            is_one_of(self.names[*at].rsplit('.').next().unwrap_or_default(), ERROR_KEYS)
        });
        if let Some(said) = said
            .flat_map(|at| self.cells(at))
            .next()
            .filter(|_| self.grid.names.is_some() && self.grid.len() == 1)
        {
            return LayoutError::NoData { said: quoted(said) };
        }
        match field {
            _ if self.is_unnamed() => no_header(words),
            Field::Date | Field::PeriodEnd if words.table == Table::Fundamentals => {
                LayoutError::LacksADate { columns: self.listed() }
            }
            _ => LayoutError::Lacks { field: words.own_name(field), columns: self.listed() },
        }
    }
}

fn no_header(words: &Vocabulary) -> LayoutError {
    let example = match words.table {
        Table::Prices => "date=1,open=2,high=3,low=4,close=5,volume=6",
        Table::Series => "date=1,close=2",
        Table::News | Table::Macro => "date=1,headline=2",
        Table::Forums => "date=1,post_text=2",
        Table::Dividends => "date=1,amount=2",
        Table::Fundamentals => "date=1,period_end=2,name=3,value=4",
    };
    LayoutError::NoHeader { example }
}

/// The index of the column that a user counts from 1.
pub(super) fn column_number(text: &str) -> Option<usize> {
    usize::from(text.parse::<u16>().ok()?).checked_sub(1)
}
