//! Datasets on disk and the bundled one. `docs/data.md` describes the format.
//!
//! This is the only crate that sees polars. Tables are read once into plain columns.

mod codec;
mod columns;
mod error;
mod files;
mod folder;
mod load;
mod manifest;
mod moment;
pub mod parquet;
mod rows;
mod text_rows;
mod write;

use stocker_market::Dataset;

pub use columns::ByTicker;
pub use error::DataError;
pub use files::Files;
pub use manifest::{FORMAT_VERSION, Manifest, StockSplit};
pub use moment::Moment;
pub use rows::{FigureError, FiledFigure, SeriesRow};
pub use text_rows::{Article, TextRow, TextTable};
pub use write::{Cells, TableWriter};

/// The dataset that is compiled into the binary.
pub fn bundle() -> Result<Dataset, DataError> {
    Files::bundle().dataset()
}
