//! Finds a grid's header, and which of its columns holds which field.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use crate::dates::{is_clock, looks_like_date, looks_like_written_date};
use crate::error::{quoted, some_of};
use crate::grid::{Grid, Row, is_missing};
use crate::names::{Field, NESTED, Vocabulary, simplified};
use crate::numbers::looks_like_number;
use crate::options::{Table, is_symbol};

/// How many rows may stand before the header.
const LONGEST_PREAMBLE: usize = 200;
/// How many rows under a header are looked at for a first date.
const LOOKAHEAD: usize = 5;

/// Each of these is mended with `--map`. Names from the file are quoted already.
#[derive(Debug, thiserror::Error)]
pub(crate) enum LayoutError {
    #[error("no header was found; name the columns by number, as in --map date=1,close=5")]
    NoHeader,
    #[error("--map names the column of the dates for another field too")]
    DatesMappedTwice,
    #[error("--map names the column {column}, but the columns are {columns}")]
    NoSuchColumn { column: String, columns: String },
    #[error(
        "none of the columns {columns} is known to hold {field}; say which does with --map {field}=COLUMN"
    )]
    Lacks { field: &'static str, columns: String },
    #[error("no column under the ticker {ticker} holds {field}")]
    TickerLacks { ticker: String, field: &'static str },
    #[error(
        "columns {first} and {second} could both hold {field}; say which with --map {field}={first}"
    )]
    Ambiguous { field: &'static str, first: usize, second: usize },
}

#[derive(Debug)]
pub(crate) struct Layout {
    pub names: Vec<String>,
    /// The number of the header's row in the file, if it has one.
    pub header: Option<u32>,
    /// The index of the first row of data.
    pub first_row: usize,
    /// At least one.
    pub groups: Vec<ColumnGroup>,
}

/// The columns of one stock or series. Most files have one group, and a wide file has many.
#[derive(Clone, Debug, Default)]
pub(crate) struct ColumnGroup {
    pub ticker: Option<String>,
    /// Each field's columns, the likeliest first. Only text has more than one.
    pub columns: BTreeMap<Field, Vec<usize>>,
}

impl ColumnGroup {
    pub fn all(&self, field: Field) -> &[usize] {
        self.columns.get(&field).map_or(&[], Vec::as_slice)
    }

    pub fn first(&self, field: Field) -> Option<usize> {
        self.all(field).first().copied()
    }
}

/// A row that could be the header, or the names that a format gives.
struct Candidate<'a> {
    grid: &'a Grid,
    words: &'a Vocabulary,
    names: Vec<&'a str>,
    first_row: usize,
    /// Each field's columns, with their ranks, the likeliest first.
    meanings: BTreeMap<Field, Vec<(usize, usize)>>,
}

/// How many fields the best header in `grid` names.
pub(crate) fn header_strength(grid: &Grid, words: &Vocabulary) -> usize {
    Candidate::best(grid, words).map_or(0, |best| best.meanings.len())
}

impl Layout {
    pub fn find(grid: &Grid, words: &Vocabulary) -> Result<Self, LayoutError> {
        let best = Candidate::best(grid, words).ok_or(LayoutError::NoHeader)?;
        best.check_mapped()?;
        let (tickers, first_row) = best.ticker_row();
        let groups = best.groups(tickers)?;
        if groups.is_empty() {
            return Err(LayoutError::DatesMappedTwice);
        }
        let has_header = grid.names.is_none() && best.first_row > 0;
        Ok(Self {
            header: has_header.then(|| grid.row(best.first_row - 1).number),
            names: best.names.into_iter().map(str::to_owned).collect(),
            first_row,
            groups,
        })
    }

    /// The column's name in quotes, or else its number.
    pub fn name(&self, column: usize) -> String {
        let name = self.names.get(column).filter(|name| !name.is_empty());
        name.map_or_else(|| (column + 1).to_string(), |name| quoted(name))
    }
}

impl<'a> Candidate<'a> {
    fn best(grid: &'a Grid, words: &'a Vocabulary) -> Option<Self> {
        if let Some(names) = &grid.names {
            return Some(Self::new(grid, words, names.iter().map(String::as_str).collect(), 0));
        }
        let top = 0..grid.len().min(LONGEST_PREAMBLE);
        let under = |index| Self::new(grid, words, grid.row(index).cells().collect(), index + 1);
        let could_be_header = |index: &usize| {
            let row = grid.row(*index);
            row.cells().filter(|cell| !cell.is_empty()).count() > 1
                && !row.cells().any(looks_like_written_date)
        };
        let numbered_date = words.mapped.get(&Field::Date).and_then(|column| column_number(column));
        if let Some(date) = numbered_date {
            let first_row =
                top.clone().find(|index| looks_like_date(grid.row(*index).get(date)))?;
            let unnamed = || Self::new(grid, words, vec![""; grid.row(first_row).len()], first_row);
            return Some(
                first_row.checked_sub(1).filter(could_be_header).map_or_else(unnamed, under),
            );
        }
        // Of equals, the first table wins, and of its header's rows the last.
        top.filter(could_be_header)
            .map(under)
            .max_by_key(|candidate| {
                let data = candidate.first_dated_row().unwrap_or(usize::MAX);
                (candidate.meanings.len(), Reverse(data), candidate.first_row)
            })
            .filter(|best| !best.meanings.is_empty())
    }

    fn new(grid: &'a Grid, words: &'a Vocabulary, names: Vec<&'a str>, first_row: usize) -> Self {
        let mut this = Self { grid, words, names, first_row, meanings: BTreeMap::new() };
        let named = this.names.iter().enumerate().flat_map(|(column, name)| {
            words.meanings(name).into_iter().map(move |(field, rank)| (field, rank, column))
        });
        let numbered = words.mapped.iter().filter_map(|(field, column)| {
            let is_a_name = this.names.contains(&column.as_str());
            Some((
                *field,
                0,
                column_number(column).filter(|at| !is_a_name && *at < this.names.len())?,
            ))
        });
        let mut all: Vec<_> = named.chain(numbered).collect();
        all.sort_unstable();
        let mapped: Vec<_> = all
            .iter()
            .filter(|(field, ..)| words.mapped.contains_key(field))
            .map(|(.., at)| *at)
            .collect();
        // C alone is Citigroup, and beside O, H and L it is the close.
        let has_initials = ["O", "H", "L"].iter().all(|initial| this.names.contains(initial));
        let is_a_ticker = |name: &str| !has_initials && matches!(name.as_bytes(), [b'A'..=b'Z']);
        all.retain(|(field, _, column)| match field {
            _ if words.mapped.contains_key(field) => true,
            _ if mapped.contains(column) || is_a_ticker(this.names[*column]) => false,
            Field::Time => this.samples(*column).next().is_some_and(is_clock),
            _ => true,
        });
        for (field, rank, column) in all {
            this.meanings.entry(field).or_default().push((rank, column));
        }
        this.settle_dates();
        this
    }

    fn samples(&self, column: usize) -> impl Iterator<Item = &'a str> + use<'a> {
        // Items of JSON may differ in their keys, so a column may begin late.
        let rows = if self.grid.names.is_some() { usize::MAX } else { LOOKAHEAD };
        let cells = self.grid.rows_from(self.first_row).take(rows).map(move |row| row.get(column));
        cells.filter(|cell| !is_missing(cell)).take(LOOKAHEAD)
    }

    /// A column of dates is known by its name and its cells, or else by either.
    fn settle_dates(&mut self) {
        if self.words.mapped.contains_key(&Field::Date) {
            return;
        }
        let named = self.meanings.remove(&Field::Date).unwrap_or_default();
        let holds = |column: usize, test: fn(&str) -> bool| self.samples(column).any(test);
        let mut dates = named.clone();
        dates.retain(|(_, column)| holds(*column, looks_like_date));
        if dates.is_empty() {
            let unnamed =
                (0..self.names.len()).find(|column| holds(*column, looks_like_written_date));
            dates.extend(unnamed.map(|column| (0, column)).or(named.first().copied()));
        }
        for columns in self.meanings.values_mut() {
            columns.retain(|(_, column)| dates.iter().all(|(_, date)| date != column));
        }
        self.meanings.insert(Field::Date, dates);
        self.meanings.retain(|_, columns| !columns.is_empty());
    }

    fn date_column(&self) -> Option<usize> {
        Some(self.meanings.get(&Field::Date)?[0].1)
    }

    fn first_dated_row(&self) -> Option<usize> {
        let (date, end) = (self.date_column()?, self.grid.len().min(self.first_row + LOOKAHEAD));
        (self.first_row..end).find(|index| looks_like_date(self.grid.row(*index).get(date)))
    }

    fn check_mapped(&self) -> Result<(), LayoutError> {
        let mapped = self
            .words
            .fields
            .iter()
            .filter_map(|(field, _)| Some((field, self.words.mapped.get(field)?)));
        let mut lost = mapped
            .filter(|(field, column)| !column.is_empty() && !self.meanings.contains_key(field));
        lost.next().map_or(Ok(()), |(_, column)| {
            Err(LayoutError::NoSuchColumn { column: quoted(column), columns: self.listed() })
        })
    }

    fn listed(&self) -> String {
        some_of(self.names.iter().filter(|name| !name.is_empty()).map(|name| quoted(name)), 30)
    }

    /// pandas writes a header of two levels as a row of tickers beside the row of fields, and then
    /// a row with the name of the dates. Returns the first of those, and where the data begins.
    fn ticker_row(&self) -> (Option<Row<'a>>, usize) {
        let (grid, mut first_row) = (self.grid, self.first_row);
        let Some(date) = self.date_column().filter(|_| grid.names.is_none() && first_row > 0)
        else {
            return (None, first_row);
        };
        let is_tickers = |index: &usize| {
            let row = grid.row(*index);
            let is_labelled = ["ticker", "symbols"].contains(&simplified(row.get(date)).as_str());
            is_labelled
                && (0..self.names.len())
                    .all(|at| self.names[at].is_empty() || !row.get(at).is_empty())
        };
        let below = Some(first_row).filter(|index| *index < grid.len()).filter(is_tickers);
        let tickers = below.or(first_row.checked_sub(2).filter(is_tickers));
        first_row += usize::from(below.is_some());
        let only_names_dates = |row: Row<'_>| {
            self.words.names(row.get(date), Field::Date)
                && row.cells().filter(|cell| !cell.is_empty()).count() == 1
        };
        first_row += usize::from(grid.rows_from(first_row).next().is_some_and(only_names_dates));
        (tickers.map(|index| grid.row(index)), first_row)
    }

    fn groups(&self, tickers: Option<Row<'_>>) -> Result<Vec<ColumnGroup>, LayoutError> {
        let lacks = |field| LayoutError::Lacks {
            field: self.words.own_name(field),
            columns: self.listed(),
        };
        let date = self.date_column().ok_or_else(|| lacks(Field::Date))?;
        let others = (0..self.names.len())
            .filter(|column| *column != date && !self.names[*column].is_empty());
        if !self.words.main_fields().iter().any(|field| self.meanings.contains_key(field)) {
            let names_stocks = || {
                others.clone().all(|at| {
                    is_symbol(self.names[at]) && self.words.meanings(self.names[at]).is_empty()
                        || self.names[at].len() == 1
                })
            };
            let is_wide = !self.meanings.contains_key(&Field::Ticker)
                && (self.words.table == Table::Series
                    || self.words.table == Table::Prices && names_stocks());
            let series = |column: usize| ColumnGroup {
                ticker: Some(self.names[column].to_owned()),
                columns: [(Field::Date, vec![date]), (Field::Close, vec![column])].into(),
            };
            let has_numbers = |at: &usize| {
                self.grid.rows_from(self.first_row).any(|row| looks_like_number(row.get(*at)))
            };
            let groups: Vec<_> =
                others.filter(|at| is_wide && has_numbers(at)).map(series).collect();
            return if groups.is_empty() {
                Err(lacks(self.words.main_fields()[0]))
            } else {
                Ok(groups)
            };
        }
        let Some(tickers) = tickers else { return Ok(vec![self.group(None, |_| true)?]) };
        // A column that --map names by its number may have no name.
        let meant = self.meanings.values().flatten().map(|(_, column)| *column);
        let columns = others.chain(meant.filter(|column| *column != date));
        let mut each: Vec<_> = columns.map(|column| tickers.get(column)).collect();
        each.sort_unstable();
        each.dedup();
        let group = |ticker: &str| {
            let group =
                self.group(Some(ticker.to_owned()), |at| at == date || tickers.get(at) == ticker)?;
            let main = self.words.main_fields();
            if main.iter().all(|field| group.first(*field).is_none()) {
                let (ticker, field) = (quoted(ticker), self.words.own_name(main[0]));
                return Err(LayoutError::TickerLacks { ticker, field });
            }
            Ok(group)
        };
        each.into_iter().map(group).collect()
    }

    fn group(
        &self,
        ticker: Option<String>,
        is_mine: impl Fn(usize) -> bool,
    ) -> Result<ColumnGroup, LayoutError> {
        let mut group = ColumnGroup { ticker, ..ColumnGroup::default() };
        for (field, ranked) in &self.meanings {
            let mut ranked: Vec<_> = ranked.iter().filter(|(_, column)| is_mine(*column)).collect();
            if let [(best, a), (second, b), ..] = ranked[..]
                && best == second
                && self.words.table.text().is_none()
            {
                let field = self.words.own_name(*field);
                return Err(LayoutError::Ambiguous { field, first: a + 1, second: b + 1 });
            }
            let nesting = ranked.first().map_or(0, |(rank, _)| rank / NESTED);
            ranked.retain(|(rank, _)| rank / NESTED == nesting);
            ranked.truncate(if self.words.table.text().is_some() { usize::MAX } else { 1 });
            if !ranked.is_empty() {
                group
                    .columns
                    .insert(*field, ranked.into_iter().map(|(_, column)| *column).collect());
            }
        }
        Ok(group)
    }
}

/// The index of the column that a user counts from 1.
fn column_number(text: &str) -> Option<usize> {
    usize::from(text.parse::<u16>().ok()?).checked_sub(1)
}
