//! Reads any parquet file a column at a time, with polars' reader but without its DataFrames.

use std::borrow::Cow;
use std::cell::Cell;
use std::error::Error;
use std::io::Cursor;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

use jiff::civil::{Date, DateTime};
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};
use polars_arrow::array::{Array, ListArray, PrimitiveArray, Utf8ViewArray};
use polars_arrow::datatypes::{ArrowDataType, Field, TimeUnit};
use polars_arrow::types::NativeType;
use polars_buffer::Buffer;
use polars_parquet::parquet::page::CompressedPage;
use polars_parquet::read::{
    BasicDecompressor, ColumnChunkMetadata, FileMetadata, PageReader, column_iter_to_arrays,
    infer_schema, read_metadata,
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

pub struct Parquet {
    bytes: Buffer<u8>,
    metadata: FileMetadata,
    fields: Vec<Field>,
}

pub struct Column(Vec<Box<dyn Array>>);

impl Parquet {
    pub fn new(bytes: impl Into<Buffer<u8>>) -> Result<Self, String> {
        let bytes = bytes.into();
        let (metadata, schema) = guarded(|| {
            let metadata = read_metadata(&mut Cursor::new(bytes.as_slice()))?;
            let schema = infer_schema(&metadata)?;
            Ok((metadata, schema))
        })?;
        let decoded = |mut field: Field| {
            if let ArrowDataType::Dictionary(_, values, _) = field.dtype {
                field = Field::new(field.name, *values, field.is_nullable);
            }
            field
        };
        Ok(Self { bytes, metadata, fields: schema.into_iter_values().map(decoded).collect() })
    }

    pub fn rows(&self) -> usize {
        let groups = self.metadata.row_groups.iter();
        groups.fold(0, |rows, group| rows.saturating_add(group.num_rows()))
    }

    /// What the file says that its pages take when they are unpacked.
    pub fn unpacked_bytes(&self) -> usize {
        let groups = self.metadata.row_groups.iter();
        groups.fold(0, |bytes, group| bytes.saturating_add(group.total_byte_size()))
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.fields.iter().map(|field| field.name.as_str())
    }

    pub fn column(&self, name: &str) -> Result<Column, String> {
        let missing = || format!("there is no column {name}");
        let field = self.fields.iter().find(|field| field.name == name).ok_or_else(missing)?;
        let mut arrays = Vec::new();
        for group in &self.metadata.row_groups {
            let chunks = group.columns_under_root_iter(name).ok_or_else(missing)?;
            arrays.extend(guarded(|| {
                let (mut pages, mut kinds) = (Vec::new(), Vec::new());
                for chunk in chunks {
                    self.check_count(chunk, group.num_rows())?;
                    pages.push(BasicDecompressor::new(self.pages(chunk), Vec::new()));
                    kinds.push(&chunk.descriptor().descriptor.primitive_type);
                }
                Ok(column_iter_to_arrays(pages, kinds, field.clone(), None)?.0)
            })?);
        }
        if arrays.iter().map(|array| array.len()).sum::<usize>() != self.rows() {
            return Err(format!("it is damaged: column {name} has the wrong number of rows"));
        }
        Ok(Column(arrays))
    }

    fn pages(&self, chunk: &ColumnChunkMetadata) -> PageReader {
        let range = chunk.byte_range();
        let bytes = self.bytes.clone().sliced(range.start as usize..range.end as usize);
        PageReader::new(Cursor::new(bytes), chunk, Vec::new(), usize::MAX)
    }

    /// Polars makes room for whatever a page claims, and a failed allocation cannot be caught.
    fn check_count(&self, chunk: &ColumnChunkMetadata, rows: usize) -> Result<(), Box<dyn Error>> {
        let is_a_list = chunk.descriptor().descriptor.max_rep_level > 0;
        let mut left = if is_a_list { chunk.num_values().try_into()? } else { rows };
        for page in self.pages(chunk) {
            if let CompressedPage::Data(page) = page? {
                let rest = left.checked_sub(page.num_values());
                left = rest.ok_or("it is damaged: a page claims too many values")?;
            }
        }
        Ok(())
    }
}

impl Column {
    /// One for each row. Those of a type that is no number, text or date are all missing.
    pub fn values(&self) -> impl Iterator<Item = Value<'_>> {
        self.0.iter().flat_map(|array| {
            values(&**array).unwrap_or_else(|| Box::new((0..array.len()).map(|_| Value::Missing)))
        })
    }
}

fn values(array: &dyn Array) -> Option<Values<'_>> {
    fn whole(number: impl Into<i64>) -> Option<Value<'static>> {
        Some(Value::Whole(number.into()))
    }
    match array.dtype() {
        ArrowDataType::Float64 => numbers(array, |number| Some(Value::Real(number))),
        ArrowDataType::Float32 => numbers::<f32>(array, |number| Some(Value::Real(number.into()))),
        ArrowDataType::Int8 => numbers::<i8>(array, whole),
        ArrowDataType::Int16 => numbers::<i16>(array, whole),
        ArrowDataType::Int32 => numbers::<i32>(array, whole),
        ArrowDataType::Int64 => numbers::<i64>(array, whole),
        ArrowDataType::UInt8 => numbers::<u8>(array, whole),
        ArrowDataType::UInt16 => numbers::<u16>(array, whole),
        ArrowDataType::UInt32 => numbers::<u32>(array, whole),
        ArrowDataType::UInt64 => numbers::<u64>(array, |number| Some(Value::Real(number as f64))),
        ArrowDataType::Decimal(_, scale) => numbers::<i128>(array, move |number| {
            Some(Value::Real(number as f64 / 10_f64.powi(*scale as i32)))
        }),
        ArrowDataType::Date32 => numbers::<i32>(array, |days| {
            let since_1970 = SignedDuration::from_hours(24 * i64::from(days));
            Date::constant(1970, 1, 1).checked_add(since_1970).ok().map(Value::Day)
        }),
        ArrowDataType::Date64 => times(array, TimeUnit::Millisecond, None),
        ArrowDataType::Timestamp(unit, zone) => times(array, *unit, zone.as_deref()),
        ArrowDataType::Utf8View => {
            let texts = array.as_any().downcast_ref::<Utf8ViewArray>()?.iter();
            Some(Box::new(texts.map(|text| text.map_or(Value::Missing, |t| Value::Text(t.into())))))
        }
        ArrowDataType::LargeList(_) => {
            let joined = |list: Option<Box<dyn Array>>| {
                let items = list.as_deref()?.as_any().downcast_ref::<Utf8ViewArray>()?;
                Some(Value::Text(items.iter().flatten().collect::<Vec<_>>().join(",").into()))
            };
            let lists = array.as_any().downcast_ref::<ListArray<i64>>()?.iter();
            Some(Box::new(lists.map(move |list| joined(list).unwrap_or(Value::Missing))))
        }
        _ => None,
    }
}

fn numbers<'a, T: NativeType>(
    array: &'a dyn Array,
    value: impl Fn(T) -> Option<Value<'static>> + 'a,
) -> Option<Values<'a>> {
    let numbers = array.as_any().downcast_ref::<PrimitiveArray<T>>()?.iter();
    Some(Box::new(
        numbers.map(move |number| number.copied().and_then(&value).unwrap_or(Value::Missing)),
    ))
}

fn times<'a>(array: &'a dyn Array, unit: TimeUnit, zone: Option<&str>) -> Option<Values<'a>> {
    let instant = match unit {
        TimeUnit::Second => Timestamp::from_second,
        TimeUnit::Millisecond => Timestamp::from_millisecond,
        TimeUnit::Microsecond => Timestamp::from_microsecond,
        TimeUnit::Nanosecond => |count| Timestamp::from_nanosecond(i128::from(count)),
    };
    let parser = jiff::fmt::temporal::DateTimeParser::new();
    let zone = zone.map(|name| parser.parse_time_zone(name).unwrap_or(TimeZone::UTC));
    numbers(array, move |count| {
        let instant = instant(count).ok()?;
        let offset = zone.as_ref().map(|zone| zone.to_offset(instant));
        let clock = offset.unwrap_or(jiff::tz::Offset::UTC).to_datetime(instant);
        Some(Value::Time(clock, offset.map(|offset| offset.seconds())))
    })
}

/// Polars panics on some damaged files. That is the file's fault, so it is told as a plain error.
fn guarded<T>(read: impl FnOnce() -> Result<T, Box<dyn Error>>) -> Result<T, String> {
    thread_local!(static IS_READING: Cell<bool> = const { Cell::new(false) });
    static QUIETEN: Once = Once::new();
    QUIETEN.call_once(|| {
        let report = panic::take_hook();
        panic::set_hook(Box::new(move |panic| {
            if !IS_READING.get() {
                report(panic);
            }
        }));
    });
    IS_READING.set(true);
    let outcome = panic::catch_unwind(AssertUnwindSafe(read));
    IS_READING.set(false);
    let outcome = outcome.unwrap_or_else(|_| Err("it is damaged".into()));
    outcome.map_err(|cause| format!("cannot be read as parquet: {cause}"))
}
