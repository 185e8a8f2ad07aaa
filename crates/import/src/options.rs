use jiff::tz::TimeZone;
use stocker_data::TextTable;

use crate::dates::DateOrder;
use crate::numbers::DecimalMark;

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::VariantArray, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum Table {
    Prices,
    Series,
    News,
    Forums,
    Macro,
    Dividends,
    Fundamentals,
}

stocker_schema::list_variants!(Table);

impl Table {
    pub(crate) fn text(self) -> Option<TextTable> {
        match self {
            Self::Prices | Self::Series | Self::Dividends | Self::Fundamentals => None,
            Self::News => Some(TextTable::News),
            Self::Forums => Some(TextTable::Forums),
            Self::Macro => Some(TextTable::Macro),
        }
    }
}

/// What a user says about files. Whatever is left out is decided from each file.
#[derive(Clone, Debug, Default)]
pub struct Options {
    pub ticker: Option<String>,
    /// Pairs of a field and a column's name or number. An empty name leaves the field out.
    pub map: Vec<(String, String)>,
    pub date_order: Option<DateOrder>,
    pub decimal_mark: Option<DecimalMark>,
    /// The zone of times that name none.
    pub time_zone: Option<TimeZone>,
    pub sheet: Option<String>,
    pub skip_bad_rows: bool,
}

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

/// A symbol, and not what people call a folder or a list.
pub(crate) fn is_likely_ticker(name: &str) -> bool {
    const WORDS: &str = "DATA CSV JSON RAW TMP TEMP PRICES DAILY STOCKS NEWS POSTS TWEETS ITEMS ROWS RESULTS ARTICLES NYSE NASDAQ";
    is_symbol(name) && !WORDS.split(' ').any(|word| word == name)
}

/// The tickers in a list of any program's making. In "$ACME $BOLT" a space parts them, and in "BRK B" it does not.
pub(crate) fn listed_tickers(cell: &str) -> impl Iterator<Item = &str> {
    cell.split(|c| ",;|[]{}'\"".contains(c))
        .flat_map(|part| part.split(" $"))
        .map(str::trim)
        .filter(|part| !part.is_empty())
}
