//! When an exchange's trading day ends.

use jiff::civil::{Date, Time, Weekday, date, time};
use jiff::tz::TimeZone;

const NEW_YORK: [&str; 3] = ["America/New_York", "US/Eastern", "EST5EDT"];
/// New York's half days that follow no rule.
const ODD_HALF_DAYS: [Date; 5] = [
    date(1996, 7, 5),
    date(1997, 12, 26),
    date(1999, 12, 31),
    date(2002, 7, 5),
    date(2003, 12, 26),
];

/// Where and when a trading day ends.
#[derive(Clone, Debug)]
pub struct Exchange {
    pub time_zone: TimeZone,
    /// On a full day.
    pub close: Time,
}

impl Exchange {
    /// An exchange in New York's time zone keeps the half days of its stock exchange.
    pub fn close_on(&self, day: Date) -> Time {
        let is_new_york =
            || self.time_zone.iana_name().is_some_and(|name| NEW_YORK.contains(&name));
        if is_half_day_in_new_york(day) && is_new_york() {
            self.close.min(time(if day.year() < 1993 { 14 } else { 13 }, 0, 0, 0))
        } else {
            self.close
        }
    }
}

fn is_half_day_in_new_york(day: Date) -> bool {
    use Weekday::{Friday, Monday, Thursday, Tuesday, Wednesday};
    match (day.month(), day.day(), day.weekday()) {
        (7, 3, Monday | Tuesday | Thursday) => day.year() >= 1995,
        (7, 3, Wednesday) => day.year() >= 2013,
        // The day after Thanksgiving.
        (11, 23..=29, Friday) => day.year() >= 1992,
        (12, 24, Monday | Tuesday | Wednesday | Thursday) => true,
        _ => ODD_HALF_DAYS.contains(&day),
    }
}

#[cfg(test)]
mod tests {
    use jiff::ToSpan;

    use super::*;

    fn early_closes(zone: &str, year: i16) -> String {
        let exchange =
            Exchange { time_zone: TimeZone::get(zone).unwrap(), close: time(16, 0, 0, 0) };
        let days = date(year, 1, 1).series(1.day()).take_while(|day| day.year() == year);
        let early = days.filter(|day| exchange.close_on(*day) < exchange.close);
        let each = early
            .map(|day| format!("{}/{} {}", day.month(), day.day(), exchange.close_on(day).hour()));
        each.collect::<Vec<_>>().join(", ")
    }

    #[test]
    fn new_york_has_its_half_days_and_no_other_zone_does() {
        let years = [
            (1992, "11/27 14, 12/24 14"),
            (2002, "7/5 13, 11/29 13, 12/24 13"),
            (2003, "7/3 13, 11/28 13, 12/24 13, 12/26 13"),
            (2018, "7/3 13, 11/23 13, 12/24 13"),
            (2021, "11/26 13"),
            (2024, "7/3 13, 11/29 13, 12/24 13"),
        ];
        for (year, expected) in years {
            assert_eq!(early_closes("America/New_York", year), expected);
        }
        assert_eq!(early_closes("us/eastern", 2021), "11/26 13");
        assert_eq!(early_closes("America/Toronto", 2021), "");
    }
}
