//! Finds by its cells a column of tickers that has none of the usual names.

use std::collections::BTreeSet;

use super::header::Header;
use crate::names::{Vocabulary, is_one_of, simplified};
use crate::options::{is_symbol, listed_tickers};

/// A column of one of these names may hold tickers, or something else.
const MAYBE: &str = "name company companies security securities asset assets stocks equity entity entities \
    cashtag cashtags pair coin tic permno";

pub(super) enum Verdict {
    Tickers,
    /// It differs from row to row, and could say that some are about other companies.
    Doubtful,
    Other,
}

pub(super) fn judge(header: &Header<'_>, column: usize, words: &Vocabulary) -> Verdict {
    let name = header.names[column].rsplit('.').next().unwrap_or_default();
    let is_hinted = is_one_of(name, MAYBE)
        || ["ticker", "symbol"].iter().any(|part| simplified(name).contains(part));
    let is_ticker = |part: &str| {
        is_symbol(part.trim_start_matches('$'))
            || is_one_of(name, "permno") && part.parse::<u32>().is_ok()
    };
    if !is_hinted && !header.sample(column).flat_map(listed_tickers).all(is_ticker) {
        return Verdict::Other;
    }
    let parts: BTreeSet<_> = header.cells(column).flat_map(listed_tickers).collect();
    let are_tickers = !parts.is_empty() && parts.iter().all(|part| is_ticker(part));
    let has_chosen = parts.iter().any(|part| words.is_chosen_ticker(part));
    let has_words = parts.iter().any(|part| part.contains(char::is_alphabetic));
    match [is_hinted, are_tickers, has_chosen] {
        [true, true, _] | [true, _, true] | [_, true, true] => Verdict::Tickers,
        _ if (is_hinted || are_tickers) && has_words && parts.len() > 1 => Verdict::Doubtful,
        _ => Verdict::Other,
    }
}
