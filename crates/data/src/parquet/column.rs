//! A column's cells as plain values, whatever type the file gave them.

use std::borrow::Cow;

use jiff::civil::{Date, DateTime};
use jiff::tz::{Offset, TimeZone};
use jiff::{SignedDuration, Timestamp};
use polars::prelude::{
    ArrowDataType, ArrowField, ChunkedArray, DataFrame, DataType, Float64Chunked, Int32Chunked,
    Int64Chunked, Int128Chunked, ListChunked, PolarsNumericType, PolarsResult, Series,
    StringChunked, TimeUnit,
};

#[derive(Clone, Debug, PartialEq)]
pub enum Value<'a> {
    Missing,
    /// The items of a list are joined by commas.
    Text(Cow<'a, str>),
    Whole(i64),
    Real(f64),
    Day(Date),
    /// A time on a wall clock, with its offset from UTC in seconds if the column has a zone.
    Time(DateTime, Option<i32>),
}

pub type Values<'a> = Box<dyn Iterator<Item = Value<'a>> + 'a>;

pub struct Column(Typed);

enum Typed {
    Text(StringChunked),
    Lists(ListChunked),
    Whole(Int64Chunked),
    Real(Float64Chunked),
    /// With the number of decimals.
    Decimal(Int128Chunked, usize),
    /// Since 1970.
    Days(Int32Chunked),
    Times(Int64Chunked, TimeUnit, Option<TimeZone>),
    /// So many rows of a type that is no number, text or date.
    Other(usize),
}

impl Column {
    /// Polars is not asked for any other type, since it is built without most of them.
    pub(super) fn can_hold(dtype: &ArrowDataType) -> bool {
        use ArrowDataType as T;
        match dtype {
            T::Int8
            | T::Int16
            | T::Int32
            | T::Int64
            | T::UInt8
            | T::UInt16
            | T::UInt32
            | T::UInt64 => true,
            T::Float32 | T::Float64 | T::Decimal(..) => true,
            T::Utf8View | T::Date32 | T::Date64 | T::Timestamp(..) => true,
            T::Dictionary(_, values, _) => Self::can_hold(values),
            T::LargeList(item) => item.dtype == T::Utf8View,
            _ => false,
        }
    }

    /// `frame` has every column that [`can_hold`](Self::can_hold) allows.
    pub(super) fn new(field: &ArrowField, frame: &DataFrame, rows: usize) -> PolarsResult<Self> {
        if !Self::can_hold(&field.dtype) {
            return Ok(Self(Typed::Other(rows)));
        }
        let series = frame.column(&field.name)?.as_materialized_series();
        let stored = series.to_physical_repr();
        Ok(Self(match series.dtype() {
            DataType::List(_) => Typed::Lists(series.list()?.clone()),
            DataType::Decimal(_, scale) => Typed::Decimal(stored.i128()?.clone(), *scale),
            DataType::Date => Typed::Days(stored.i32()?.clone()),
            DataType::Datetime(unit, zone) => {
                let parser = jiff::fmt::temporal::DateTimeParser::new();
                let zone = zone
                    .as_ref()
                    .map(|name| parser.parse_time_zone(name.as_str()).unwrap_or(TimeZone::UTC));
                Typed::Times(stored.i64()?.clone(), *unit, zone)
            }
            DataType::Float32 | DataType::Float64 | DataType::UInt64 => {
                Typed::Real(series.cast(&DataType::Float64)?.f64()?.clone())
            }
            dtype if dtype.is_integer() => {
                Typed::Whole(series.cast(&DataType::Int64)?.i64()?.clone())
            }
            _ => Typed::Text(series.cast(&DataType::String)?.str()?.clone()),
        }))
    }

    /// One for each row. Those of a type that is no number, text or date are all missing.
    pub fn values(&self) -> impl Iterator<Item = Value<'_>> {
        let values: Values<'_> = match &self.0 {
            Typed::Text(texts) => Box::new(
                texts
                    .iter()
                    .map(|text| text.map_or(Value::Missing, |text| Value::Text(text.into()))),
            ),
            Typed::Lists(lists) => Box::new((0..lists.len()).map(|row| {
                lists.get_as_series(row).and_then(|items| joined(&items)).unwrap_or(Value::Missing)
            })),
            Typed::Whole(cells) => numbers(cells, |number| Some(Value::Whole(number))),
            Typed::Real(cells) => numbers(cells, |number| Some(Value::Real(number))),
            Typed::Decimal(cells, scale) => numbers(cells, |digits| {
                Some(Value::Real(digits as f64 / 10_f64.powi(*scale as i32)))
            }),
            Typed::Days(cells) => numbers(cells, day),
            Typed::Times(cells, unit, zone) => {
                numbers(cells, |count| time(count, *unit, zone.as_ref()))
            }
            Typed::Other(rows) => Box::new(std::iter::repeat_n(Value::Missing, *rows)),
        };
        values
    }
}

fn numbers<'a, T: PolarsNumericType>(
    cells: &'a ChunkedArray<T>,
    value: impl Fn(T::Native) -> Option<Value<'static>> + 'a,
) -> Values<'a> {
    Box::new(cells.iter().map(move |cell| cell.and_then(&value).unwrap_or(Value::Missing)))
}

fn joined(items: &Series) -> Option<Value<'static>> {
    Some(Value::Text(items.str().ok()?.iter().flatten().collect::<Vec<_>>().join(",").into()))
}

fn day(days: i32) -> Option<Value<'static>> {
    let since_1970 = SignedDuration::from_hours(24 * i64::from(days));
    Date::constant(1970, 1, 1).checked_add(since_1970).ok().map(Value::Day)
}

fn time(count: i64, unit: TimeUnit, zone: Option<&TimeZone>) -> Option<Value<'static>> {
    let instant = match unit {
        TimeUnit::Milliseconds => Timestamp::from_millisecond(count),
        TimeUnit::Microseconds => Timestamp::from_microsecond(count),
        TimeUnit::Nanoseconds => Timestamp::from_nanosecond(count.into()),
    };
    let instant = instant.ok()?;
    let offset = zone.map(|zone| zone.to_offset(instant));
    let clock = offset.unwrap_or(Offset::UTC).to_datetime(instant);
    Some(Value::Time(clock, offset.map(Offset::seconds)))
}
