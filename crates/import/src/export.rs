//! A table as CSV that is safe to open in a spreadsheet, and that imports to the same rows.

use std::borrow::Cow;
use std::io::{self, Write};

use stocker_data::{ByTicker, FiledFigure, Files, TextRow, TextTable};

use crate::error::{ImportError, quoted, some_of};
use crate::options::Table;
use crate::record::Record;

/// Oldest first. The outer error is the dataset's, and the inner one is that of `out`.
pub fn export(
    files: &Files,
    table: Table,
    ticker: Option<&str>,
    out: impl Write,
) -> Result<io::Result<()>, ImportError> {
    files.manifest()?;
    let text = |kind: TextTable, row: &TextRow| {
        let last = if kind == TextTable::Forums {
            row.score.to_string()
        } else {
            guarded(&row.label).into()
        };
        vec![row.moment.to_string(), guarded(&row.text).into(), guarded(&row.source).into(), last]
    };
    match table {
        Table::Prices => {
            let header = ["ticker", "date", "open", "high", "low", "close", "volume"];
            write(out, &header, &files.prices()?, ticker, |bar| {
                let figures = [bar.open, bar.high, bar.low, bar.close, bar.volume]
                    .map(|figure| figure.to_string());
                [bar.date.to_string()].into_iter().chain(figures).collect()
            })
        }
        Table::Series => {
            let rows = files.series_rows()?;
            let more =
                rows.values().flatten().any(|row| row.released.is_some()).then_some("released");
            write(
                out,
                &[&["ticker", "date", "close"], more.as_slice()].concat(),
                &rows,
                ticker,
                |row| {
                    let released = row.released.map(|day| day.to_string()).unwrap_or_default();
                    vec![row.point.date.to_string(), row.point.value.to_string(), released]
                },
            )
        }
        Table::News => {
            let rows = files.articles()?;
            let more = rows
                .values()
                .flatten()
                .any(|article| !article.summary.is_empty())
                .then_some("summary");
            write(
                out,
                &[&TextTable::News.columns(), more.as_slice()].concat(),
                &rows,
                ticker,
                |article| {
                    [text(TextTable::News, &article.row), vec![guarded(&article.summary).into()]]
                        .concat()
                },
            )
        }
        Table::Forums | Table::Macro => {
            let kind = if table == Table::Forums { TextTable::Forums } else { TextTable::Macro };
            write(out, &kind.columns(), &files.text(kind)?, ticker, |row| text(kind, row))
        }
        Table::Dividends => {
            write(out, &["ticker", "date", "amount"], &files.dividends()?, ticker, |dividend| {
                vec![dividend.date.to_string(), dividend.amount.to_string()]
            })
        }
        Table::Fundamentals => {
            let header = ["ticker", "date", "period_end", "name", "value"];
            write(out, &header, &files.fundamentals()?, ticker, |FiledFigure { moment, figure }| {
                vec![
                    moment.to_string(),
                    figure.period_end.to_string(),
                    guarded(&figure.name).into(),
                    figure.value.to_string(),
                ]
            })
        }
    }
}

/// A cell for which `header` has no name is left out.
fn write<T: Record>(
    out: impl Write,
    header: &[&str],
    rows: &ByTicker<T>,
    ticker: Option<&str>,
    cells: impl Fn(&T) -> Vec<String>,
) -> Result<io::Result<()>, ImportError> {
    let chosen = || {
        rows.iter().filter(|(name, _)| {
            ticker.is_none_or(|ticker| name.to_uppercase() == ticker.to_uppercase())
        })
    };
    if let Some(ticker) = ticker.filter(|_| chosen().next().is_none() && !rows.is_empty()) {
        let known = some_of(rows.keys().map(|name| quoted(name)), 20);
        return Err(ImportError::Refused(format!(
            "the table has no rows of {}; it has {known}",
            quoted(ticker)
        )));
    }
    let mut all: Vec<_> =
        chosen().flat_map(|(name, rows)| rows.iter().map(move |row| (name, row))).collect();
    all.sort_by(|(_, a), (_, b)| a.order(b));
    let mut csv = csv::Writer::from_writer(out);
    let written = csv.write_record(header).and_then(|()| {
        all.into_iter().try_for_each(|(name, row)| {
            csv.write_field(&*guarded(name))
                .and_then(|()| csv.write_record(cells(row).iter().take(header.len() - 1)))
        })
    });
    // The kind of the error is kept, so that a closed pipe is known for what it is.
    let unwrapped = |error: csv::Error| match error.into_kind() {
        csv::ErrorKind::Io(error) => error,
        other => io::Error::other(format!("{other:?}")),
    };
    Ok(written.map_err(unwrapped).and_then(|()| csv.flush()))
}

/// Text that is guarded already counts too, so that `unguarded` can undo `guarded` exactly.
fn could_be_a_formula(text: &str) -> bool {
    text.trim_start_matches(['\'', ' '])
        .starts_with(['=', '+', '-', '@', '\t', '\r', '\n', '＝', '＋', '－', '＠'])
}

fn guarded(text: &str) -> Cow<'_, str> {
    if could_be_a_formula(text) { format!("'{text}").into() } else { text.into() }
}

pub(crate) fn unguarded(cell: &str) -> &str {
    cell.strip_prefix('\'').filter(|text| could_be_a_formula(text)).unwrap_or(cell)
}
