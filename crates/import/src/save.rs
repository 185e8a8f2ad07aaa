//! The one step that puts a batch into a dataset.

use std::path::Path;

use jiff::tz::TimeZone;
use stocker_data::{ByTicker, DataError, Files, Manifest, TextTable};

use crate::batch::Batch;
use crate::check::{self, Finding, Warnings};
use crate::error::{ImportError, some_of};
use crate::manifest::{self, Edit};
use crate::merge::merge;
use crate::options::Table;
use crate::record::{Record, Sourced};

#[derive(Clone, Copy, Debug)]
pub struct Destination<'a> {
    pub folder: &'a Path,
    /// A new dataset begins as a copy of the bundle.
    pub from_bundle: bool,
    /// New rows take the place of stored ones that differ.
    pub replace: bool,
}

#[derive(Debug, Default)]
pub struct Saved {
    /// What changed, a line for each table.
    pub summary: Vec<String>,
    pub warnings: Vec<String>,
}

impl Destination<'_> {
    /// The files on disk, and those to build on.
    fn read(&self, first_manifest: Option<&String>) -> Result<(Files, Files), DataError> {
        let on_disk = Files::read(self.folder)?;
        let mut base =
            if on_disk.is_empty() && self.from_bundle { Files::bundle() } else { on_disk.clone() };
        if base.is_empty() {
            base.set_manifest(first_manifest.cloned().unwrap_or_else(manifest::blank));
        }
        Ok((on_disk, base))
    }

    /// Fails at once for a folder that could not be imported into.
    pub fn exchange_zone(&self) -> Result<TimeZone, ImportError> {
        Ok(self.read(None)?.1.manifest()?.exchange().time_zone)
    }
}

impl Batch {
    /// All or nothing. If another import lands first, this one is merged again on top of it.
    pub fn save(&self, destination: Destination<'_>) -> Result<Saved, ImportError> {
        loop {
            let (on_disk, mut files) = destination.read(self.manifest.as_ref())?;
            let mut saved = self.apply(&mut files, destination.replace)?;
            if self.manifest.is_some() {
                files.dataset()?;
            }
            if destination.from_bundle && !on_disk.is_empty() {
                saved
                    .summary
                    .push("the dataset exists already, so --from-bundle adds nothing".to_owned());
            }
            if on_disk.replace_with(&files)? {
                return Ok(saved);
            }
        }
    }

    fn apply(&self, files: &mut Files, replace: bool) -> Result<Saved, ImportError> {
        let mut merging = Merging { batch: self, files, replace, saved: Saved::default() };
        let manifest = merging.edit_manifest()?;
        let prices =
            merging.table(Table::Prices, &self.prices, Files::prices, Files::set_prices)?;
        let series = merging.table(
            Table::Series,
            &self.series,
            Files::series_rows,
            Files::set_series_rows,
        )?;
        merging.table(Table::News, &self.news, Files::articles, Files::set_articles)?;
        for (table, kind, new) in [
            (Table::Forums, TextTable::Forums, &self.forums),
            (Table::Macro, TextTable::Macro, &self.macro_events),
        ] {
            merging.table(
                table,
                new,
                |files| files.text(kind),
                |files, rows| files.set_text(kind, rows),
            )?;
        }
        merging.table(Table::Dividends, &self.dividends, Files::dividends, Files::set_dividends)?;
        let figures = merging.table(
            Table::Fundamentals,
            &self.fundamentals,
            Files::fundamentals,
            Files::set_fundamentals,
        )?;

        let prices = if self.prices.is_empty() { merging.files.prices()? } else { prices };
        let mut warnings = Warnings::default();
        for (ticker, new) in &self.prices {
            self.locate(
                &mut warnings,
                ticker,
                check::bars(ticker, &prices[ticker], &manifest),
                new,
            );
        }
        for (ticker, new) in &self.series {
            self.locate(&mut warnings, ticker, check::calendar(&series[ticker]), new);
        }
        for (ticker, new) in &self.fundamentals {
            self.locate(
                &mut warnings,
                ticker,
                check::shares(ticker, &figures[ticker], prices.get(ticker), &manifest),
                new,
            );
        }
        let unpriced = [
            check::without_prices(Table::News, self.news.keys(), &prices),
            check::without_prices(Table::Forums, self.forums.keys(), &prices),
            check::without_prices(Table::Dividends, self.dividends.keys(), &prices),
            check::without_prices(Table::Fundamentals, self.fundamentals.keys(), &prices),
        ];
        let warnings =
            warnings.briefly().into_iter().chain(unpriced.into_iter().flatten()).collect();
        Ok(Saved { warnings, ..merging.saved })
    }

    /// Adds each finding, with its row's place in a file if it came from one now.
    fn locate<T: Record>(
        &self,
        warnings: &mut Warnings,
        ticker: &str,
        findings: Vec<Finding>,
        new: &[Sourced<T>],
    ) {
        warnings.add(ticker, findings, |day| {
            let row = new.iter().rfind(|row| row.record.day() == day)?;
            Some(self.place(row.file, row.row))
        });
    }

    fn needs_format_2(&self) -> bool {
        !self.dividends.is_empty()
            || !self.fundamentals.is_empty()
            || self.news.values().flatten().any(|row| !row.record.summary.is_empty())
            || self.series.values().flatten().any(|row| row.record.released.is_some())
    }
}

/// A batch on its way into one copy of a dataset's files.
struct Merging<'a> {
    batch: &'a Batch,
    files: &'a mut Files,
    replace: bool,
    saved: Saved,
}

impl Merging<'_> {
    fn edit_manifest(&mut self) -> Result<Manifest, ImportError> {
        let (manifest, series) = (self.files.manifest()?, self.files.series_rows()?);
        let is_described = |ticker: &String| {
            self.batch
                .edits
                .iter()
                .any(|edit| matches!(edit, Edit::Series { ticker: other, .. } if other == ticker))
        };
        let new_series: Vec<_> = self
            .batch
            .series
            .keys()
            .filter(|ticker| !series.contains_key(*ticker) && !is_described(ticker))
            .collect();
        let mut edits = self.batch.edits.clone();
        edits.extend(new_series.iter().map(|ticker| Edit::Series {
            ticker: (*ticker).clone(),
            name: None,
            kind: "index",
        }));
        edits.extend(
            (manifest.format_version() < 2 && self.batch.needs_format_2())
                .then_some(Edit::NewestFormat),
        );
        let text = manifest::edited(self.files.manifest_text()?, &manifest, &edits)?;
        if text != self.files.manifest_text()? {
            self.saved.summary.push("manifest.toml: updated".to_owned());
        }
        if !new_series.is_empty() {
            let which = some_of(new_series, 5);
            self.saved.summary.push(format!(
                "{which}: shown a day late, as an index, until manifest.toml says otherwise"
            ));
        }
        self.files.set_manifest(text);
        Ok(self.files.manifest()?)
    }

    /// Returns the whole table, or no rows if the batch has none for it.
    fn table<T: Record>(
        &mut self,
        table: Table,
        new: &ByTicker<Sourced<T>>,
        read: impl Fn(&Files) -> Result<ByTicker<T>, DataError>,
        write: impl Fn(&mut Files, &ByTicker<T>) -> Result<(), DataError>,
    ) -> Result<ByTicker<T>, ImportError> {
        if new.is_empty() {
            return Ok(ByTicker::new());
        }
        let mut rows = read(self.files)?;
        let tally = merge(&mut rows, new, self.replace, &|file, row| self.batch.place(file, row))?;
        self.saved.summary.push(format!("{}: {tally}", table.as_str()));
        if tally.changed_anything() {
            write(self.files, &rows)?;
        }
        Ok(rows)
    }
}
