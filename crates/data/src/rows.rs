//! The rows of the tables of numbers as they are stored.

use stocker_market::{Bar, Date, Dividend, Figure, Point};

use crate::codec::Cell;
use crate::columns::{ByTicker, date};
use crate::error::DataError;
use crate::files::{DIVIDENDS, FUNDAMENTALS, Files};
use crate::moment::Moment;

pub(crate) const PRICES: &str = "prices.parquet";
pub(crate) const SERIES: &str = "series.parquet";

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SeriesRow {
    pub point: Point,
    /// The day on which it was published, if that is known.
    pub released: Option<Date>,
}

/// A figure, and when it became public.
#[derive(Clone, Debug, PartialEq)]
pub struct FiledFigure {
    pub moment: Moment,
    pub figure: Figure,
}

/// Why a figure cannot be stored.
#[derive(Debug, thiserror::Error)]
pub enum FigureError {
    #[error(
        "it is dated {filed}, and its period ends on {period_end}; the date must be the day on which it became public"
    )]
    TooEarly { filed: Date, period_end: Date },
    #[error("the value is not a finite number")]
    NotFinite,
}

impl FiledFigure {
    /// A figure that is dated by its period would be shown weeks before anyone knew it.
    pub fn check(&self) -> Result<(), FigureError> {
        let (filed, Figure { period_end, value, .. }) = (self.moment.sort_key().0, &self.figure);
        if filed <= *period_end {
            return Err(FigureError::TooEarly { filed, period_end: *period_end });
        }
        value.is_finite().then_some(()).ok_or(FigureError::NotFinite)
    }
}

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

    pub fn set_prices(&mut self, prices: &ByTicker<Bar>) -> Result<(), DataError> {
        let columns: [(_, Cell<Bar>); _] = [
            ("date", Cell::Written(|bar| bar.date.to_string())),
            ("open", Cell::Number(|bar| bar.open)),
            ("high", Cell::Number(|bar| bar.high)),
            ("low", Cell::Number(|bar| bar.low)),
            ("close", Cell::Number(|bar| bar.close)),
            ("volume", Cell::Number(|bar| bar.volume)),
        ];
        self.encode(PRICES, "ticker", prices, &columns)
    }

    /// Without the days of release, which [`series_rows`](Self::series_rows) has.
    pub fn series(&self) -> Result<ByTicker<Point>, DataError> {
        Ok(each_row(&self.series_rows()?, |row| row.point))
    }

    pub fn set_series(&mut self, series: &ByTicker<Point>) -> Result<(), DataError> {
        self.set_series_rows(&each_row(series, |point| SeriesRow { point: *point, released: None }))
    }

    pub fn series_rows(&self) -> Result<ByTicker<SeriesRow>, DataError> {
        self.decode(SERIES, |table| {
            let points = table.parsed("date", date)?.into_iter().zip(table.numbers("close")?);
            let rows = points.zip(table.optional("released", date)?);
            let row =
                |((date, value), released)| SeriesRow { point: Point { date, value }, released };
            table.group_by("ticker", rows.map(row))
        })
    }

    pub fn set_series_rows(&mut self, series: &ByTicker<SeriesRow>) -> Result<(), DataError> {
        let mut columns: Vec<(_, Cell<SeriesRow>)> = vec![
            ("date", Cell::Written(|row| row.point.date.to_string())),
            ("close", Cell::Number(|row| row.point.value)),
        ];
        if series.values().flatten().any(|row| row.released.is_some()) {
            let day = |row: &SeriesRow| row.released.map(|day| day.to_string()).unwrap_or_default();
            columns.push(("released", Cell::Written(day)));
        }
        self.encode(SERIES, "ticker", series, &columns)
    }

    pub fn dividends(&self) -> Result<ByTicker<Dividend>, DataError> {
        self.decode(DIVIDENDS, |table| {
            let rows = table.parsed("date", date)?.into_iter().zip(table.numbers("amount")?);
            table.group_by("ticker", rows.map(|(date, amount)| Dividend { date, amount }))
        })
    }

    pub fn set_dividends(&mut self, dividends: &ByTicker<Dividend>) -> Result<(), DataError> {
        let columns: [(_, Cell<Dividend>); _] = [
            ("date", Cell::Written(|dividend| dividend.date.to_string())),
            ("amount", Cell::Number(|dividend| dividend.amount)),
        ];
        self.encode(DIVIDENDS, "ticker", dividends, &columns)
    }

    pub fn fundamentals(&self) -> Result<ByTicker<FiledFigure>, DataError> {
        self.decode(FUNDAMENTALS, |table| {
            let days = table
                .parsed("date", Moment::parse)?
                .into_iter()
                .zip(table.parsed("period_end", date)?);
            let rows = days.zip(table.texts("name")?.into_iter().zip(table.numbers("value")?));
            let row = |((moment, period_end), (name, value))| FiledFigure {
                moment,
                figure: Figure { period_end, name, value },
            };
            table.group_by("ticker", rows.map(row))
        })
    }

    pub fn set_fundamentals(&mut self, rows: &ByTicker<FiledFigure>) -> Result<(), DataError> {
        let columns: [(_, Cell<FiledFigure>); _] = [
            ("date", Cell::Written(|row| row.moment.to_string())),
            ("period_end", Cell::Written(|row| row.figure.period_end.to_string())),
            ("name", Cell::Text(|row| &row.figure.name)),
            ("value", Cell::Number(|row| row.figure.value)),
        ];
        self.encode(FUNDAMENTALS, "ticker", rows, &columns)
    }
}

fn each_row<T, U>(table: &ByTicker<T>, convert: fn(&T) -> U) -> ByTicker<U> {
    table
        .iter()
        .map(|(ticker, rows)| (ticker.clone(), rows.iter().map(convert).collect()))
        .collect()
}
