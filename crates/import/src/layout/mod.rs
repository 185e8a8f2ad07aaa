//! Says which column of a grid holds which field. Each step has a file, and uses only those before it:
//!
//! 1. `header` finds the columns' names, and where the rows begin.
//! 2. `shapes` knows some vendors' files at sight. **Add a row there if the rest picks a wrong column.**
//! 3. `owners` splits a name such as `ACME.Close` into a ticker and a field.
//! 4. `columns` is the general rule: `--map`, then the shape, then usual names, then the cells.
//! 5. `groups` gathers the columns of each stock.

mod columns;
mod error;
mod groups;
mod header;
mod nested;
mod owners;
mod shapes;
mod ticker_column;

use self::columns::Columns;
pub(crate) use self::error::LayoutError;
pub(crate) use self::groups::ColumnGroup;
use self::header::Header;
pub(crate) use self::shapes::Shape;
use crate::error::quoted;
use crate::grid::Grid;
use crate::names::Vocabulary;

#[derive(Debug)]
pub(crate) struct Layout {
    pub names: Vec<String>,
    /// The number of the header's row in the file, if it has one.
    pub header: Option<u32>,
    /// The index of the first row of data.
    pub first_row: usize,
    pub shape: Option<&'static Shape>,
    /// At least one.
    pub groups: Vec<ColumnGroup>,
    /// Doubts that the user should hear of.
    pub notes: Vec<String>,
}

/// How many fields the best header in `grid` names.
pub(crate) fn header_strength(grid: &Grid, words: &Vocabulary) -> usize {
    Header::best(grid, words).map_or(0, |(strength, _)| strength)
}

impl Layout {
    pub fn find(grid: &Grid, words: &Vocabulary) -> Result<Self, LayoutError> {
        let header = Header::find(grid, words)?;
        let shape = Shape::of(&header, words);
        let headings = owners::headings(&header, words);
        let columns = Columns::find(&header, &headings, shape, words)?;
        Ok(Self {
            groups: groups::gather(&header, &headings, &columns, words)?,
            names: header.names.iter().map(|name| (*name).to_owned()).collect(),
            header: header.line,
            first_row: header.first_row,
            shape,
            notes: columns.notes,
        })
    }

    /// The column's name in quotes, or else its number.
    pub fn name(&self, column: usize) -> String {
        let name = self.names.get(column).filter(|name| !name.is_empty());
        name.map_or_else(|| (column + 1).to_string(), |name| quoted(name))
    }
}
