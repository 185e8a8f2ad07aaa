/// Most of these are mended with `--map`. Names from the file are quoted already.
#[derive(Debug, thiserror::Error)]
pub(crate) enum LayoutError {
    #[error("no header was found; name the columns by number, as in --map {example}")]
    NoHeader { example: &'static str },
    #[error(
        "each row has {cells} cells, one more than the header on line {line}; add the missing name to the header, or put quotes round a cell that holds the separator"
    )]
    ShortHeader { cells: usize, line: u32 },
    #[error("it has no table, and says {said}; did the download fail?")]
    NoData { said: String },
    #[error("--map names the column of the dates for another field too")]
    DatesMappedTwice,
    #[error("--map names the column {column}, but the columns are {columns}")]
    NoSuchColumn { column: String, columns: String },
    #[error(
        "none of the columns {columns} is known to hold {field}; say which does with --map {field}=COLUMN"
    )]
    Lacks { field: &'static str, columns: String },
    #[error(
        "a figure needs two dates, and the columns are {columns}; say when it became public with --map date=COLUMN, and when its period ended with --map period_end=COLUMN"
    )]
    LacksADate { columns: String },
    #[error("no column under the ticker {ticker} holds {field}")]
    TickerLacks { ticker: String, field: &'static str },
    #[error(
        "columns {first} and {second} could both hold {field}; say which with --map {field}={first}"
    )]
    Ambiguous { field: &'static str, first: usize, second: usize },
}
