use std::io;

use stocker_data::parquet::ParquetError;
use stocker_schema::text::one_line;

use crate::grid::TooLarge;

/// Why a file gives no table. Most of these are mended by saving it again.
/// Text from the file is quoted already, but for what a library puts in its own errors.
#[derive(Debug, thiserror::Error)]
pub(crate) enum FormatError {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error(transparent)]
    TooLarge(#[from] TooLarge),
    #[error("it is compressed with gzip; unpack it first")]
    Gzip,
    #[error("it is an old or encrypted Excel file; save it as xlsx or CSV")]
    OldExcel,
    #[error("it is a web page or XML, and not a table; did the download fail?")]
    WebPage,
    #[error("it is not text in a known encoding, nor xlsx or parquet; save it as UTF-8")]
    NotText,
    #[error(transparent)]
    Csv(#[from] csv::Error),
    #[error("line {line}: a quote opens and is never closed")]
    OpenQuote { line: usize },
    #[error("{}", one_line(&.0.to_string()))]
    Parquet(#[from] ParquetError),
    #[error("it cannot be read as xlsx ({}); if it is an archive, unpack it first", one_line(.cause))]
    Xlsx { cause: String },
    #[error("--sheet must be one of {sheets}")]
    NoSuchSheet { sheets: String },
    #[error("the sheets {sheets} each hold a table; choose with --sheet")]
    SeveralSheets { sheets: String },
    #[error("every sheet is empty")]
    EmptySheets,
    #[error("it is not valid JSON: {0}")]
    Json(serde_json::Error),
    #[error("a row must be a JSON object")]
    RowIsNoObject,
    #[error("it holds several lists of rows, under {keys}; give each its own file")]
    SeveralLists { keys: String },
    #[error("{key} holds a broken \\u escape")]
    BrokenEscape { key: String },
    #[error("{unit} {number}: {cause}")]
    InRow { unit: &'static str, number: usize, cause: Box<Self> },
}
