//! Decides how a column writes its dates, from all of its cells.

mod bars;
mod error;
mod exchanges;
mod order;
mod written;

use std::ops::Range;

use jiff::civil::{Date, DateTime, Time};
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

pub(crate) fn days_between(first: Date, last: Date) -> i64 {
    first.duration_until(last).as_hours() / 24
}

/// `None` if the counts are a spreadsheet's days.
fn epoch_unit(largest_count: f64) -> Option<(f64, &'static str)> {
    let fits = |(per_second, _): &(f64, &str)| largest_count / per_second < MOST_SECONDS;
    (largest_count >= 1e8).then(|| EPOCH_UNITS.into_iter().find(fits).unwrap_or(EPOCH_UNITS[3]))
}
