//! Reads any parquet file into plain values, a few columns at a time.

mod column;
mod pages;
mod panics;

use std::io::Cursor;
use std::sync::Arc;

use bytes::Bytes;
use polars::prelude::{
    ArrowSchema, FileMetadata, ParallelStrategy, ParquetReader, PolarsError, SerReader,
};

pub use self::column::{Column, Value, Values};
pub use self::panics::silence_caught_panics;

#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ParquetError {
    #[error("there is no column {0}")]
    NoColumn(String),
    #[error("cannot be read as parquet: {}", .0.to_string().trim_start_matches("parquet: "))]
    Unreadable(#[from] PolarsError),
    #[error("cannot be read as parquet: it is damaged")]
    Damaged,
    #[error("cannot be read as parquet: it is damaged: a page claims too many values")]
    PageTooLong,
}

pub struct Parquet {
    bytes: Bytes,
    metadata: Arc<FileMetadata>,
    schema: Arc<ArrowSchema>,
}

impl Parquet {
    /// Reads only the footer, so that a caller can refuse a file by its size.
    pub fn open(bytes: impl AsRef<[u8]> + Send + 'static) -> Result<Self, ParquetError> {
        let bytes = Bytes::from_owner(bytes);
        guarded(|| {
            let mut reader = ParquetReader::new(Cursor::new(bytes.clone()));
            let (schema, metadata) = (reader.schema()?, Arc::clone(reader.get_metadata()?));
            Ok(Self { bytes, metadata, schema })
        })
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
        self.schema.iter_names().map(|name| name.as_str())
    }

    /// The columns of these names, in that order.
    pub fn read(&self, names: &[&str]) -> Result<Vec<Column>, ParquetError> {
        let find = |name: &&str| {
            self.schema.get(name).ok_or_else(|| ParquetError::NoColumn((*name).to_owned()))
        };
        let fields = names.iter().map(find).collect::<Result<Vec<_>, _>>()?;
        guarded(|| self.check(names))?;
        let wanted = fields.iter().filter(|field| Column::can_hold(&field.dtype));
        // On this thread, so that a panic is caught here and is known for what it is.
        let mut reader = ParquetReader::new(Cursor::new(self.bytes.clone()))
            .read_parallel(ParallelStrategy::None)
            .with_columns(Some(wanted.map(|field| field.name.to_string()).collect()));
        reader.set_metadata(Arc::clone(&self.metadata));
        guarded(|| {
            let frame = reader.finish()?;
            let column = |field| Column::new(field, &frame, self.rows());
            let columns = fields.into_iter().map(column).collect::<Result<Vec<_>, _>>()?;
            let is_whole = frame.columns().iter().all(|column| column.len() == self.rows());
            is_whole.then_some(columns).ok_or(ParquetError::Damaged)
        })
    }

    /// Polars trusts a file without a word: it drops the rows beyond the footer's total, and gives
    /// nulls for a column that a row group lacks.
    fn check(&self, names: &[&str]) -> Result<(), ParquetError> {
        if self.metadata.num_rows != self.rows() {
            return Err(ParquetError::Damaged);
        }
        for group in &self.metadata.row_groups {
            for name in names {
                for chunk in group.columns_under_root_iter(name).ok_or(ParquetError::Damaged)? {
                    if !pages::counts_fit(&self.bytes, chunk, group.num_rows())? {
                        return Err(ParquetError::PageTooLong);
                    }
                }
            }
        }
        Ok(())
    }

    /// [`open`](Self::open), with the error as the text that released programs expect.
    pub fn new(bytes: impl AsRef<[u8]> + Send + 'static) -> Result<Self, String> {
        Self::open(bytes).map_err(|error| error.to_string())
    }

    /// [`read`](Self::read) for one column, with the error as the text that released programs expect.
    pub fn column(&self, name: &str) -> Result<Column, String> {
        self.read(&[name]).map(|mut columns| columns.remove(0)).map_err(|error| error.to_string())
    }
}

fn guarded<T>(read: impl FnOnce() -> Result<T, ParquetError>) -> Result<T, ParquetError> {
    panics::catch(read).unwrap_or(Err(ParquetError::Damaged))
}
