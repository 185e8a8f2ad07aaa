use std::fmt;

use jiff::Timestamp;
use stocker_market::{Date, Dated, Exchange, Time};

use crate::columns::{CellError, date};
use crate::manifest::Manifest;

/// When something was published.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Moment {
    /// The hour is not known.
    Day(Date),
    Instant(Timestamp),
}

impl Moment {
    /// Orders moments as their stored text does.
    pub fn sort_key(self) -> (Date, Option<Timestamp>) {
        match self {
            Self::Day(date) => (date, None),
            Self::Instant(at) => (jiff::tz::Offset::UTC.to_datetime(at).date(), Some(at)),
        }
    }

    pub fn dated<T>(self, exchange: &Exchange, item: T) -> Dated<T> {
        match self {
            Self::Day(date) => Dated::on(date, item),
            Self::Instant(instant) => Dated::at(instant, exchange, item),
        }
    }

    /// The same, at a dataset's exchange and with the early closes that its manifest lists.
    pub fn dated_in<T>(self, manifest: &Manifest, item: T) -> Dated<T> {
        let day = self.dated(&manifest.exchange(), ()).date;
        self.dated(&manifest.exchange_on(day), item)
    }

    pub(crate) fn time_at(self, exchange: &Exchange) -> Option<Time> {
        let Self::Instant(instant) = self else { return None };
        Some(exchange.time_zone.to_datetime(instant).time())
    }

    pub(crate) fn parse(text: &str) -> Result<Self, CellError> {
        date(text)
            .map(Self::Day)
            .or_else(|_| text.parse().map(Self::Instant))
            .map_err(|_| CellError::NotAMoment(text.to_owned()))
    }
}

impl fmt::Display for Moment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Day(date) => date.fmt(f),
            Self::Instant(instant) => instant.fmt(f),
        }
    }
}
