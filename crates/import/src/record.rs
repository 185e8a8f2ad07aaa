//! What makes two rows of a table the same, and which of them to keep.

use std::cmp::Ordering;

use stocker_data::{Article, FiledFigure, SeriesRow, TextRow};
use stocker_market::{Bar, Date, Dividend};

use crate::error::quoted;

/// A row, with the number of its file and its own number in that file.
#[derive(Clone, Debug)]
pub(crate) struct Sourced<T> {
    pub record: T,
    pub file: u32,
    pub row: u32,
}

pub(crate) trait Record: Clone + PartialEq {
    /// What a file's row is in conflict with, if it contradicts another there.
    const ONE_ONLY: &str = "a day that their file already has; Stocker takes one row a day for each ticker (--map ticker=COLUMN)";

    fn day(&self) -> Date;

    /// Rows that are equal by this are about the same thing, and a table holds only one.
    fn order(&self, other: &Self) -> Ordering {
        self.day().cmp(&other.day())
    }

    /// Which to keep of two new rows about the same thing; `None` if they contradict each other.
    fn preference(&self, other: &Self) -> Option<Ordering> {
        (self == other).then_some(Ordering::Equal)
    }

    /// Whether it says all that `other` does, and has a detail that `other` lacks.
    fn completes(&self, _other: &Self) -> bool {
        false
    }

    fn values(&self) -> String;
}

impl Record for Bar {
    fn day(&self) -> Date {
        self.date
    }

    fn values(&self) -> String {
        let Self { open, high, low, close, volume, .. } = self;
        format!("open {open}, high {high}, low {low}, close {close}, volume {volume}")
    }
}

impl Record for SeriesRow {
    const ONE_ONLY: &str = "a day that their file already has; keep only the first release of each, or say whose each is with --map ticker=COLUMN";

    fn day(&self) -> Date {
        self.point.date
    }

    fn completes(&self, other: &Self) -> bool {
        self.point == other.point && self.released.is_some() && other.released.is_none()
    }

    fn values(&self) -> String {
        let released = self.released.map(|day| format!(", released on {day}"));
        format!("{}{}", self.point.value, released.unwrap_or_default())
    }
}

impl Record for Dividend {
    fn day(&self) -> Date {
        self.date
    }

    fn values(&self) -> String {
        self.amount.to_string()
    }
}

impl Record for FiledFigure {
    const ONE_ONLY: &str = "a figure that their file already has; if some are a year's, say which with --map timeframe=COLUMN";

    fn day(&self) -> Date {
        self.moment.sort_key().0
    }

    /// A later filing of the same figure is a row of its own, and is shown from its own day.
    fn order(&self, other: &Self) -> Ordering {
        let when = |row: &Self| (row.moment.sort_key(), row.figure.period_end);
        when(self).cmp(&when(other)).then_with(|| self.figure.name.cmp(&other.figure.name))
    }

    fn values(&self) -> String {
        format!(
            "{} of {} to {}",
            quoted(&self.figure.name),
            self.figure.value,
            self.figure.period_end
        )
    }
}

impl Record for TextRow {
    fn day(&self) -> Date {
        self.moment.sort_key().0
    }

    fn order(&self, other: &Self) -> Ordering {
        let by_time = self.moment.sort_key().cmp(&other.moment.sort_key());
        by_time.then_with(|| (&self.text, &self.source).cmp(&(&other.text, &other.source)))
    }

    /// One post may be saved twice. The lower score is the earlier, and knows less of the future.
    fn preference(&self, other: &Self) -> Option<Ordering> {
        Some((self.score, &self.label).cmp(&(other.score, &other.label)))
    }

    fn values(&self) -> String {
        let detail = if self.label.is_empty() {
            format!("score {}", self.score)
        } else {
            quoted(&self.label)
        };
        format!("{} with {detail}", quoted(&self.text))
    }
}

impl Record for Article {
    fn day(&self) -> Date {
        self.row.day()
    }

    fn order(&self, other: &Self) -> Ordering {
        self.row.order(&other.row)
    }

    fn preference(&self, other: &Self) -> Option<Ordering> {
        let detail = |article: &Self| article.summary.is_empty();
        let by_summary = (detail(self), &self.summary).cmp(&(detail(other), &other.summary));
        Some(by_summary.then(self.row.preference(&other.row)?))
    }

    fn completes(&self, other: &Self) -> bool {
        self.row == other.row && !self.summary.is_empty() && other.summary.is_empty()
    }

    fn values(&self) -> String {
        self.row.values()
    }
}
