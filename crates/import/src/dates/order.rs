//! Whether the day, the month or the year comes first.

use jiff::SignedDuration;
use jiff::civil::Date;

use super::error::DateError;
use super::written::Day;
use crate::error::quoted;

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::VariantArray, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum DateOrder {
    Dmy,
    Mdy,
    Ymd,
}

stocker_schema::list_variants!(DateOrder);

impl DateOrder {
    pub(super) fn in_words(self) -> &'static str {
        match self {
            Self::Dmy => "day, month, year",
            Self::Mdy => "month, day, year",
            Self::Ymd => "year, month, day",
        }
    }
}

/// What each order makes of the cells that are three numbers. Arrays follow `DateOrder::ALL`.
#[derive(Default)]
pub(super) struct Readings {
    pub first: Option<(u32, String)>,
    /// The first cell that day-first and month-first read as different days.
    doubtful: Option<(u32, String)>,
    /// The first cell that only day-first can read, and the first that only month-first can.
    proofs: [Option<(u32, String)>; 2],
    count: i64,
    failures: [usize; 3],
    spans: [Option<(Date, Date)>; 3],
}

impl Readings {
    pub fn add(&mut self, row: u32, cell: &str, day: Day) {
        let dates = DateOrder::ALL.map(|order| day.read(order));
        let example = || (row, quoted(cell));
        self.count += 1;
        self.first.get_or_insert_with(example);
        match dates {
            [Some(a), Some(b), _] if a != b => _ = self.doubtful.get_or_insert_with(example),
            [Some(_), None, _] => _ = self.proofs[0].get_or_insert_with(example),
            [None, Some(_), _] => _ = self.proofs[1].get_or_insert_with(example),
            _ => {}
        }
        for (at, date) in dates.into_iter().enumerate() {
            self.failures[at] += usize::from(date.is_none());
            if let Some(date) = date {
                let (from, to) = self.spans[at].unwrap_or((date, date));
                self.spans[at] = Some((from.min(date), to.max(date)));
            }
        }
    }

    pub fn order(&self, unit: &str) -> Result<DateOrder, DateError> {
        let length = |at: usize| {
            self.spans[at].map_or(SignedDuration::MAX, |(from, to)| from.duration_until(to))
        };
        // 24/01/15 is a date either way round. The year is first if only that makes a run of days.
        if self.failures[2] == 0
            && length(2) <= SignedDuration::from_hours(24 * 5 * self.count)
            && [0, 1].iter().all(|at| self.failures[*at] > 0 || length(2) < length(*at))
        {
            return Ok(DateOrder::Ymd);
        }
        match (&self.proofs, &self.doubtful) {
            ([Some((day_row, day_first)), Some((month_row, month_first))], _) => {
                Err(DateError::MixedOrders {
                    day_first: day_first.clone(),
                    day_row: format!("{unit} {day_row}"),
                    month_first: month_first.clone(),
                    month_row: format!("{unit} {month_row}"),
                })
            }
            ([None, None], Some((row, cell))) => {
                Err(DateError::UnsettledOrder { row: format!("{unit} {row}"), cell: cell.clone() })
            }
            ([None, Some(_)], _) => Ok(DateOrder::Mdy),
            _ => Ok(DateOrder::Dmy),
        }
    }
}
