//! Rows on their way into a dataset.

use std::collections::HashSet;
use std::path::Path;

use jiff::tz::TimeZone;
use stocker_data::{Article, ByTicker, FiledFigure, SeriesRow, StockSplit, TextRow};
use stocker_market::{Bar, Dividend};
use stocker_schema::text::one_line;

use crate::error::ImportError;
use crate::formats::{self, FormatError};
use crate::layout::{Layout, LayoutError};
use crate::manifest::Edit;
use crate::names::Vocabulary;
use crate::options::{Options, Table};
use crate::paths::{self, Listing, ticker_of};
use crate::reader::{
    ReadError, Sheet, read_dividends, read_fundamentals, read_prices, read_series, read_text,
};
use crate::record::Sourced;
use crate::report::{Understood, summarise};

/// Why a file is refused, by the stage that refused it.
#[derive(Debug, thiserror::Error)]
pub(crate) enum FileError {
    #[error(transparent)]
    Format(#[from] FormatError),
    #[error(transparent)]
    Layout(#[from] LayoutError),
    #[error(transparent)]
    Read(#[from] ReadError),
}

#[derive(Debug, Default)]
pub struct Batch {
    /// Each source's name, and what its rows' numbers count.
    sources: Vec<(String, &'static str)>,
    pub(crate) prices: ByTicker<Sourced<Bar>>,
    pub(crate) series: ByTicker<Sourced<SeriesRow>>,
    pub(crate) news: ByTicker<Sourced<Article>>,
    pub(crate) forums: ByTicker<Sourced<TextRow>>,
    pub(crate) macro_events: ByTicker<Sourced<TextRow>>,
    pub(crate) dividends: ByTicker<Sourced<Dividend>>,
    pub(crate) fundamentals: ByTicker<Sourced<FiledFigure>>,
    pub(crate) edits: Vec<Edit>,
    /// The manifest to begin with, if these rows are a whole dataset.
    pub(crate) manifest: Option<String>,
}

impl Batch {
    /// Reads each file in `paths`, and each in or below a folder there, hidden ones and sidecars aside.
    pub fn read(
        table: Table,
        paths: &[impl AsRef<Path>],
        options: &Options,
        exchange_zone: &TimeZone,
    ) -> Result<(Self, Vec<Understood>), ImportError> {
        let (mut batch, words) = (Self::default(), Vocabulary::new(table, options)?);
        let named: HashSet<_> = paths.iter().map(AsRef::as_ref).collect();
        let (Listing { files: paths, sidecars }, mut files) = (paths::list(paths), Vec::new());
        // Where the files of a folder are named by ticker, `--ticker` chooses among them.
        let chosen = options
            .ticker
            .as_deref()
            .filter(|chosen| paths.iter().any(|path| ticker_of(path) == Some(chosen)));
        let name = |path: &Path| one_line(&path.to_string_lossy());
        for path in &paths {
            let (name, ticker) = (name(path), ticker_of(path));
            if chosen.zip(ticker).is_some_and(|(chosen, ticker)| chosen != ticker)
                && !named.contains(&**path)
            {
                files.push(Understood::passed_over(name, "its path names another ticker"));
                continue;
            }
            let read = formats::load(path).map_err(FileError::from).and_then(|bytes| {
                batch.add(bytes, (&name, ticker), &words, options, exchange_zone)
            });
            files.push(read.map_err(|problem| ImportError::in_file(&name, problem))?);
        }
        let why = "by its name it is a checksum, a document or the like";
        files.extend(sidecars.iter().map(|path| Understood::passed_over(name(path), why)));
        if files.iter().all(|file| file.rows == 0) {
            return Err(ImportError::Refused(
                format!("there are no rows to import\n{}", summarise(&files)).trim_end().to_owned(),
            ));
        }
        Ok((batch, files))
    }

    /// Like `read`, for one file's contents.
    pub fn from_bytes(
        table: Table,
        bytes: Vec<u8>,
        options: &Options,
        exchange_zone: &TimeZone,
    ) -> Result<(Self, Understood), ImportError> {
        let (mut batch, words) = (Self::default(), Vocabulary::new(table, options)?);
        let understood = batch.add(bytes, ("input", None), &words, options, exchange_zone);
        Ok((batch, understood.map_err(|error| ImportError::Refused(error.to_string()))?))
    }

    pub(crate) fn add(
        &mut self,
        bytes: Vec<u8>,
        (name, path_ticker): (&str, Option<&str>),
        words: &Vocabulary,
        options: &Options,
        exchange_zone: &TimeZone,
    ) -> Result<Understood, FileError> {
        fn join<T>(
            all: &mut ByTicker<T>,
            (rows, understood): (ByTicker<T>, Understood),
        ) -> Understood {
            for (ticker, rows) in rows {
                match all.get_mut(&ticker) {
                    Some(earlier) => earlier.extend(rows),
                    None => drop(all.insert(ticker, rows)),
                }
            }
            understood
        }
        let grid = formats::grid(bytes, words, options.sheet.as_deref())?;
        if grid.len() == 0 {
            return Ok(Understood::passed_over(name.to_owned(), "it is empty"));
        }
        let (layout, file) = (Layout::find(&grid, words)?, self.add_source(name, grid.unit));
        let sheet = Sheet {
            grid: &grid,
            layout: &layout,
            words,
            options,
            exchange_zone,
            path_ticker,
            file,
        };
        let understood = match words.table {
            Table::Prices => join(&mut self.prices, read_prices(&sheet)?),
            Table::Series => join(&mut self.series, read_series(&sheet)?),
            Table::News => {
                join(&mut self.news, read_text(&sheet, |row, summary| Article { row, summary })?)
            }
            Table::Forums => join(&mut self.forums, read_text(&sheet, |row, _| row)?),
            Table::Macro => join(&mut self.macro_events, read_text(&sheet, |row, _| row)?),
            Table::Dividends => join(&mut self.dividends, read_dividends(&sheet)?),
            Table::Fundamentals => join(&mut self.fundamentals, read_fundamentals(&sheet)?),
        };
        Ok(Understood { file: name.to_owned(), ..understood })
    }

    pub(crate) fn add_source(&mut self, name: &str, unit: &'static str) -> u32 {
        self.sources.push((name.to_owned(), unit));
        self.sources.len() as u32 - 1
    }

    pub(crate) fn place(&self, file: u32, row: u32) -> String {
        let (name, unit) = &self.sources[file as usize];
        format!("{name}, {unit} {row}")
    }

    /// Declares a split of the one stock whose prices were read.
    pub fn declare_split(&mut self, split: StockSplit) -> Result<(), ImportError> {
        let (Some(ticker), 1) = (self.prices.keys().next(), self.prices.len()) else {
            return Err(ImportError::Refused(
                "--stock-split needs the prices of one stock; choose it with --ticker".into(),
            ));
        };
        let is_that_day =
            |edit: &_| matches!(edit, Edit::Split { split: other, .. } if other.date == split.date);
        if self.edits.iter().any(is_that_day) {
            return Err(ImportError::Refused(format!("--stock-split names {} twice", split.date)));
        }
        self.edits.push(Edit::Split { ticker: ticker.clone(), split });
        Ok(())
    }
}

/// Adds records that are numbered in their order, and returns how many there were.
pub(crate) fn add_rows<T>(
    table: &mut ByTicker<Sourced<T>>,
    key: &str,
    file: u32,
    records: Vec<T>,
) -> usize {
    let count = records.len();
    if count > 0 {
        let rows = (1..).zip(records).map(|(row, record)| Sourced { record, file, row });
        table.entry(key.to_owned()).or_default().extend(rows);
    }
    count
}
