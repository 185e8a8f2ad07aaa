//! The members of the S&P 500 from January 2025 to June 2026, which is after many models' cutoffs.

use std::collections::BTreeMap;

use stocker_data::parquet::{Parquet, Value};
use stocker_market::{Bar, Date};

use super::archive::{Archive, ArchiveError, Fault};
use super::recipe::{Contents, Recipe, check_counts};
use crate::batch::{Batch, add_rows};

pub(super) static RECIPE: Recipe = Recipe {
    name: "sp500-2025",
    repository: "xsunsim/AgentStockBenchmarkResults",
    commit: "9f6cc89af052e4903feab99851809748bf74a84d",
    terms: "MIT, from its authors. That licence does not clear the terms of the vendor that the prices came from.",
    manifest: include_str!("../../recipes/sp500-2025.toml"),
    read,
};

/// Each has a file, with a column for each stock.
const FIELDS: [&str; 5] = ["open", "high", "low", "close", "volume"];
const BARS: usize = 182_356;

/// For each stock and day, the fields that have been read.
type Cells = BTreeMap<String, BTreeMap<Date, [Option<f64>; 5]>>;

fn field_of(path: &[&str]) -> Option<usize> {
    let ["data", "parquet", file] = path else { return None };
    FIELDS.iter().position(|field| file.strip_suffix(".parquet") == Some(field))
}

fn read(archive: Archive<'_>) -> Result<Contents, ArchiveError> {
    let (mut batch, mut cells) = (Batch::default(), Cells::new());
    archive.each_file(field_of, |field, _, bytes| add_field(&mut cells, field, bytes))?;
    let source = batch.add_source("data/parquet", "row");
    for (ticker, days) in cells {
        let bar = |(date, [open, high, low, close, volume]): (Date, [Option<f64>; 5])| {
            Some(Bar {
                date,
                open: open?,
                high: high?,
                low: low?,
                close: close.filter(|close| *close > 0.0)?,
                volume: volume?,
            })
        };
        add_rows(&mut batch.prices, &ticker, source, days.into_iter().filter_map(bar).collect());
    }
    check_counts(&[("bars", batch.prices.values().flatten().count(), BARS)])?;
    let notes = [
        "It has no text, and only stocks that survived, which flatters buy-and-hold.",
        "Prices are adjusted for splits and dividends, so there is no table of dividends. A price of 0 is no bar.",
        "KLAC's fall on 2026-06-11 is declared as a split of 10, which its volume bears out.",
        "BK was renamed BNY on 2026-05-22. They are kept as two stocks.",
    ];
    Ok(Contents { batch, notes: notes.map(str::to_owned).into() })
}

fn add_field(cells: &mut Cells, field: usize, bytes: Vec<u8>) -> Result<(), Fault> {
    let table = Parquet::open(bytes)?;
    let tickers: Vec<_> = table.names().filter(|name| *name != "Date").collect();
    if table.rows().saturating_mul(tickers.len().max(1)) > 2 * BARS {
        return Err("it has far more cells than the commit's file".into());
    }
    let day = |value| match value {
        Value::Time(clock, _) => Ok(clock.date()),
        Value::Text(text) => text.parse().map_err(Fault::from),
        _ => Err("a row has no date".into()),
    };
    let days = table.read(&["Date"])?;
    let days =
        days.iter().flat_map(|column| column.values()).map(day).collect::<Result<Vec<_>, _>>()?;
    for (ticker, column) in tickers.iter().zip(table.read(&tickers)?) {
        let stock = cells.entry((*ticker).to_owned()).or_default();
        for (day, value) in days.iter().zip(column.values()) {
            if let Value::Real(value) = value {
                stock.entry(*day).or_default()[field] = Some(value);
            }
        }
    }
    Ok(())
}
