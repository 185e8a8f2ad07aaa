//! Rows on their way into a dataset.

use std::path::Path;

use jiff::tz::TimeZone;
use stocker_data::{ByTicker, StockSplit, TextRow};
use stocker_market::{Bar, Point};
use stocker_schema::text::one_line;
use walkdir::WalkDir;

use crate::error::ImportError;
use crate::formats::{self, FormatError};
use crate::layout::{Layout, LayoutError};
use crate::manifest::Edit;
use crate::merge::Sourced;
use crate::names::Vocabulary;
use crate::options::{Options, Table};
use crate::reader::{ReadError, Sheet, read_prices, read_series, read_text};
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
    pub(crate) series: ByTicker<Sourced<Point>>,
    pub(crate) news: ByTicker<Sourced<TextRow>>,
    pub(crate) forums: ByTicker<Sourced<TextRow>>,
    pub(crate) macro_events: ByTicker<Sourced<TextRow>>,
    pub(crate) edits: Vec<Edit>,
}

impl Batch {
    /// Reads each file in `paths`, and each in or below a folder there, hidden ones aside.
    pub fn read(
        table: Table,
        paths: &[impl AsRef<Path>],
        options: &Options,
        exchange_zone: &TimeZone,
    ) -> Result<(Self, Vec<Understood>), ImportError> {
        let (mut batch, mut files) = (Self::default(), Vec::new());
        let words = Vocabulary::new(table, &options.map)?;
        let is_shown = |entry: &walkdir::DirEntry| {
            entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".")
        };
        for entry in paths.iter().flat_map(|path| {
            WalkDir::new(path).sort_by_file_name().into_iter().filter_entry(is_shown)
        }) {
            let path = entry.map_or_else(
                |error| error.path().map(Path::to_owned).unwrap_or_default(),
                |entry| entry.into_path(),
            );
            if !path.is_dir() {
                let name = one_line(&path.to_string_lossy());
                let stem = path.file_stem().unwrap_or_default().to_string_lossy();
                let read = formats::load(&path).map_err(FileError::from).and_then(|bytes| {
                    batch.add(bytes, (&name, &stem), &words, options, exchange_zone)
                });
                files.push(read.map_err(|problem| ImportError::in_file(&name, problem))?);
            }
        }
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
        let (mut batch, words) = (Self::default(), Vocabulary::new(table, &options.map)?);
        let understood = batch.add(bytes, ("input", ""), &words, options, exchange_zone);
        Ok((batch, understood.map_err(|error| ImportError::Refused(error.to_string()))?))
    }

    fn add(
        &mut self,
        bytes: Vec<u8>,
        (name, stem): (&str, &str),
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
            return Ok(Understood {
                file: name.to_owned(),
                notes: vec!["it is empty".to_owned()],
                ..Understood::default()
            });
        }
        let (layout, file) = (Layout::find(&grid, words)?, self.add_source(name, grid.unit));
        let sheet =
            Sheet { grid: &grid, layout: &layout, words, options, exchange_zone, stem, file };
        let understood = match words.table {
            Table::Prices => join(&mut self.prices, read_prices(&sheet)?),
            Table::Series => join(&mut self.series, read_series(&sheet)?),
            Table::News => join(&mut self.news, read_text(&sheet)?),
            Table::Forums => join(&mut self.forums, read_text(&sheet)?),
            Table::Macro => join(&mut self.macro_events, read_text(&sheet)?),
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
