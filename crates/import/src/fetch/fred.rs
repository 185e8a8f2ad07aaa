//! FRED's series, as they were first published. A daily one is stored as a series, with the day of each
//! value's release. Any other is dated by the period that it measures, so it is stored as macro rows.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::time::Duration;

use jiff::tz::TimeZone;
use jiff::{Timestamp, ToSpan};
use reqwest::{StatusCode, Url};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use stocker_data::{Moment, SeriesRow, TextRow};
use stocker_market::{Date, NewsItem, Point};
use stocker_net::Secret;

use super::Sources;
use super::error::FetchError;
use super::service::{Service, required};
use crate::batch::{Batch, add_rows};
use crate::error::{ImportError, counted, quoted};
use crate::manifest::Edit;
use crate::prose::UNKNOWN;

/// The limit is 120 requests a minute.
const PAUSE: Duration = Duration::from_millis(550);
const FIRST_RELEASES: (&str, &str) = ("output_type", "4");
const ALL_VINTAGES: [(&str, &str); 2] =
    [("realtime_start", "1776-07-04"), ("realtime_end", FOR_EVER)];
const FOR_EVER: &str = "9999-12-31";
/// A request may span 2,000 vintages. These years, and one more for their releases, have fewer days.
const YEARS_AT_ONCE: i64 = 4;
/// For a daily value of which FRED has no first release. Weekly releases lag by less.
const ASSUMED_LAG_DAYS: i64 = 10;
/// A first release may come this long after the start of its period.
const LONGEST_LAG: jiff::SignedDuration = jiff::SignedDuration::from_hours(24 * 800);

pub(super) struct Fred {
    service: Service,
    url: Url,
    key: Secret,
}

#[derive(Deserialize)]
struct Found {
    /// One for each stretch of time in which its title and units stayed the same.
    seriess: Vec<About>,
}

#[derive(Deserialize)]
struct About {
    realtime_start: Option<Date>,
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
    ) -> Result<String, FetchError> {
        let Found { mut seriess } = self.get(&["fred", "series"], id, &[]).await?;
        let about = seriess.pop().ok_or(FetchError::CutShort { sent: 0, count: 1 })?;
        if about.frequency_short == "D" {
            self.add_daily(batch, id, days, about).await
        } else {
            self.add_releases(batch, id, days, about).await
        }
    }

    async fn add_daily(
        &mut self,
        batch: &mut Batch,
        id: &str,
        days: &RangeInclusive<Date>,
        about: About,
    ) -> Result<String, FetchError> {
        let today = self.observations(id, *days.start(), *days.end(), &[]).await?;
        let first = self.first_releases(id, days).await?;
        let assumed = |row: Observation| {
            let realtime_start = row.date.saturating_add(ASSUMED_LAG_DAYS.days());
            (row.date, Observation { realtime_start, ..row })
        };
        let mut rows: BTreeMap<_, _> =
            today.into_iter().filter(|row| !first.contains_key(&row.date)).map(assumed).collect();
        let unrecorded = rows.len();
        rows.extend(first);
        let row = |Observation { date, value, realtime_start }| {
            let number = value.parse().ok().filter(|number: &f64| number.is_finite());
            let value =
                number.ok_or_else(|| FetchError::NotANumber { date, value: quoted(&value) })?;
            Ok(SeriesRow { point: Point { date, value }, released: Some(realtime_start) })
        };
        let rows = rows.into_values().map(row).collect::<Result<Vec<_>, _>>()?;
        let kind = if about.units == "Percent" { "yield" } else { "index" };
        batch.edits.extend((!rows.is_empty()).then(|| Edit::Series {
            ticker: id.to_owned(),
            name: Some(about.title),
            kind,
        }));
        let source = batch.add_source("FRED", "item");
        let arrived = counted(add_rows(&mut batch.series, id, source, rows), "value");
        Ok(match unrecorded {
            0 => arrived,
            _ => format!(
                "{arrived}; FRED has no first release of {unrecorded}, so those are as revised, and are taken to be out after {ASSUMED_LAG_DAYS} days"
            ),
        })
    }

    /// By the day that each is about.
    async fn first_releases(
        &mut self,
        id: &str,
        days: &RangeInclusive<Date>,
    ) -> Result<BTreeMap<Date, Observation>, FetchError> {
        // FRED refuses a vintage after its own today, which may be the day before that of UTC.
        let yesterday = TimeZone::UTC.to_datetime(Timestamp::now()).date().saturating_sub(1.day());
        let mut releases = BTreeMap::new();
        for from in days
            .start()
            .series(YEARS_AT_ONCE.years())
            .take_while(|day| day <= days.end().min(&yesterday))
        {
            let to = from.saturating_add(YEARS_AT_ONCE.years()).min(*days.end());
            let last = Some(to.saturating_add(1.year())).filter(|last| *last < yesterday);
            let (start, end) =
                (from.to_string(), last.map_or(FOR_EVER.to_owned(), |last| last.to_string()));
            let vintages = [FIRST_RELEASES, ("realtime_start", &start), ("realtime_end", &end)];
            match self.observations(id, from, to, &vintages).await {
                Ok(rows) => releases.extend(
                    rows.into_iter()
                        .filter(|row| days.contains(&row.date))
                        .map(|row| (row.date, row)),
                ),
                // It has no vintages of that time.
                Err(FetchError::Refused { status: StatusCode::BAD_REQUEST, .. }) => {}
                Err(other) => return Err(other),
            }
        }
        Ok(releases)
    }

    async fn add_releases(
        &mut self,
        batch: &mut Batch,
        id: &str,
        days: &RangeInclusive<Date>,
        today: About,
    ) -> Result<String, FetchError> {
        let (from, query) = (
            days.start().saturating_sub(LONGEST_LAG),
            [&[FIRST_RELEASES], &ALL_VINTAGES[..]].concat(),
        );
        let rows = self.observations(id, from, *days.end(), &query).await?;
        // The base year of an index changes, and today's would be wrong and would date the row.
        let Found { seriess } = self.get(&["fred", "series"], id, &ALL_VINTAGES).await?;
        // A series' first vintage holds all its past at once. Only the newest value is news.
        let releases: BTreeMap<_, _> =
            rows.into_iter().map(|row| (row.realtime_start, row)).collect();
        let event = |(day, row): (Date, Observation)| {
            let by_then = seriess.iter().filter(|about| about.realtime_start <= Some(day));
            let About { title, units, .. } =
                by_then.max_by_key(|about| about.realtime_start).unwrap_or(&today);
            TextRow {
                moment: Moment::Day(day),
                text: format!("{title}: {} ({units}) for the period from {}", row.value, row.date),
                source: NewsItem::DERIVED.to_owned(),
                label: UNKNOWN.to_owned(),
                score: 0,
            }
        };
        let events =
            releases.into_iter().filter(|(day, _)| days.contains(day)).map(event).collect();
        let source = batch.add_source("FRED", "item");
        Ok(counted(add_rows(&mut batch.macro_events, UNKNOWN, source, events), "macro row"))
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
