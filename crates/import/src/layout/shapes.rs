//! Vendors' files that are known at sight, since the usual names would misread them.

use super::header::Header;
use crate::dates::is_clock;
use crate::grid::Row;
use crate::names::Field::{self, Close, Date, High, Low, Open, Ticker, Time, Volume};
use crate::names::{Vocabulary, is_same};
use crate::options::Table;

#[derive(Debug)]
pub(crate) struct Shape {
    pub name: &'static str,
    tables: &'static [Table],
    sign: Sign,
    /// As `--map` would give them, by name or by number. Other fields are left to the general rule.
    pub(super) columns: &'static [(Field, &'static str)],
    /// A price below 0 is the middle of the bid and the ask, on a day without a trade.
    pub marks_midpoints: bool,
}

#[derive(Debug)]
enum Sign {
    /// The header has all of these.
    Names(&'static [&'static str]),
    /// There is no header, and the first row passes this test.
    Row(fn(Row<'_>) -> bool),
}

const PLAIN: Shape = Shape {
    name: "",
    tables: &[Table::Prices],
    sign: Sign::Names(&[]),
    columns: &[],
    marks_midpoints: false,
};

/// The first that fits is taken.
static SHAPES: &[Shape] = &[
    Shape {
        name: "CRSP",
        sign: Sign::Names(&["PRC"]),
        columns: &[(Open, "OPENPRC"), (High, "ASKHI"), (Low, "BIDLO")],
        marks_midpoints: true,
        ..PLAIN
    },
    Shape {
        name: "CRSP",
        sign: Sign::Names(&["DlyCalDt", "DlyPrc"]),
        columns: &[
            (Date, "DlyCalDt"),
            (Open, "DlyOpen"),
            (High, "DlyHigh"),
            (Low, "DlyLow"),
            (Close, "DlyPrc"),
            (Volume, "DlyVol"),
        ],
        ..PLAIN
    },
    Shape {
        name: "Compustat",
        sign: Sign::Names(&["datadate", "prccd"]),
        columns: &[
            (Ticker, "tic"),
            (Date, "datadate"),
            (Open, "prcod"),
            (High, "prchd"),
            (Low, "prcld"),
            (Close, "prccd"),
            (Volume, "cshtrd"),
        ],
        ..PLAIN
    },
    Shape {
        name: "Polygon's grouped bars",
        sign: Sign::Names(&["T", "t", "vw"]),
        columns: &[(Ticker, "T"), (Date, "t")],
        ..PLAIN
    },
    Shape {
        name: "MetaTrader",
        sign: Sign::Row(|row| row.len() == 7 && is_dotted_date(row.get(0)) && is_clock(row.get(1))),
        columns: &[
            (Date, "1"),
            (Time, "2"),
            (Open, "3"),
            (High, "4"),
            (Low, "5"),
            (Close, "6"),
            (Volume, "7"),
        ],
        ..PLAIN
    },
    Shape {
        name: "MetaTrader",
        sign: Sign::Row(|row| row.len() == 7 && is_dotted_date(row.get(0))),
        columns: BAR_IN_ORDER,
        ..PLAIN
    },
    Shape {
        name: "Binance's klines",
        // The seventh cell is the bar's last millisecond.
        sign: Sign::Row(|row| {
            row.len() == 12 && row.get(0).ends_with("000") && row.get(6).ends_with("999")
        }),
        columns: BAR_IN_ORDER,
        ..PLAIN
    },
    // Reddit's `created` is counted in its server's zone.
    Shape {
        name: "Reddit",
        tables: &[Table::Forums, Table::News],
        sign: Sign::Names(&["created", "created_utc"]),
        columns: &[(Date, "created_utc")],
        ..PLAIN
    },
    Shape {
        name: "Reddit",
        tables: &[Table::Forums, Table::News],
        sign: Sign::Names(&["data.created", "data.created_utc"]),
        columns: &[(Date, "data.created_utc")],
        ..PLAIN
    },
];

const BAR_IN_ORDER: &[(Field, &str)] =
    &[(Date, "1"), (Open, "2"), (High, "3"), (Low, "4"), (Close, "5"), (Volume, "6")];

impl Shape {
    pub(super) fn of(header: &Header<'_>, words: &Vocabulary) -> Option<&'static Self> {
        let fits = |shape: &&Self| match shape.sign {
            // A single letter's case is all that tells it from another.
            Sign::Names(names) => names.iter().all(|name| {
                header
                    .names
                    .iter()
                    .any(|other| other == name || name.len() > 1 && is_same(name, other))
            }),
            Sign::Row(test) => header.is_unnamed() && header.rows().next().is_some_and(test),
        };
        SHAPES.iter().filter(|shape| shape.tables.contains(&words.table)).find(fits)
    }
}

/// Like `2024.03.13`.
fn is_dotted_date(cell: &str) -> bool {
    matches!(cell.as_bytes(), [_, _, _, _, b'.', _, _, b'.', _, _, ..])
}
