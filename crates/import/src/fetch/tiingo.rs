//! Daily bars and dividends. They are stored as quoted, with their splits declared, so a later split changes no row.

use std::ops::RangeInclusive;
use std::time::Duration;

use jiff::Timestamp;
use jiff::tz::Offset;
use reqwest::Url;
use reqwest::header::AUTHORIZATION;
use serde::Deserialize;
use stocker_data::StockSplit;
use stocker_market::{Bar, Date, Dividend};

use super::Sources;
use super::error::FetchError;
use super::service::{Service, header, required};
use crate::batch::{Batch, add_rows};
use crate::error::{ImportError, counted};
use crate::manifest::Edit;

/// Its limits are by the hour and the day, so this is only a courtesy.
const PAUSE: Duration = Duration::from_millis(100);

pub(super) struct Tiingo {
    service: Service,
    url: Url,
}

#[derive(Deserialize)]
struct About {
    name: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Day {
    /// Midnight in UTC of the trading day.
    date: Timestamp,
    open: f64,
    high: f64,
    low: f64,
    close: f64,
    volume: f64,
    split_factor: f64,
    /// On its ex-date.
    div_cash: Option<f64>,
}

impl Tiingo {
    pub fn new(sources: &Sources) -> Result<Self, ImportError> {
        let key = required(
            sources.tiingo_key.as_ref(),
            "--prices needs TIINGO_API_KEY, the token of your account at tiingo.com",
        )?;
        let mut service = Service::new(&sources.tiingo, Some(key), PAUSE)?;
        service
            .headers
            .insert(AUTHORIZATION, header(&format!("Token {}", key.expose()), "TIINGO_API_KEY")?);
        Ok(Self { service, url: sources.tiingo.clone() })
    }

    pub async fn add(
        &mut self,
        batch: &mut Batch,
        ticker: &str,
        days: &RangeInclusive<Date>,
        splits_from: Date,
    ) -> Result<String, FetchError> {
        // It writes share classes with a dash.
        let (symbol, from, to) =
            (ticker.replace('.', "-"), splits_from.to_string(), days.end().to_string());
        let about: About = self.service.get(&self.url, &["tiingo", "daily", &symbol], &[]).await?;
        let query = [("startDate", &*from), ("endDate", &*to)];
        let rows: Vec<Day> =
            self.service.get(&self.url, &["tiingo", "daily", &symbol, "prices"], &query).await?;
        let (mut bars, mut dividends) = (Vec::new(), Vec::new());
        for Day { date, open, high, low, close, volume, split_factor, div_cash } in rows {
            let bar =
                Bar { date: Offset::UTC.to_datetime(date).date(), open, high, low, close, volume };
            if split_factor != 1.0 {
                let split = StockSplit { date: bar.date, ratio: split_factor };
                batch.edits.push(Edit::Split { ticker: ticker.to_owned(), split });
            }
            if bar.date < *days.start() {
                continue;
            }
            bar.check().map_err(FetchError::BadBar)?;
            let amount = div_cash.filter(|amount| Dividend::AMOUNTS.contains(amount));
            dividends.extend(amount.map(|amount| Dividend { date: bar.date, amount }));
            bars.push(bar);
        }
        if bars.is_empty() {
            return Err(FetchError::NoBars { from: *days.start(), to: *days.end() });
        }
        batch
            .edits
            .extend(about.name.map(|name| Edit::Company { ticker: ticker.to_owned(), name }));
        let source = batch.add_source("Tiingo", "item");
        let bars = counted(add_rows(&mut batch.prices, ticker, source, bars), "bar");
        Ok(match add_rows(&mut batch.dividends, ticker, source, dividends) {
            0 => bars,
            count => format!("{bars}, and {}", counted(count, "dividend")),
        })
    }
}
