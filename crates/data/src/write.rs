//! Writes plain columns as parquet, a row group at a time.

use std::io::{self, Write};

use polars::io::parquet::write::BatchedWriter;
use polars::prelude::{Column, DataFrame, ParquetCompression, ParquetWriter, StatisticsOptions};

/// One column's values, none of which is null.
#[derive(Clone, Debug)]
pub enum Cells<'a> {
    Text(Vec<&'a str>),
    Whole(Vec<u64>),
    /// For numbers that a reader will subtract, which pandas lets wrap around if they are unsigned.
    Signed(Vec<i64>),
    Real(Vec<f64>),
    Flag(Vec<bool>),
}

pub struct TableWriter<W: Write>(BatchedWriter<W>);

impl<W: Write> TableWriter<W> {
    /// Takes the columns' names and types from `columns`, and writes none of their cells.
    pub fn new(file: W, columns: &[(&str, Cells<'_>)]) -> io::Result<Self> {
        let writer = ParquetWriter::new(file)
            .with_compression(ParquetCompression::Snappy)
            .with_statistics(StatisticsOptions::empty());
        writer.batched(frame(columns)?.schema()).map(Self).map_err(io::Error::other)
    }

    pub fn append(&mut self, columns: &[(&str, Cells<'_>)]) -> io::Result<()> {
        let mut frame = frame(columns)?;
        // Each chunk of a column would be a row group.
        self.0.write_batch(frame.rechunk_mut()).map_err(io::Error::other)
    }

    pub fn finish(self) -> io::Result<()> {
        // Polars' own `finish` adds an Arrow schema that makes each text a `string_view`, which
        // pyarrow can neither filter nor sort.
        let mut file =
            self.0.get_writer().lock().map_err(|error| io::Error::other(error.to_string()))?;
        file.end(Some(Vec::new())).map(drop).map_err(io::Error::other)
    }
}

fn frame(columns: &[(&str, Cells<'_>)]) -> io::Result<DataFrame> {
    let column = |&(name, ref cells): &(&str, Cells<'_>)| match cells {
        Cells::Text(cells) => Column::new(name.into(), cells),
        Cells::Whole(cells) => Column::new(name.into(), cells),
        Cells::Signed(cells) => Column::new(name.into(), cells),
        Cells::Real(cells) => Column::new(name.into(), cells),
        Cells::Flag(cells) => Column::new(name.into(), cells),
    };
    DataFrame::new_infer_height(columns.iter().map(column).collect()).map_err(io::Error::other)
}
