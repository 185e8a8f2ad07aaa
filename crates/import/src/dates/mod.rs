//! Decides how a column writes its dates, from all of its cells.

mod error;
mod exchanges;
mod order;
mod written;

use std::borrow::Cow;
use std::collections::HashMap;
use std::ops::Range;

use jiff::civil::{Date, DateTime, Time, Weekday, time};
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};
use stocker_data::Moment;

pub(crate) use self::error::DateError;
pub(crate) use self::exchanges::zone_of_listing;
pub use self::order::DateOrder;
use self::order::Readings;
use self::written::{Day, Written};
pub(crate) use self::written::{is_clock, looks_like_date, looks_like_written_date, zone_named};
use crate::error::quoted;

const YEARS: std::ops::RangeInclusive<i16> = 1800..=2199;
/// Counts in this range are a spreadsheet's days, from 1927 to 2173.
const SERIAL_DAYS: Range<f64> = 1e4..1e5;
/// Larger counts are time since 1970, in the first unit that keeps them below this many seconds.
const MOST_SECONDS: f64 = 7e9;
const EPOCH_UNITS: [(f64, &str); 4] =
    [(1.0, "seconds"), (1e3, "milliseconds"), (1e6, "microseconds"), (1e9, "nanoseconds")];
/// At these times it is the next day somewhere. A day's last minute stands for that day.
const LATE_IN_UTC: Range<Time> = time(10, 0, 0, 0)..time(23, 59, 0, 0);
/// The times at the exchange that vendors give a bar.
const BELLS: [Time; 3] = [Time::MIN, time(9, 30, 0, 0), time(16, 0, 0, 0)];

/// What is known about a column besides its cells.
pub(crate) struct Context<'a> {
    pub unit: &'a str,
    pub order: Option<DateOrder>,
    /// The zone of times that name none, if the user or the file says.
    pub stated_zone: Option<TimeZone>,
    pub exchange_zone: &'a TimeZone,
}

#[derive(Debug)]
pub(crate) struct DateColumn {
    order: DateOrder,
    /// The largest count in the column, which settles the unit of all.
    largest_count: f64,
    /// For text, the zone of times that name none. For bars, where an instant's day is reckoned.
    zone: TimeZone,
    /// So many times are midnight that it must stand for an hour that is not known.
    midnight_is_a_date: bool,
    pub in_words: String,
}

/// A cell, read with its column's conventions.
struct Stamp {
    clock: DateTime,
    zone: Option<TimeZone>,
}

impl DateColumn {
    /// `cells` gives each row's number and cell.
    pub fn of_text<S: AsRef<str>>(
        cells: impl Iterator<Item = (u32, S)> + Clone,
        context: &Context<'_>,
    ) -> Result<Self, DateError> {
        let mut column = Self::new(cells.clone(), context)?;
        let (mut all, mut midnights, mut lacks_zone) = (0, 0, false);
        for stamp in cells.filter_map(|(_, cell)| column.stamp(cell.as_ref())) {
            let is_midnight = column.midnight_of(&stamp).is_some();
            (all, midnights) = (all + 1, midnights + usize::from(is_midnight));
            lacks_zone |= stamp.zone.is_none() && !is_midnight;
        }
        column.midnight_is_a_date = 4 * midnights >= all;
        if epoch_unit(column.largest_count).is_some() {
            column.in_words += " in UTC, whatever --time-zone says";
        }
        if lacks_zone {
            column.in_words +=
                &format!("; times are taken to be in {} (--time-zone)", column.zone_name());
        }
        if column.midnight_is_a_date {
            column.in_words +=
                "; a row with no time, or midnight, is shown from the next trading day";
        }
        Ok(column)
    }

    /// An instant in UTC does not say which day it was at the exchange, so the week's shape decides.
    pub fn of_bars<'a>(
        cells: impl Iterator<Item = (u32, &'a str)> + Clone,
        context: &Context<'_>,
    ) -> Result<Self, DateError> {
        let mut column = Self::new(cells.clone(), context)?;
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
        if has(Weekday::Sunday) && !has(Weekday::Friday)
            || has_late(Weekday::Sunday) && !has_late(Weekday::Friday)
        {
            return Err(DateError::WeekFromSunday);
        }
        let is_settled = has_late(Weekday::Friday);
        let is_a_bell = |clock: DateTime| {
            let local = TimeZone::UTC
                .to_timestamp(clock)
                .map(|instant| self.zone.to_datetime(instant).time());
            local.is_ok_and(|time| BELLS.contains(&time))
        };
        match late.find(|(.., clock)| !is_settled && !is_a_bell(*clock)) {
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

    fn new<S: AsRef<str>>(
        cells: impl Iterator<Item = (u32, S)>,
        context: &Context<'_>,
    ) -> Result<Self, DateError> {
        let (mut readings, mut largest_count, mut first) = (Readings::default(), 0.0_f64, None);
        for (row, cell) in cells {
            match Written::parse(cell.as_ref()) {
                Some(Written::Count(count)) => largest_count = largest_count.max(count.abs()),
                Some(Written::Calendar { day: day @ Day::Unordered(_), .. }) => {
                    readings.add(row, cell.as_ref(), day)
                }
                Some(Written::Calendar { .. }) => {
                    first.get_or_insert_with(|| quoted(cell.as_ref()));
                }
                None => {}
            }
        }
        let order = context.order.map_or_else(|| readings.order(context.unit), Ok)?;
        let mut kinds: Vec<_> =
            first.map(|cell| format!("written like {cell}")).into_iter().collect();
        kinds.extend(readings.first.is_some().then(|| order.in_words().to_owned()));
        kinds.extend((largest_count > 0.0).then(|| match epoch_unit(largest_count) {
            Some((_, unit)) => format!("{unit} since 1970"),
            None => "a spreadsheet's day numbers".to_owned(),
        }));
        let zone = context.stated_zone.as_ref().unwrap_or(context.exchange_zone).clone();
        Ok(Self {
            order,
            largest_count,
            zone,
            midnight_is_a_date: false,
            in_words: kinds.join(", and "),
        })
    }

    /// The trading day of a bar.
    pub fn day(&self, cell: &str) -> Option<Date> {
        let Stamp { clock, zone } = self.stamp(cell)?;
        Some(match zone.filter(|zone| *zone == TimeZone::UTC) {
            Some(utc) => self.zone.to_datetime(utc.to_timestamp(clock).ok()?).date(),
            None => clock.date(),
        })
    }

    /// When a text was published. Whatever is in doubt is read as the later.
    pub fn moment(&self, cell: &str) -> Option<Moment> {
        let stamp = self.stamp(cell)?;
        if let Some(day) =
            self.midnight_of(&stamp).filter(|_| self.midnight_is_a_date || stamp.zone.is_none())
        {
            return Some(Moment::Day(day));
        }
        let zone = stamp.zone.as_ref().unwrap_or(&self.zone);
        zone.to_ambiguous_timestamp(stamp.clock).later().ok().map(Moment::Instant)
    }

    /// The day that begins at `stamp`, as it is written or in the column's zone.
    fn midnight_of(&self, stamp: &Stamp) -> Option<Date> {
        let local = stamp.zone.as_ref().and_then(|zone| zone.to_timestamp(stamp.clock).ok());
        let clocks = [Some(stamp.clock), local.map(|instant| self.zone.to_datetime(instant))];
        clocks.into_iter().flatten().find(|clock| clock.time() == Time::MIN).map(DateTime::date)
    }

    fn stamp(&self, cell: &str) -> Option<Stamp> {
        let stamp = match Written::parse(cell)? {
            Written::Calendar { day, time, zone } => {
                let date = day.read(self.order)?;
                Stamp { clock: date.to_datetime(time.unwrap_or(Time::MIN)), zone }
            }
            Written::Count(count) => match epoch_unit(self.largest_count) {
                Some((per_second, _)) => {
                    // A count that is far too small for the unit is not of this column's kind.
                    let seconds =
                        Some(count / per_second).filter(|s| *s == 0.0 || s.abs() >= 86_400.0)?;
                    let since_1970 = SignedDuration::from_millis((seconds * 1e3).round() as i64);
                    let instant = Timestamp::UNIX_EPOCH.checked_add(since_1970).ok()?;
                    Stamp { clock: TimeZone::UTC.to_datetime(instant), zone: Some(TimeZone::UTC) }
                }
                None => {
                    let seconds =
                        SERIAL_DAYS.contains(&count).then(|| (count * 86_400.0).round() as i64)?;
                    let day_zero = DateTime::constant(1899, 12, 30, 0, 0, 0, 0);
                    Stamp {
                        clock: day_zero.checked_add(SignedDuration::from_secs(seconds)).ok()?,
                        zone: None,
                    }
                }
            },
        };
        YEARS.contains(&stamp.clock.year()).then_some(stamp)
    }

    fn zone_name(&self) -> &str {
        self.zone.iana_name().unwrap_or("the zone given")
    }
}

/// `None` if the counts are a spreadsheet's days.
fn epoch_unit(largest_count: f64) -> Option<(f64, &'static str)> {
    let fits = |(per_second, _): &(f64, &str)| largest_count / per_second < MOST_SECONDS;
    (largest_count >= 1e8).then(|| EPOCH_UNITS.into_iter().find(fits).unwrap_or(EPOCH_UNITS[3]))
}
