//! The rows of each table as they are stored, to and from parquet.

use std::{fmt, io};

use jiff::Timestamp;
use stocker_market::{Bar, Date, Dated, Exchange, Point};

use crate::columns::{ByTicker, CellError, Columns, TableError};
use crate::error::DataError;
use crate::files::Files;
use crate::manifest::Manifest;
use crate::parquet::Parquet;
use crate::write::{Cells, TableWriter};

pub(crate) const PRICES: &str = "prices.parquet";
pub(crate) const SERIES: &str = "series.parquet";

const ROWS_IN_A_GROUP: usize = 1 << 16;
/// Fewer, so that long posts cannot overfill a page.
const TEXT_ROWS_IN_A_GROUP: usize = 1 << 12;

/// When a text was published.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Moment {
    /// The hour is not known.
    Day(Date),
    Instant(Timestamp),
}

#[derive(Clone, Debug, PartialEq)]
pub struct TextRow {
    pub moment: Moment,
    pub text: String,
    /// The publisher, or the forum.
    pub source: String,
    /// The sentiment or the policy signal; empty for a post.
    pub label: String,
    /// 0 unless it is a post.
    pub score: i64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TextTable {
    News,
    Forums,
    Macro,
}

impl Moment {
    /// Orders moments as their stored text does.
    pub fn sort_key(self) -> (Date, Option<Timestamp>) {
        match self {
            Self::Day(date) => (date, None),
            Self::Instant(at) => (jiff::tz::Offset::UTC.to_datetime(at).date(), Some(at)),
        }
    }

    pub fn dated<T>(self, exchange: &Exchange, item: T) -> Dated<T> {
        match self {
            Self::Day(date) => Dated::on(date, item),
            Self::Instant(instant) => Dated::at(instant, exchange, item),
        }
    }

    /// The same, at a dataset's exchange and with the early closes that its manifest lists.
    pub fn dated_in<T>(self, manifest: &Manifest, item: T) -> Dated<T> {
        let day = self.dated(&manifest.exchange(), ()).date;
        self.dated(&manifest.exchange_on(day), item)
    }

    fn parse(text: &str) -> Result<Self, CellError> {
        date(text)
            .map(Self::Day)
            .or_else(|_| text.parse().map(Self::Instant))
            .map_err(|_| CellError::NotAMoment(text.to_owned()))
    }
}

impl fmt::Display for Moment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Day(date) => date.fmt(f),
            Self::Instant(instant) => instant.fmt(f),
        }
    }
}

impl TextTable {
    /// The names of the group, the date, the text, the source, and the label or score.
    pub fn columns(self) -> [&'static str; 5] {
        match self {
            Self::News => ["ticker", "date", "headline", "source", "sentiment_label"],
            Self::Forums => ["ticker", "date", "post_text", "subreddit", "score"],
            Self::Macro => ["country", "date", "headline", "source", "policy_signal"],
        }
    }

    fn file(self) -> &'static str {
        match self {
            Self::News => "news.parquet",
            Self::Forums => "forums.parquet",
            Self::Macro => "macro.parquet",
        }
    }
}

/// A table that has no file has no rows.
impl Files {
    pub fn prices(&self) -> Result<ByTicker<Bar>, DataError> {
        self.decode(PRICES, |table| {
            let dates = table.parsed("date", date)?;
            let [open, high, low, close, volume] =
                ["open", "high", "low", "close", "volume"].map(|name| table.numbers(name));
            let (open, high, low, close, volume) = (open?, high?, low?, close?, volume?);
            let bars = dates.into_iter().enumerate().map(|(row, date)| Bar {
                date,
                open: open[row],
                high: high[row],
                low: low[row],
                close: close[row],
                volume: volume[row],
            });
            table.group_by("ticker", bars)
        })
    }

    pub fn series(&self) -> Result<ByTicker<Point>, DataError> {
        self.decode(SERIES, |table| {
            let points = table.parsed("date", date)?.into_iter().zip(table.numbers("close")?);
            table.group_by("ticker", points.map(|(date, value)| Point { date, value }))
        })
    }

    pub fn text(&self, kind: TextTable) -> Result<ByTicker<TextRow>, DataError> {
        let [group, date, text, source, extra] = kind.columns();
        self.decode(kind.file(), |table| {
            let moments = table.parsed(date, Moment::parse)?;
            let texts = table.texts(text)?.into_iter().zip(table.texts(source)?);
            let (labels, scores) = match kind {
                TextTable::Forums => (Vec::new(), table.numbers(extra)?),
                _ => (table.texts(extra)?, Vec::new()),
            };
            let (mut labels, mut scores) = (labels.into_iter(), scores.into_iter());
            let rows = moments.into_iter().zip(texts).map(|(moment, (text, source))| TextRow {
                moment,
                text,
                source,
                label: labels.next().unwrap_or_default(),
                score: scores.next().unwrap_or_default() as i64,
            });
            table.group_by(group, rows)
        })
    }

    pub fn set_prices(&mut self, prices: &ByTicker<Bar>) -> Result<(), DataError> {
        let date = |bar: &Bar| bar.date.to_string();
        self.encode(PRICES, "ticker", prices, ROWS_IN_A_GROUP, date, |bars| {
            let column =
                |cell: fn(&Bar) -> f64| Cells::Real(bars.iter().map(|bar| cell(bar)).collect());
            vec![
                ("open", column(|bar| bar.open)),
                ("high", column(|bar| bar.high)),
                ("low", column(|bar| bar.low)),
                ("close", column(|bar| bar.close)),
                ("volume", column(|bar| bar.volume)),
            ]
        })
    }

    pub fn set_series(&mut self, series: &ByTicker<Point>) -> Result<(), DataError> {
        let date = |point: &Point| point.date.to_string();
        self.encode(SERIES, "ticker", series, ROWS_IN_A_GROUP, date, |points| {
            vec![("close", Cells::Real(points.iter().map(|point| point.value).collect()))]
        })
    }

    pub fn set_text(&mut self, kind: TextTable, rows: &ByTicker<TextRow>) -> Result<(), DataError> {
        let [group, _, text, source, extra] = kind.columns();
        let date = |row: &TextRow| row.moment.to_string();
        self.encode(kind.file(), group, rows, TEXT_ROWS_IN_A_GROUP, date, |rows| {
            let column = |cell: fn(&TextRow) -> &str| {
                Cells::Text(rows.iter().map(|row| cell(row)).collect())
            };
            let last = match kind {
                TextTable::Forums => Cells::Real(rows.iter().map(|row| row.score as f64).collect()),
                _ => column(|row| &row.label),
            };
            vec![
                (text, column(|row| &row.text)),
                (source, column(|row| &row.source)),
                (extra, last),
            ]
        })
    }

    fn decode<T>(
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

    fn encode<'a, T>(
        &mut self,
        name: &'static str,
        group: &'static str,
        groups: &'a ByTicker<T>,
        rows_in_a_group: usize,
        date: impl Fn(&T) -> String,
        rest: impl Fn(&[&'a T]) -> Vec<(&'static str, Cells<'a>)>,
    ) -> Result<(), DataError> {
        let mut all =
            groups.iter().flat_map(|(key, rows)| rows.iter().map(move |row| (&**key, row)));
        let mut bytes = Vec::new();
        let mut write = || -> io::Result<()> {
            let mut header =
                vec![(group, Cells::Text(Vec::new())), ("date", Cells::Text(Vec::new()))];
            header.extend(rest(&[]));
            let mut table = TableWriter::new(&mut bytes, &header)?;
            loop {
                let (keys, rows): (Vec<_>, Vec<_>) = all.by_ref().take(rows_in_a_group).unzip();
                if rows.is_empty() {
                    return table.finish();
                }
                let dates: Vec<_> = rows.iter().map(|row| date(row)).collect();
                let dates = Cells::Text(dates.iter().map(String::as_str).collect());
                let mut columns = vec![(group, Cells::Text(keys)), ("date", dates)];
                columns.extend(rest(&rows));
                table.append(&columns)?;
            }
        };
        write().map_err(|error| self.error(name, error))?;
        self.set(name, bytes);
        Ok(())
    }
}

fn date(text: &str) -> Result<Date, CellError> {
    // The length check stops the parser from taking a timestamp and dropping its time.
    text.parse()
        .ok()
        .filter(|_| text.len() == 10)
        .ok_or_else(|| CellError::NotADate(text.to_owned()))
}
