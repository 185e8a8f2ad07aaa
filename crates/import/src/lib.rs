//! Reads users' files and public sources into a dataset folder. `docs/data.md` is the manual.
//!
//! A file becomes a `Grid` of text, whatever its format. A `Layout` says which column is which,
//! each column's conventions are decided from all its cells, and only then is a row read.

mod batch;
mod check;
mod dates;
mod decisions;
mod error;
mod export;
pub mod fetch;
mod formats;
pub mod get;
mod grid;
mod layout;
mod manifest;
mod merge;
mod names;
mod numbers;
mod options;
mod paths;
mod prose;
mod reader;
mod record;
mod report;
mod save;
mod symbols;

pub use batch::Batch;
pub use check::{Checked, check, findings};
pub use dates::DateOrder;
pub use decisions::{DecisionsFile, read_decisions, read_portfolio_decisions};
pub use error::ImportError;
pub use export::export;
pub use numbers::DecimalMark;
pub use options::{Options, Table};
pub use report::{Understood, summarise};
pub use save::{Destination, Saved};
pub use symbols::parse_ticker;
