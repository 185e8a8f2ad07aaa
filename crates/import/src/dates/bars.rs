//! The day of a bar, which a time in UTC does not always tell.

use std::borrow::Cow;
use std::collections::HashMap;
use std::ops::Range;

use jiff::civil::{Date, DateTime, Time, Weekday, time};
use jiff::tz::TimeZone;

use super::{Context, DateColumn, DateError, DateOrder, Stamp};
use crate::error::quoted;

/// At these times it is the next day somewhere. A day's last minute stands for that day.
const LATE_IN_UTC: Range<Time> = time(10, 0, 0, 0)..time(23, 59, 0, 0);
/// The times at the exchange that vendors give a bar.
const BELLS: [Time; 4] = [Time::MIN, time(9, 30, 0, 0), time(13, 0, 0, 0), time(16, 0, 0, 0)];

impl DateColumn {
    /// An instant in UTC does not say which day it was at the exchange, so the week's shape decides.
    /// It is taken from `cells`, which are those of `all` whose market is not known.
    pub fn of_bars<'a>(
        all: impl Iterator<Item = (u32, &'a str)>,
        cells: impl Iterator<Item = (u32, &'a str)> + Clone,
        context: &Context<'_>,
    ) -> Result<Self, DateError> {
        let mut column = Self::new(all, context)?;
        let stamps = || cells.clone().filter_map(|(_, cell)| column.stamp(cell));
        if stamps().all(|stamp| stamp.clock.time() == Time::MIN) {
            column.zone = TimeZone::UTC;
            return Ok(column);
        }
        if context.stated_zone.is_none() {
            column.check_not_eastern(cells.clone(), context)?;
        }
        let is_weekend = |date: Date| matches!(date.weekday(), Weekday::Saturday | Weekday::Sunday);
        let (mut differing, mut more_weekends_in_utc) = (None, 0_i64);
        for (row, cell) in cells {
            let in_utc = column.stamp(cell).map(|stamp| stamp.clock.date());
            if let Some((in_utc, local)) = in_utc.zip(column.day(cell)).filter(|(a, b)| a != b) {
                differing.get_or_insert((row, cell, in_utc, local));
                more_weekends_in_utc +=
                    i64::from(is_weekend(in_utc)) - i64::from(is_weekend(local));
            }
        }
        let Some((row, cell, in_utc, local)) = differing else { return Ok(column) };
        if context.stated_zone.is_none() && more_weekends_in_utc == 0 {
            let (row, zone) = (format!("{} {row}", context.unit), column.zone_name().to_owned());
            return Err(DateError::UnsettledDay { row, cell: quoted(cell), in_utc, local, zone });
        }
        if context.stated_zone.is_none() && more_weekends_in_utc < 0 {
            column.zone = TimeZone::UTC;
        }
        column.in_words += &format!("; days are reckoned in {} (--time-zone)", column.zone_name());
        Ok(column)
    }

    /// East of Greenwich, a day's first moments are still the day before in UTC. Such a column has
    /// Sundays, and no late hour on a Friday.
    fn check_not_eastern<'a>(
        &self,
        cells: impl Iterator<Item = (u32, &'a str)> + Clone,
        context: &Context<'_>,
    ) -> Result<(), DateError> {
        let in_utc = cells.filter_map(|(row, cell)| {
            self.stamp(cell)
                .filter(|stamp| stamp.zone == Some(TimeZone::UTC))
                .map(|stamp| (row, cell, stamp.clock))
        });
        let mut late = in_utc.clone().filter(|(.., clock)| LATE_IN_UTC.contains(&clock.time()));
        let has = |weekday| in_utc.clone().any(|(.., clock)| clock.weekday() == weekday);
        let has_late = |weekday| late.clone().any(|(.., clock)| clock.weekday() == weekday);
        if has_late(Weekday::Friday) {
            return Ok(());
        }
        if has(Weekday::Sunday) && !has(Weekday::Friday) || has_late(Weekday::Sunday) {
            return Err(DateError::WeekFromSunday);
        }

        let is_a_bell = |clock: DateTime| {
            let local = TimeZone::UTC
                .to_timestamp(clock)
                .map(|instant| self.zone.to_datetime(instant).time());
            local.is_ok_and(|time| BELLS.contains(&time))
        };
        match late.find(|(.., clock)| could_begin_a_day(clock.time()) && !is_a_bell(*clock)) {
            Some((row, cell, _)) => Err(DateError::LateInTheDay {
                row: format!("{} {row}", context.unit),
                cell: quoted(cell),
            }),
            None => Ok(()),
        }
    }

    /// Fails if most rows are on the day of their stock's row before, at another time.
    /// `cells` gives each row's number, its stock and its cell.
    pub fn check_daily(
        cells: &[(u32, &str, Cow<'_, str>)],
        context: &Context<'_>,
    ) -> Result<(), DateError> {
        // These few cells may not settle the order, and any order tells whether two days are the same.
        let context = Context {
            order: context.order.or(Some(DateOrder::Dmy)),
            stated_zone: None,
            ..*context
        };
        let column = Self::new(cells.iter().map(|(row, _, cell)| (*row, cell)), &context)?;
        let swapped = Self {
            order: DateOrder::Mdy,
            zone: column.zone.clone(),
            in_words: String::new(),
            ..column
        };
        let (mut last, mut pairs, mut within_a_day) = (HashMap::new(), 0, Vec::new());
        for (row, stock, cell) in cells {
            let Some(Stamp { clock, .. }) = column.stamp(cell).or_else(|| swapped.stamp(cell))
            else {
                continue;
            };
            let Some(before) = last.insert(stock, clock).filter(|before| *before != clock) else {
                continue;
            };
            pairs += 1;
            within_a_day.extend((before.date() == clock.date()).then_some((row, cell)));
        }
        match within_a_day.first().filter(|_| 2 * within_a_day.len() >= pairs) {
            Some((row, cell)) => Err(DateError::Intraday {
                row: format!("{} {row}", context.unit),
                cell: quoted(cell),
            }),
            None => Ok(()),
        }
    }

    /// The trading day of a bar.
    pub fn day(&self, cell: &str) -> Option<Date> {
        let Stamp { clock, zone } = self.stamp(cell)?;
        Some(match zone.filter(|zone| *zone == TimeZone::UTC) {
            Some(utc) => self.zone.to_datetime(utc.to_timestamp(clock).ok()?).date(),
            None => clock.date(),
        })
    }

    /// The same, for a market in the zone of this name.
    pub fn day_in_the_east(&self, cell: &str, zone: &str) -> Option<Date> {
        let Stamp { clock, zone: written } = self.stamp(cell)?;
        if written != Some(TimeZone::UTC) || !LATE_IN_UTC.contains(&clock.time()) {
            return Some(clock.date());
        }
        Some(TimeZone::UTC.to_timestamp(clock).ok()?.in_tz(zone).ok()?.date())
    }
}

/// A midnight or an open in the east is on the hour in UTC, or in India on the half. Noon stands for any day.
fn could_begin_a_day(in_utc: Time) -> bool {
    in_utc == time(18, 30, 0, 0) || in_utc == time(in_utc.hour(), 0, 0, 0) && in_utc.hour() != 12
}
