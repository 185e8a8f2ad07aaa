//! Gathers the columns that make one record of a row. Most files have one group, and a wide file has many.

use std::collections::{BTreeMap, BTreeSet};

use super::columns::{Candidate, Columns};
use super::error::LayoutError;
use super::header::Header;
use super::owners::Heading;
use crate::error::quoted;
use crate::names::{Field, Vocabulary, is_one_of};
use crate::numbers::looks_like_number;
use crate::options::Table;
use crate::symbols::is_symbol;

/// Numbers beside a company's figures that are not among them.
const NO_FIGURES: &str =
    "cik sic gvkey id index year quarter fiscalyear fiscalquarter calendaryear fy order";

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
    // In a file that names no main field, each column of numbers may be one.
    if main.iter().all(|field| first(*field).is_err()) {
        let groups = match words.table {
            _ if header.is_unnamed() => Vec::new(),
            Table::Fundamentals => column_for_each_figure(header, columns, &group(None)?),
            Table::Prices | Table::Series | Table::Dividends => {
                column_for_each_ticker(header, columns, words, date)
            }
            Table::News | Table::Forums | Table::Macro => Vec::new(),
        };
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

fn column_for_each_ticker(
    header: &Header<'_>,
    columns: &Columns,
    words: &Vocabulary,
    date: usize,
) -> Vec<ColumnGroup> {
    let (names, released) = (&header.names, columns.all(Field::Released).next());
    let others: Vec<_> = (0..names.len())
        .filter(|at| ![Some(date), released].contains(&Some(*at)) && !names[*at].is_empty())
        .collect();
    // LOW is Lowe's among tickers, and the low beside OPEN and HIGH.
    let like_fields =
        others.iter().filter(|at| columns.is_used(**at) && names[**at].len() > 1).count();
    let are_tickers = 2 * like_fields < others.len()
        && others.iter().all(|at| names[*at].len() == 1 || is_symbol(names[*at]));
    if columns.all(Field::Ticker).next().is_some() || !(are_tickers || words.table == Table::Series)
    {
        return Vec::new();
    }
    let group = |column: usize| {
        let own = [
            (Field::Date, Some(date)),
            (Field::Released, released),
            (words.main_fields()[0], Some(column)),
        ];
        let columns = own.into_iter().filter_map(|(field, at)| Some((field, vec![at?]))).collect();
        ColumnGroup { ticker: Some(names[column].to_owned()), columns }
    };
    others.into_iter().filter(|at| header.cells(*at).any(looks_like_number)).map(group).collect()
}

fn column_for_each_figure(
    header: &Header<'_>,
    columns: &Columns,
    shared: &ColumnGroup,
) -> Vec<ColumnGroup> {
    let is_a_figure = |at: &usize| {
        let key = header.names[*at].rsplit('.').next().unwrap_or_default();
        !header.names[*at].is_empty()
            && !columns.is_used(*at)
            && !is_one_of(key, NO_FIGURES)
            && header.sample(*at).any(looks_like_number)
    };
    let group = |column: usize| {
        let mut group = shared.clone();
        group.columns.remove(&Field::Name);
        group.columns.insert(Field::Value, vec![column]);
        group
    };
    (0..header.names.len()).filter(is_a_figure).map(group).collect()
}
