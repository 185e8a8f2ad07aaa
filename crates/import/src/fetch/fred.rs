//! FRED's series. A daily one is stored as a series. Any other is dated by the period that it
//! measures, and revised later, so its first releases are stored as macro rows, on their own days.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::time::Duration;

use reqwest::Url;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use stocker_data::{Moment, TextRow};
use stocker_market::{Date, Point};
use stocker_net::Secret;

use super::error::FetchError;
use super::service::{Service, required};
use super::{Sources, add_rows};
use crate::batch::Batch;
use crate::error::{ImportError, quoted};
use crate::manifest::Edit;

/// The limit is 120 requests a minute.
const PAUSE: Duration = Duration::from_millis(550);
/// Each value as it was first published, from all of FRED's vintages.
const FIRST_RELEASES: [(&str, &str); 3] =
    [("output_type", "4"), ("realtime_start", "1776-07-04"), ("realtime_end", "9999-12-31")];
/// A first release may come this long after the start of its period.
const LONGEST_LAG: jiff::SignedDuration = jiff::SignedDuration::from_hours(24 * 800);

pub(super) struct Fred {
    service: Service,
    url: Url,
    key: Secret,
}

#[derive(Deserialize)]
struct Found {
    seriess: [About; 1],
}

#[derive(Deserialize)]
struct About {
    title: String,
    frequency_short: String,
    units: String,
}

#[derive(Deserialize)]
struct Page {
    count: usize,
    observations: Vec<Observation>,
}

#[derive(Deserialize)]
struct Observation {
    realtime_start: Date,
    date: Date,
    value: String,
}

impl Fred {
    pub fn new(sources: &Sources) -> Result<Self, ImportError> {
        let key = required(
            sources.fred_key.as_ref(),
            "--series needs FRED_API_KEY, the key of your account at fred.stlouisfed.org",
        )?;
        Ok(Self {
            service: Service::new(&sources.fred, Some(key), PAUSE)?,
            url: sources.fred.clone(),
            key: key.clone(),
        })
    }

    pub async fn add(
        &mut self,
        batch: &mut Batch,
        id: &str,
        days: &RangeInclusive<Date>,
    ) -> Result<(usize, &str), FetchError> {
        let Found { seriess: [About { title, frequency_short, units }] } =
            self.get(&["fred", "series"], id, &[]).await?;
        let source = batch.add_source("FRED", "item");
        if frequency_short == "D" {
            let point = |Observation { date, value, .. }| {
                let number = value.parse().ok().filter(|number: &f64| number.is_finite());
                number
                    .map(|value| Point { date, value })
                    .ok_or_else(|| FetchError::NotANumber { date, value: quoted(&value) })
            };
            let rows = self.observations(id, *days.start(), *days.end(), &[]).await?;
            let points = rows.into_iter().map(point).collect::<Result<Vec<_>, _>>()?;
            let kind = if units == "Percent" { "yield" } else { "index" };
            batch.edits.extend((!points.is_empty()).then(|| Edit::Series {
                ticker: id.to_owned(),
                name: Some(title),
                kind,
            }));
            return Ok((add_rows(&mut batch.series, id, source, points), "value"));
        }
        let rows = self
            .observations(
                id,
                days.start().saturating_sub(LONGEST_LAG),
                *days.end(),
                &FIRST_RELEASES,
            )
            .await?;
        // A series' first vintage holds all its past at once. Only the newest value is news.
        let releases: BTreeMap<_, _> =
            rows.into_iter().map(|row| (row.realtime_start, row)).collect();
        let event = |(day, row): (Date, Observation)| TextRow {
            moment: Moment::Day(day),
            text: format!("{title}: {} ({units}) for the period from {}", row.value, row.date),
            source: "derived".to_owned(),
            label: "unknown".to_owned(),
            score: 0,
        };
        let events =
            releases.into_iter().filter(|(day, _)| days.contains(day)).map(event).collect();
        Ok((add_rows(&mut batch.macro_events, "unknown", source, events), "macro row"))
    }

    /// Oldest first, without the days that have no value.
    async fn observations(
        &mut self,
        id: &str,
        from: Date,
        to: Date,
        more: &[(&str, &str)],
    ) -> Result<Vec<Observation>, FetchError> {
        let (from, to, mut rows) = (from.to_string(), to.to_string(), Vec::new());
        loop {
            let offset = rows.len().to_string();
            let query = [
                &[("observation_start", &*from), ("observation_end", &*to), ("offset", &*offset)],
                more,
            ]
            .concat();
            let Page { count, observations } =
                self.get(&["fred", "series", "observations"], id, &query).await?;
            if observations.is_empty() && rows.len() < count {
                return Err(FetchError::CutShort { sent: rows.len(), count });
            }
            rows.extend(observations);
            if rows.len() >= count {
                rows.retain(|row: &Observation| row.value != ".");
                return Ok(rows);
            }
        }
    }

    async fn get<T: DeserializeOwned>(
        &mut self,
        path: &[&str],
        id: &str,
        query: &[(&str, &str)],
    ) -> Result<T, FetchError> {
        let always = [("series_id", id), ("api_key", self.key.expose()), ("file_type", "json")];
        self.service.get(&self.url, path, &[&always, query].concat()).await
    }
}
