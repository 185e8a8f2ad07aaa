//! Finds by its cells a column of tickers that has none of the usual names.

use std::collections::BTreeSet;

use stocker_market::words as words_in;

use super::header::Header;
use crate::names::{Vocabulary, is_one_of, simplified};
use crate::symbols::{is_currency, is_symbol, listed_tickers};

/// A name with one of these in it speaks of tickers.
const OF_TICKERS: [&str; 4] = ["ticker", "symbol", "cashtag", "permno"];
/// And with one of these, of companies or of something else.
const OF_COMPANIES: [&str; 8] =
    ["compan", "firm", "securit", "asset", "stock", "equit", "entit", "issuer"];
/// Their short codes may spell a ticker by chance, as DE does.
const OF_CODES: [&str; 5] = ["lang", "locale", "country", "currency", "region"];
/// A longer cell is prose.
const LONGEST_CELL: usize = 40;

pub(super) enum Verdict {
    Tickers,
    /// It could say that some rows are about other companies.
    Doubtful,
    Other,
}

pub(super) fn judge(header: &Header<'_>, column: usize, words: &Vocabulary) -> Verdict {
    let name = simplified(header.names[column].rsplit('.').next().unwrap_or_default());
    if OF_CODES.iter().any(|part| name.contains(part)) {
        return Verdict::Other;
    }
    let speaks_of_tickers = OF_TICKERS.iter().any(|part| name.contains(part));
    let speaks_of_companies = OF_COMPANIES.iter().any(|part| name.contains(part))
        || is_one_of(&name, "name pair coin tic");
    let is_short = |part: &str| part.len() <= LONGEST_CELL && part.contains(char::is_alphabetic);
    if !speaks_of_tickers
        && !speaks_of_companies
        && !header.sample(column).flat_map(listed_tickers).all(is_short)
    {
        return Verdict::Other;
    }
    let parts: BTreeSet<_> = header
        .cells(column)
        .flat_map(listed_tickers)
        .map(|part| part.trim_start_matches('$'))
        .collect();
    let all =
        |test: &dyn Fn(&str) -> bool| !parts.is_empty() && parts.iter().all(|part| test(part));
    let are_symbols = all(&|part| is_symbol(part) || name == "permno");
    let has_chosen = parts.iter().any(|part| words.is_chosen_ticker(part));
    let is_varied = parts.len() > 1;

    if has_chosen
        && (speaks_of_tickers || speaks_of_companies || are_symbols || all(&|part| part.len() <= 5))
        || are_symbols && speaks_of_tickers
        || are_symbols && speaks_of_companies && is_varied && words.ticker.is_none()
    {
        return Verdict::Tickers;
    }
    // As in `NASDAQ:ACME`.
    let holds_chosen = |part: &&str| words_in(part).any(|word| words.is_chosen_ticker(&part[word]));
    let is_doubtful = are_symbols && (is_varied || speaks_of_companies) && !all(&is_currency)
        || is_varied
            && all(&is_short)
            && (speaks_of_tickers || speaks_of_companies || parts.iter().any(holds_chosen));
    if is_doubtful { Verdict::Doubtful } else { Verdict::Other }
}
