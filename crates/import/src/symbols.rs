//! What a ticker is, and what only looks like one.

pub(crate) const TICKER_FORM: &str = "a ticker: up to 32 letters, digits and .-_^=&:/!+";

/// In upper case, and without a cashtag's `$`. The error says what a ticker is.
pub fn parse_ticker(text: &str) -> Result<String, &'static str> {
    let ticker = text.trim().trim_start_matches('$').to_uppercase();
    let is_allowed = |c: char| c.is_alphanumeric() || ".-_^=&:/!+ ".contains(c);
    let is_ticker = ticker.chars().count() <= 32
        && ticker.chars().all(is_allowed)
        && ticker.chars().any(char::is_alphanumeric);
    is_ticker.then_some(ticker).ok_or(TICKER_FORM)
}

/// Like `AAPL`, `BRK-B` or `7203.T`, and unlike `prices`, `AAPL_2024` or `AAPL (1)`.
pub(crate) fn is_symbol(name: &str) -> bool {
    let is_allowed = |c: char| c.is_ascii_uppercase() || c.is_ascii_digit() || ".-^=".contains(c);
    name.len() <= 12 && name.chars().all(is_allowed) && name.contains(char::is_alphabetic)
}

/// Capitals that name a folder, a list or a kind of price, as in `DATA/` and `PREV_CLOSE`.
const WORDS: &str = "DATA CSV JSON RAW TMP TEMP PRICES DAILY STOCKS NEWS POSTS TWEETS ITEMS ROWS RESULTS \
    ARTICLES NYSE NASDAQ PREV PREVIOUS ADJ ADJUSTED BID ASK MID LAST AVG LTP NAV 52W";
const CURRENCIES: &str = "USD USDT USDC BUSD EUR GBP JPY CHF CAD AUD CNY INR";

/// A symbol that is none of those words.
pub(crate) fn is_likely_ticker(name: &str) -> bool {
    is_symbol(name) && !WORDS.split_whitespace().any(|word| word == name)
}

pub(crate) fn is_currency(name: &str) -> bool {
    CURRENCIES.split(' ').any(|code| code.eq_ignore_ascii_case(name))
}

/// The tickers in a list of any program's making. In "$ACME $BOLT" a space parts them, and in "BRK B" it does not.
pub(crate) fn listed_tickers(cell: &str) -> impl Iterator<Item = &str> {
    cell.split(|c| ",;|[]{}'\"".contains(c))
        .flat_map(|part| part.split(" $"))
        .map(str::trim)
        .filter(|part| !part.is_empty())
}
