//! Finds what is odd in a dataset. Any of it may be real, so nothing here is an error.

mod bars;
mod shares;
mod warnings;

use stocker_data::{ByTicker, Files};
use stocker_market::{Bar, Dataset, Date};
use stocker_schema::text::one_line;

pub(crate) use self::bars::{bars, calendar};
use self::bars::{jumps, single_bars};
pub(crate) use self::shares::shares;
use self::warnings::Kind;
pub(crate) use self::warnings::{Finding, Warnings};
use crate::error::{ImportError, some_of};
use crate::options::Table;
use crate::record::Record;

#[derive(Debug, Default)]
pub struct Checked {
    /// Each table's name, tickers, rows and range.
    pub tables: Vec<[String; 4]>,
    pub warnings: Vec<String>,
}

/// Fails if the dataset cannot be played, unless that is only for want of prices.
pub fn check(files: &Files) -> Result<Checked, ImportError> {
    let (manifest, prices, series) = (files.manifest()?, files.prices()?, files.series_rows()?);
    let mut checked = Checked {
        tables: vec![census(Table::Prices, &prices), census(Table::Series, &series)],
        ..Checked::default()
    };
    if prices.is_empty() {
        checked.warnings.push("there are no prices, so no episode can be played".to_owned());
    } else {
        files.dataset()?;
    }
    let (dividends, figures, mut warnings) =
        (files.dividends()?, files.fundamentals()?, Warnings::default());
    for (ticker, rows) in &prices {
        warnings.add(ticker, bars(ticker, rows, &manifest), |_| None);
    }
    for (ticker, rows) in &series {
        warnings.add(ticker, calendar(rows), |_| None);
    }
    for (ticker, rows) in &figures {
        warnings.add(ticker, shares(ticker, rows, prices.get(ticker), &manifest), |_| None);
    }
    checked.warnings.extend(warnings.in_full());
    for (table, kind) in Table::ALL.into_iter().filter_map(|table| Some((table, table.text()?))) {
        let rows = files.text(kind)?;
        checked.tables.push(census(table, &rows));
        checked.warnings.extend(without_prices(table, rows.keys(), &prices));
    }
    checked
        .tables
        .extend([census(Table::Dividends, &dividends), census(Table::Fundamentals, &figures)]);
    checked.warnings.extend(without_prices(Table::Dividends, dividends.keys(), &prices));
    checked.warnings.extend(without_prices(Table::Fundamentals, figures.keys(), &prices));
    Ok(checked)
}

/// What `check` finds in the prices and the series, each with its ticker and day. `dataset` is that
/// of `files`, and spares reading the prices again. A coin's weekends are passed over.
pub fn findings(
    files: &Files,
    dataset: &Dataset,
) -> Result<Vec<(String, Date, String)>, ImportError> {
    let (manifest, series) = (files.manifest()?, files.series_rows()?);
    let of_stocks = dataset.stocks.iter().map(|(ticker, stock)| {
        let mut found = single_bars(stock.bars());
        found.retain(|finding| finding.kind != Kind::Calendar || !stock.trades_all_week());
        found.extend(jumps(ticker, stock.bars(), &manifest));
        (ticker, found)
    });
    let all = of_stocks.chain(series.iter().map(|(ticker, rows)| (ticker, calendar(rows))));
    let each = all.flat_map(|(ticker, found)| {
        found.into_iter().map(move |Finding { day, what, .. }| (ticker.clone(), day, what))
    });
    Ok(each.collect())
}

fn census<T: Record>(table: Table, rows: &ByTicker<T>) -> [String; 4] {
    let days = || rows.values().flatten().map(T::day);
    let range = days().min().zip(days().max()).map(|(from, to)| format!("{from} to {to}"));
    [
        table.as_str().to_owned(),
        rows.len().to_string(),
        days().count().to_string(),
        range.unwrap_or_default(),
    ]
}

pub(crate) fn without_prices<'a>(
    table: Table,
    tickers: impl Iterator<Item = &'a String>,
    prices: &ByTicker<Bar>,
) -> Option<String> {
    let unpriced: Vec<_> =
        tickers.filter(|ticker| table != Table::Macro && !prices.contains_key(*ticker)).collect();
    (!unpriced.is_empty()).then(|| {
        let (table, which) = (table.as_str(), one_line(&some_of(unpriced, 10)));
        format!("{table}: {which} has no prices; its rows are kept, and shown once it has")
    })
}
