use stocker_data::FigureError;
use stocker_market::{BarError, Date};

use crate::dates::DateError;
use crate::error::{Problems, counted};
use crate::numbers::DecimalMark;
use crate::symbols::TICKER_FORM;

/// Why a table's rows are not read. Each names the flag that mends it. Cells are quoted already.
#[derive(Debug, thiserror::Error)]
pub(crate) enum ReadError {
    #[error(transparent)]
    Dates(#[from] DateError),
    #[error(
        "column {column} does not name one known zone; give one with --time-zone, or leave it out with --map zone="
    )]
    UnclearZone { column: String },
    #[error(
        "{location}: {cell} could have a decimal mark or a thousands separator, and no other number settles it; say which with --decimal point or --decimal comma"
    )]
    UnsettledDecimal { location: String, cell: String },
    #[error("--ticker {chosen} is not among its tickers: {tickers}")]
    TickerAbsent { chosen: String, tickers: String },
    #[error(
        "it names no ticker; give one with --ticker, name the file or its folder by it, or give a column with --map ticker=COLUMN"
    )]
    NoTicker,
    #[error(
        "the close is adjusted, but the open, high and low are not, and cannot be scaled with it; leave those out with --map open=,high=,low="
    )]
    HalfAdjusted,
    #[error("{} cannot be read (--skip-bad-rows leaves them out):{}", counted(.0.count, "row"), .0.listed())]
    BadRows(Problems),
}

/// What to mend in one row. Cells are quoted already.
#[derive(Debug, thiserror::Error)]
pub(super) enum RowFault {
    #[error("there is no date")]
    NoDate,
    #[error("{0} is not a date")]
    NotADate(String),
    #[error("{0} is not a date or a time")]
    NotAMoment(String),
    #[error("{0} is not a number")]
    NotANumber(String),
    #[error("{cell} is not a number with a decimal {}, as the rest are", .mark.as_str())]
    OtherDecimalMark { cell: String, mark: DecimalMark },
    #[error("{0} is not a weight from 0 to 1; an account holds one stock, and cannot be short")]
    NotAWeight(String),
    #[error(
        "{0} has no weight beside it; a portfolio needs each stock's, such as 0.25, or -0.1 for a short"
    )]
    SideAlone(String),
    #[error("{0} is not buy, sell or hold; a number belongs in a column named weight")]
    NotASide(String),
    #[error(
        "{0} does not agree with the row's weight; if that is the share to hold, remove this column"
    )]
    SideAgainstWeight(String),
    #[error("there is no close")]
    NoClose,
    #[error(transparent)]
    Bar(BarError),
    #[error("there is no quoted close, to adjust the rest of the bar by")]
    NoQuotedClose,
    #[error("{0} is not a dividend, which must be above 0")]
    NotADividend(String),
    #[error("it is released on {0}, which is before its own date")]
    ReleasedEarly(Date),
    #[error("the figure has no name")]
    NoName,
    #[error(transparent)]
    Figure(FigureError),
    #[error("there is no ticker, and no --ticker")]
    NoTicker,
    #[error("{0} is not {TICKER_FORM}")]
    BadTicker(String),
    #[error("it has {}, and the header has {width}", counted(*.cells, "cell"))]
    TooFewCells { cells: usize, width: usize },
    #[error("it has {}, and the header has {width}; a cell that holds the separator needs quotes", counted(*.cells, "cell"))]
    TooManyCells { cells: usize, width: usize },
}
