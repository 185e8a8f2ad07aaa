use std::collections::BTreeMap;

use jiff::civil::{Time, time};
use jiff::tz::TimeZone;
use serde::{Deserialize, Deserializer};
use stocker_market::{
    Bar, Date, Exchange, SeriesKind, TaskCut, TextChoice, TextLimits, TextSettings,
};

/// The newest dataset format that this release reads. `docs/data.md` says what each version has.
pub const FORMAT_VERSION: u32 = 2;

const MOST_DAYS: i64 = 366;
const FEWEST_CHARS: usize = 20;
const MOST_TEXT_ROWS: usize = 50;
const MOST_TEXT_CHARS: usize = 2000;

/// What to change in a manifest.
#[derive(Debug, thiserror::Error)]
pub(crate) enum ManifestError {
    #[error(transparent)]
    Toml(#[from] toml::de::Error),
    #[error("format_version is {0}, and this Stocker reads up to {FORMAT_VERSION}; upgrade it")]
    NewerFormat(u32),
    #[error("[splits] needs train_from, validation_from, test_from and test_until in date order")]
    SplitsOutOfOrder,
    #[error("[early_closes] gives {0} a time that is not before close_time")]
    LateClose(Date),
    #[error(
        "[shown.{0}] needs rows from 0 to {MOST_TEXT_ROWS}, days from 1 to {MOST_DAYS}, and characters from {FEWEST_CHARS} to {MOST_TEXT_CHARS}"
    )]
    Shown(&'static str),
    #[error("[stocks.{ticker}] needs each ratio from 0.0001 to 10000")]
    Ratio { ticker: String },
    #[error("[stocks.{ticker}] needs a delisting_price from 0 to 1e12")]
    DelistingPrice { ticker: String },
    #[error("[{section}.{key}] names {ticker:?}, which is not in {file}")]
    UnknownTicker { section: &'static str, key: String, ticker: String, file: &'static str },
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Manifest {
    format_version: u32,
    #[serde(default = "new_york", deserialize_with = "time_zone")]
    time_zone: TimeZone,
    close_time: Option<Time>,
    #[serde(default)]
    early_closes: BTreeMap<Date, Time>,
    pub(crate) splits: Option<SplitsEntry>,
    #[serde(default)]
    pub(crate) task_cut: TaskCut,
    #[serde(default)]
    text_choice: TextChoice,
    #[serde(default)]
    shown: ShownEntries,
    #[serde(default)]
    pub(crate) stocks: BTreeMap<String, StockEntry>,
    #[serde(default)]
    pub(crate) series: BTreeMap<String, SeriesEntry>,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct SplitsEntry {
    pub train_from: Option<Date>,
    pub validation_from: Date,
    pub test_from: Date,
    pub test_until: Option<Date>,
}

#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct ShownEntries {
    news: ShownEntry,
    forums: ShownEntry,
    #[serde(rename = "macro")]
    macro_events: ShownEntry,
}

#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct ShownEntry {
    rows: Option<usize>,
    days: Option<i64>,
    characters: Option<usize>,
}

impl ShownEntry {
    fn or(self, usual: TextLimits) -> TextLimits {
        TextLimits {
            rows: self.rows.unwrap_or(usual.rows),
            days: self.days.unwrap_or(usual.days),
            characters: self.characters.unwrap_or(usual.characters),
        }
    }
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct StockEntry {
    pub company: Option<String>,
    pub aliases: Vec<String>,
    pub sector: Option<String>,
    pub peers: Option<Vec<String>>,
    /// Empty for none.
    pub commodity: Option<String>,
    pub stock_splits: Vec<StockSplit>,
    /// Splits that the stored prices and dividends are adjusted for, and the filings are not.
    pub adjusted_splits: Vec<StockSplit>,
    pub delisting_price: Option<f64>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct SeriesEntry {
    pub name: Option<String>,
    pub kind: SeriesKind,
    pub after_close: bool,
    pub show_when_masked: bool,
}

/// A split that the stored prices are not adjusted for.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct StockSplit {
    /// The first day of trading in the new shares.
    pub date: Date,
    /// New shares for each old one.
    pub ratio: f64,
}

impl StockSplit {
    pub const RATIOS: std::ops::RangeInclusive<f64> = 1e-4..=1e4;

    /// How many shares one that was held on `day` has become.
    pub fn shares_since<'a>(day: Date, splits: impl IntoIterator<Item = &'a Self>) -> f64 {
        splits.into_iter().filter(|split| day < split.date).map(|split| split.ratio).product()
    }
}

impl Manifest {
    pub(crate) fn parse(text: &str) -> Result<Self, ManifestError> {
        // The version is read alone first, because a newer format may have keys that are unknown here.
        #[derive(Deserialize)]
        struct Versioned {
            format_version: u32,
        }
        let Versioned { format_version } = toml::from_str(text)?;
        if format_version > FORMAT_VERSION {
            return Err(ManifestError::NewerFormat(format_version));
        }
        let manifest: Self = toml::from_str(text)?;
        if let Some(SplitsEntry { train_from, validation_from, test_from, test_until }) =
            manifest.splits
            && ![train_from, Some(validation_from), Some(test_from), test_until]
                .iter()
                .flatten()
                .is_sorted()
        {
            return Err(ManifestError::SplitsOutOfOrder);
        }
        let usual = manifest.exchange().close;
        if let Some((day, _)) = manifest.early_closes.iter().find(|(_, close)| **close >= usual) {
            return Err(ManifestError::LateClose(*day));
        }
        let TextSettings { news, posts, macro_events, .. } = manifest.text_settings();
        for (table, limits) in [("news", news), ("forums", posts), ("macro", macro_events)] {
            if limits.rows > MOST_TEXT_ROWS
                || !(1..=MOST_DAYS).contains(&limits.days)
                || !(FEWEST_CHARS..=MOST_TEXT_CHARS).contains(&limits.characters)
            {
                return Err(ManifestError::Shown(table));
            }
        }
        for (ticker, entry) in &manifest.stocks {
            if entry.delisting_price.is_some_and(|price| !(0.0..=1e12).contains(&price)) {
                return Err(ManifestError::DelistingPrice { ticker: ticker.clone() });
            }
            if manifest.all_splits(ticker).any(|split| !StockSplit::RATIOS.contains(&split.ratio)) {
                return Err(ManifestError::Ratio { ticker: ticker.clone() });
            }
        }
        Ok(manifest)
    }

    pub fn format_version(&self) -> u32 {
        self.format_version
    }

    pub(crate) fn text_settings(&self) -> TextSettings {
        let (shown, usual) = (self.shown, TextSettings::USUAL);
        TextSettings {
            choice: self.text_choice,
            news: shown.news.or(usual.news),
            posts: shown.forums.or(usual.posts),
            macro_events: shown.macro_events.or(usual.macro_events),
        }
    }

    pub fn exchange(&self) -> Exchange {
        let close = self.close_time.unwrap_or(time(16, 0, 0, 0));
        Exchange { time_zone: self.time_zone.clone(), close }
    }

    /// With the early close that is listed for `day`, if there is one.
    pub(crate) fn exchange_on(&self, day: Date) -> Exchange {
        let usual = self.exchange();
        Exchange { close: self.early_closes.get(&day).copied().unwrap_or(usual.close), ..usual }
    }

    pub fn stock_splits(&self, ticker: &str) -> &[StockSplit] {
        self.stocks.get(ticker).map_or(&[], |entry| &entry.stock_splits)
    }

    /// With those that the stored prices are adjusted for.
    pub fn all_splits(&self, ticker: &str) -> impl Iterator<Item = &StockSplit> {
        let entry = self.stocks.get(ticker).into_iter();
        entry.flat_map(|entry| entry.stock_splits.iter().chain(&entry.adjusted_splits))
    }

    /// Restates the bars before each declared split in the new shares, so that it moves no wealth.
    pub fn adjust(&self, ticker: &str, bars: &mut [Bar]) {
        for split in self.stock_splits(ticker) {
            for bar in bars.iter_mut().filter(|bar| bar.date < split.date) {
                bar.scale_prices(1.0 / split.ratio);
                bar.volume *= split.ratio;
            }
        }
    }
}

fn new_york() -> TimeZone {
    TimeZone::get("America/New_York").unwrap_or(TimeZone::UTC)
}

fn time_zone<'de, D: Deserializer<'de>>(input: D) -> Result<TimeZone, D::Error> {
    let name = String::deserialize(input)?;
    TimeZone::get(&name).map_err(|_| {
        serde::de::Error::custom(format!("time_zone {name:?} is not a zone such as Europe/London"))
    })
}
