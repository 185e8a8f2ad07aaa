//! The one step that puts a batch into a dataset.

use std::path::Path;

use jiff::tz::TimeZone;
use stocker_data::{ByTicker, DataError, Files};

use crate::batch::Batch;
use crate::check::{self, Finding};
use crate::error::{ImportError, some_of};
use crate::manifest::{self, Edit};
use crate::merge::{Record, Sourced, merge};
use crate::options::Table;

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
    fn read(&self) -> Result<(Files, Files), DataError> {
        let on_disk = Files::read(self.folder)?;
        let mut base =
            if on_disk.is_empty() && self.from_bundle { Files::bundle() } else { on_disk.clone() };
        if base.is_empty() {
            base.set_manifest(manifest::blank());
        }
        Ok((on_disk, base))
    }

    /// Fails at once for a folder that could not be imported into.
    pub fn exchange_zone(&self) -> Result<TimeZone, ImportError> {
        Ok(self.read()?.1.manifest()?.exchange().time_zone)
    }
}

impl Batch {
    /// All or nothing. If another import lands first, this one is merged again on top of it.
    pub fn save(&self, destination: Destination<'_>) -> Result<Saved, ImportError> {
        loop {
            let (on_disk, mut files) = destination.read()?;
            let mut saved = self.apply(&mut files, destination.replace)?;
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
        let mut saved = Saved::default();
        let (mut prices, mut series) = (files.prices()?, files.series()?);
        let mut edits = self.edits.clone();
        let new_series: Vec<_> =
            self.series.keys().filter(|ticker| !series.contains_key(*ticker)).collect();
        edits.extend(new_series.iter().map(|ticker| Edit::Series {
            ticker: (*ticker).clone(),
            name: None,
            kind: "index",
        }));
        let text = manifest::edited(files.manifest_text()?, &files.manifest()?, &edits)?;
        if text != files.manifest_text()? {
            saved.summary.push("manifest.toml: updated".to_owned());
        }
        if !new_series.is_empty() {
            let which = some_of(new_series, 5);
            saved.summary.push(format!(
                "{which}: shown a day late, as an index, until manifest.toml says otherwise"
            ));
        }
        files.set_manifest(text);
        let manifest = files.manifest()?;

        if self.merge(Table::Prices, &mut prices, &self.prices, replace, &mut saved)? {
            files.set_prices(&prices)?;
        }
        if self.merge(Table::Series, &mut series, &self.series, replace, &mut saved)? {
            files.set_series(&series)?;
        }
        for (ticker, new) in &self.prices {
            saved.warnings.extend(self.located(
                ticker,
                check::bars(ticker, &prices[ticker], &manifest),
                new,
            ));
        }
        for (ticker, new) in &self.series {
            saved.warnings.extend(self.located(ticker, check::points(&series[ticker]), new));
        }
        for (table, new) in [
            (Table::News, &self.news),
            (Table::Forums, &self.forums),
            (Table::Macro, &self.macro_events),
        ] {
            let Some(kind) = table.text().filter(|_| !new.is_empty()) else { continue };
            let mut rows = files.text(kind)?;
            if self.merge(table, &mut rows, new, replace, &mut saved)? {
                files.set_text(kind, &rows)?;
            }
            saved.warnings.extend(check::without_prices(table, new.keys(), &prices));
        }
        Ok(saved)
    }

    /// Whether anything changed.
    fn merge<T: Record>(
        &self,
        table: Table,
        stored: &mut ByTicker<T>,
        new: &ByTicker<Sourced<T>>,
        replace: bool,
        saved: &mut Saved,
    ) -> Result<bool, ImportError> {
        let tally = merge(stored, new, replace, &|file, row| self.place(file, row))?;
        saved.summary.extend((!new.is_empty()).then(|| format!("{}: {tally}", table.as_str())));
        Ok(tally.changed_anything())
    }

    /// Each finding, with its row's place in a file if it came from one now.
    fn located<T: Record>(
        &self,
        ticker: &str,
        findings: Vec<Finding>,
        new: &[Sourced<T>],
    ) -> Vec<String> {
        let place = |day| {
            let row = new.iter().rfind(|row| row.record.day() == day)?;
            Some(self.place(row.file, row.row))
        };
        check::worded(ticker, findings, place)
    }
}
