//! Finds whose each column is, in a file that has a set of columns for each stock.

use super::header::Header;
use crate::names::{Vocabulary, is_one_of};
use crate::options::is_symbol;

/// These stand where a ticker might, as in `PREV_CLOSE`.
const QUALIFIERS: &str = "prev previous adj adjusted bid ask mid last day 52w";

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
    let split: Vec<_> = names().map(|name| split(name, words).unwrap_or(plain(name))).collect();
    let names_the_rows = words.table.text().is_none()
        && !names().any(|name| words.names_a_main_field(name))
        && split.iter().any(|heading| words.names_a_main_field(heading.name));
    if names_the_rows { split } else { names().map(plain).collect() }
}

/// `ACME.Close`, `BRK-B_Adj Close` or `Close ACME`.
fn split<'a>(name: &'a str, words: &Vocabulary) -> Option<Heading<'a>> {
    if !words.usual(name).is_empty() || name.len() > 100 {
        return None;
    }
    let cuts = name
        .match_indices(['.', '_', ' ', '-', ':'])
        .map(|(at, _)| (name[..at].trim(), name[at + 1..].trim()));
    let is_ticker = |part: &str| {
        words.is_chosen_ticker(part) || is_symbol(part) && !is_one_of(part, QUALIFIERS)
    };
    // In `HEIA.L.Close` the field is the longest part that is one.
    let sides = cuts.flat_map(|(left, right)| [(left, right), (right, left)]);
    let fitting =
        sides.filter(|(ticker, field)| is_ticker(ticker) && !words.usual(field).is_empty());
    fitting
        .max_by_key(|(_, field)| field.len())
        .map(|(ticker, name)| Heading { ticker: Some(ticker), name })
}
