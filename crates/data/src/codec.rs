//! A table's rows to and from its parquet file.

use std::io;

use crate::columns::{ByTicker, Columns, TableError};
use crate::error::DataError;
use crate::files::Files;
use crate::parquet::Parquet;
use crate::write::{Cells, TableWriter};

/// Few enough that long texts cannot overfill a page.
const TEXT_ROWS_IN_A_GROUP: usize = 1 << 12;
const ROWS_IN_A_GROUP: usize = 1 << 16;

/// How a column's cell is got from a row.
pub(crate) enum Cell<T> {
    Number(fn(&T) -> f64),
    Text(fn(&T) -> &str),
    /// Text that has to be made, such as a date's.
    Written(fn(&T) -> String),
}

impl Files {
    /// A table that has no file has no rows.
    pub(crate) fn decode<T>(
        &self,
        name: &str,
        read: impl FnOnce(&Columns) -> Result<ByTicker<T>, TableError>,
    ) -> Result<ByTicker<T>, DataError> {
        let Some(bytes) = self.get(name) else { return Ok(ByTicker::new()) };
        let rows = Parquet::open(bytes.clone())
            .map_err(TableError::from)
            .and_then(|table| read(&Columns(table)));
        rows.map_err(|problem| self.error(name, problem))
    }

    /// `group` names the first column, which holds the keys of `groups`.
    pub(crate) fn encode<T>(
        &mut self,
        name: &'static str,
        group: &'static str,
        groups: &ByTicker<T>,
        columns: &[(&'static str, Cell<T>)],
    ) -> Result<(), DataError> {
        let has_text = columns.iter().any(|(_, cell)| matches!(cell, Cell::Text(_)));
        let size = if has_text { TEXT_ROWS_IN_A_GROUP } else { ROWS_IN_A_GROUP };
        let mut all =
            groups.iter().flat_map(|(key, rows)| rows.iter().map(move |row| (&**key, row)));
        let mut bytes = Vec::new();
        let mut write = || -> io::Result<()> {
            let mut table =
                with_cells(group, &[], columns, |header| TableWriter::new(&mut bytes, header))?;
            loop {
                let rows: Vec<_> = all.by_ref().take(size).collect();
                if rows.is_empty() {
                    return table.finish();
                }
                with_cells(group, &rows, columns, |cells| table.append(cells))?;
            }
        };
        write().map_err(|error| self.error(name, error))?;
        self.set(name, bytes);
        Ok(())
    }
}

fn with_cells<T, R>(
    group: &str,
    rows: &[(&str, &T)],
    columns: &[(&str, Cell<T>)],
    write: impl FnOnce(&[(&str, Cells<'_>)]) -> R,
) -> R {
    let records = || rows.iter().map(|(_, row)| *row);
    let written = |(_, cell): &(&str, Cell<T>)| match cell {
        Cell::Written(cell) => records().map(cell).collect(),
        _ => Vec::new(),
    };
    let written: Vec<Vec<String>> = columns.iter().map(written).collect();
    let mut all = vec![(group, Cells::Text(rows.iter().map(|(key, _)| *key).collect()))];
    all.extend(columns.iter().zip(&written).map(|((name, cell), written)| {
        let cells = match cell {
            Cell::Number(cell) => Cells::Real(records().map(cell).collect()),
            Cell::Text(cell) => Cells::Text(records().map(cell).collect()),
            Cell::Written(_) => Cells::Text(written.iter().map(String::as_str).collect()),
        };
        (*name, cells)
    }));
    write(&all)
}
