//! Gathers the columns that make one record of a row. Most files have one group, and a wide file has many.

use std::collections::{BTreeMap, BTreeSet};

use super::columns::{Candidate, Columns};
use super::error::LayoutError;
use super::header::Header;
use super::owners::Heading;
use crate::error::quoted;
use crate::names::{Field, Vocabulary, is_one_of};
use crate::numbers::looks_like_number;
use crate::options::{Table, is_symbol};

/// Numbers beside a company's figures that are not among them.
const NO_FIGURES: &str =
    "cik sic gvkey id index year quarter fiscalyear fiscalquarter calendaryear fy";

/// The columns of one stock, series or figure.
#[derive(Clone, Debug, Default)]
pub(crate) struct ColumnGroup {
    pub ticker: Option<String>,
    /// Each field's columns, the likeliest first. Only text has more than one.
    pub columns: BTreeMap<Field, Vec<usize>>,
}

impl ColumnGroup {
    pub fn all(&self, field: Field) -> &[usize] {
        self.columns.get(&field).map_or(&[], Vec::as_slice)
    }

    pub fn first(&self, field: Field) -> Option<usize> {
        self.all(field).first().copied()
    }
}

/// At least one.
pub(super) fn gather(
    header: &Header<'_>,
    headings: &[Heading<'_>],
    columns: &Columns,
    words: &Vocabulary,
) -> Result<Vec<ColumnGroup>, LayoutError> {
    let first = |field| columns.all(field).next().ok_or_else(|| header.lacks(field, words));
    let (date, main) = (first(Field::Date)?, words.main_fields());
    if words.table == Table::Fundamentals {
        first(Field::PeriodEnd)?;
    }
    if main.iter().any(|field| columns.all(*field).any(|column| column == date)) {
        return Err(LayoutError::DatesMappedTwice);
    }
    let group = |ticker: Option<&str>| {
        let is_its =
            |at: usize| at == date || headings[at].ticker.is_none_or(|owner| Some(owner) == ticker);
        Ok(ColumnGroup {
            ticker: ticker.map(str::to_owned),
            columns: likeliest(header, columns, words, is_its)?,
        })
    };
    if main.iter().all(|field| first(*field).is_err()) {
        let groups = column_each(header, columns, words, &group(None)?);
        return if groups.is_empty() { Err(header.lacks(main[0], words)) } else { Ok(groups) };
    }
    if words.table == Table::Fundamentals {
        first(Field::Name)?;
    }
    let used = columns.by_field.values().flatten().filter(|it| it.column != date);
    let tickers: BTreeSet<_> = used.filter_map(|it| headings[it.column].ticker).collect();
    if tickers.is_empty() {
        return Ok(vec![group(None)?]);
    }
    let whole_group = |ticker| match group(Some(ticker))? {
        group if main.iter().any(|field| group.first(*field).is_some()) => Ok(group),
        _ => {
            Err(LayoutError::TickerLacks { ticker: quoted(ticker), field: words.own_name(main[0]) })
        }
    };
    tickers.into_iter().map(whole_group).collect()
}

/// Text falls back on further columns row by row. A number has one, and two as likely are refused.
fn likeliest(
    header: &Header<'_>,
    columns: &Columns,
    words: &Vocabulary,
    is_its: impl Fn(usize) -> bool,
) -> Result<BTreeMap<Field, Vec<usize>>, LayoutError> {
    let mut chosen = BTreeMap::new();
    for (field, candidates) in &columns.by_field {
        let mut own: Vec<&Candidate> = candidates.iter().filter(|it| is_its(it.column)).collect();
        let Some(&best) = own.first() else { continue };
        if words.table.text().is_some() {
            own.retain(|it| it.distance == best.distance);
        } else if let Some(rival) = own.get(1).filter(|it| it.rank == best.rank) {
            let (field, first, second) =
                (words.own_name(*field), best.column + 1, rival.column + 1);
            return Err(LayoutError::Ambiguous { field, first, second });
        } else {
            // MetaTrader has a volume of 0 throughout, and a count of ticks beside it.
            let is_filled = |it: &&Candidate| {
                *field == Field::Volume
                    && header.cells(it.column).any(|cell| cell.parse() != Ok(0.0))
            };
            own = vec![own.iter().copied().find(is_filled).unwrap_or(best)];
        }
        chosen.insert(*field, own.iter().map(|it| it.column).collect());
    }
    Ok(chosen)
}

/// In a file that names no main field, each column of numbers may be that of a ticker or a figure.
fn column_each(
    header: &Header<'_>,
    columns: &Columns,
    words: &Vocabulary,
    shared: &ColumnGroup,
) -> Vec<ColumnGroup> {
    let names = &header.names;
    let date = shared.first(Field::Date);
    let others = || (0..names.len()).filter(|at| Some(*at) != date && !names[*at].is_empty());
    let is_a_ticker =
        |at: usize| names[at].len() == 1 || is_symbol(names[at]) && !columns.is_used(at);
    let has_no_tickers = shared.first(Field::Ticker).is_none();
    let is_wide = !header.is_unnamed()
        && match words.table {
            Table::Series => has_no_tickers,
            Table::Prices | Table::Dividends => has_no_tickers && others().all(is_a_ticker),
            Table::Fundamentals => true,
            Table::News | Table::Forums | Table::Macro => false,
        };
    let holds_values = |at: &usize| match words.table {
        Table::Fundamentals => {
            !columns.is_used(*at)
                && !is_one_of(names[*at], NO_FIGURES)
                && header.sample(*at).any(looks_like_number)
        }
        _ => shared.first(Field::Released) != Some(*at) && header.cells(*at).any(looks_like_number),
    };
    let group = |column: usize| {
        let mut group = shared.clone();
        group.ticker = (words.table != Table::Fundamentals).then(|| names[column].to_owned());
        group.columns.retain(|field, _| {
            matches!(field, Field::Date | Field::Released) || words.table == Table::Fundamentals
        });
        group.columns.remove(&Field::Name);
        group.columns.insert(words.main_fields()[0], vec![column]);
        group
    };
    others().filter(|at| is_wide && holds_values(at)).map(group).collect()
}
