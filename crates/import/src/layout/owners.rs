//! Finds whose each column is, in a file that has a set of columns for each stock.

use std::collections::BTreeSet;

use super::header::Header;
use crate::names::{Field, Vocabulary};
use crate::options::Table;
use crate::symbols::{is_currency, is_likely_ticker};

#[derive(Clone, Copy)]
pub(super) struct Heading<'a> {
    pub ticker: Option<&'a str>,
    /// Without the ticker.
    pub name: &'a str,
}

/// One for each column.
pub(super) fn headings<'a>(header: &Header<'a>, words: &Vocabulary) -> Vec<Heading<'a>> {
    let names = || header.names.iter().copied();
    let plain = |name| Heading { ticker: None, name };
    if let Some(tickers) = header.tickers {
        let owned = |(at, name)| Heading {
            ticker: Some(tickers.get(at)).filter(|cell| !cell.is_empty()),
            name,
        };
        return names().enumerate().map(owned).collect();
    }
    // A series may have any name, such as `US Rate`.
    let is_plain = !matches!(words.table, Table::Prices | Table::Dividends)
        || names().any(|name| {
            words.usual(name).iter().any(|(field, _)| words.main_fields().contains(field))
        });
    if is_plain {
        return names().map(plain).collect();
    }
    let mut split: Vec<_> = names().map(|name| split(name, words).unwrap_or(plain(name))).collect();
    // Beside a column of tickers, or as in `Close USD`, what stands with the field is no ticker.
    let has_tickers = split
        .iter()
        .any(|heading| heading.name.len() > 1 && words.names(heading.name, Field::Ticker));
    for heading in &mut split {
        heading.ticker = heading.ticker.filter(|ticker| !has_tickers && !is_currency(ticker));
    }
    let tickers: BTreeSet<_> = split.iter().filter_map(|heading| heading.ticker).collect();
    // `--map close=ACME.Close` takes one column of a file of several stocks.
    if tickers.len() > 1 && names().any(|name| words.names_a_main_field(name)) {
        return names().map(plain).collect();
    }
    split
}

/// `ACME.Close`, `BRK-B_Adj Close` or `Close ACME`.
fn split<'a>(name: &'a str, words: &Vocabulary) -> Option<Heading<'a>> {
    if !words.usual(name).is_empty() || name.len() > 100 {
        return None;
    }
    let cuts = name
        .match_indices(['.', '_', ' ', '-', ':'])
        .map(|(at, _)| (name[..at].trim(), name[at + 1..].trim()));
    let is_ticker = |part: &str| words.is_chosen_ticker(part) || is_likely_ticker(part);
    // In `HEIA.L.Close` the field is the longest part that is one.
    let sides = cuts.flat_map(|(left, right)| [(left, right), (right, left)]);
    let fitting =
        sides.filter(|(ticker, field)| is_ticker(ticker) && !words.usual(field).is_empty());
    fitting
        .max_by_key(|(_, field)| field.len())
        .map(|(ticker, name)| Heading { ticker: Some(ticker), name })
}
