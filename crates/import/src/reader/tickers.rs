//! Which stock, series or country each row is about.

use std::collections::{BTreeSet, HashMap};

use super::error::{ReadError, RowFault};
use super::{Rejection, Sheet};
use crate::error::{quoted, some_of};
use crate::grid::{Row, is_missing};
use crate::layout::ColumnGroup;
use crate::names::Field;
use crate::options::Table;
use crate::prose::UNKNOWN;
use crate::symbols::{listed_tickers, parse_ticker};

pub(super) struct Tickers {
    table: Table,
    /// Whose rows are wanted, and whose a row is if it does not say.
    chosen: Option<String>,
    /// What each cell has come to mean. A file has many rows and few such cells.
    meanings: HashMap<String, Vec<String>>,
}

/// The column that says it, unless the header does, and its text.
pub(super) fn cell<'a>(group: &'a ColumnGroup, row: Row<'a>) -> (Option<usize>, &'a str) {
    let mut columns = group.all(Field::Ticker).iter().chain(group.all(Field::Country)).copied();
    // NA and NAN are real tickers.
    let is_filled = |cell: &str| !is_missing(cell) || ["NA", "NAN"].contains(&cell);
    let column = columns.clone().find(|column| is_filled(row.get(*column)));
    let text = group.ticker.as_deref().or(column.map(|column| row.get(column)));
    (column.or(columns.next()), text.unwrap_or_default())
}

impl Tickers {
    pub fn new(sheet: &Sheet<'_>, notes: &mut Vec<String>) -> Result<Self, ReadError> {
        let (table, groups) = (sheet.words.table, &sheet.layout.groups);
        let mut tickers =
            Self { table, chosen: sheet.options.ticker.clone(), meanings: HashMap::new() };
        let mut cells = BTreeSet::new();
        sheet.rows().for_each(|row| cells.extend(groups.iter().map(|group| cell(group, row).1)));
        let has_blanks = cells.remove("");
        let names =
            |ticker: &String| cells.iter().any(|cell| parse_ticker(cell).as_ref() == Ok(ticker));
        match (&tickers.chosen, table.text().is_some()) {
            _ if table == Table::Macro => {
                notes.extend(
                    has_blanks.then(|| format!("where no country is given, it is {UNKNOWN:?}")),
                );
            }
            (Some(chosen), false) if !cells.is_empty() && !names(chosen) => {
                let (Some(only), 1) = (cells.first(), cells.len()) else {
                    let listed = some_of(cells.iter().map(|cell| quoted(cell)), 10);
                    return Err(ReadError::TickerAbsent {
                        chosen: chosen.clone(),
                        tickers: listed,
                    });
                };
                notes.push(format!("the file's {} is stored as {chosen}", quoted(only)));
                tickers.meanings.insert((*only).to_owned(), vec![chosen.clone()]);
            }
            (None, _) if has_blanks && (cells.is_empty() || sheet.path_ticker.is_some()) => {
                let named = sheet.path_ticker.ok_or(ReadError::NoTicker)?;
                tickers.meanings.insert(String::new(), vec![named.to_owned()]);
                notes.push("the ticker is taken from the file's name, or its folder's".to_owned());
            }
            (Some(chosen), _)
                if cells.iter().any(|cell| parse_ticker(cell).as_ref() != Ok(chosen)) =>
            {
                let listed = some_of(cells.iter().map(|cell| quoted(cell)), 10);
                notes.push(format!(
                    "only the rows of {chosen} are taken, and the file names {listed}"
                ));
            }
            (Some(chosen), _)
                if cells.is_empty() && sheet.path_ticker.is_some_and(|named| named != chosen) =>
            {
                notes.push(format!(
                    "its rows are stored as {chosen}, though its path looks like another ticker's"
                ));
            }
            _ => {}
        }
        Ok(tickers)
    }

    /// Empty if the row is about others than the chosen one.
    pub fn of(&mut self, group: &ColumnGroup, row: Row<'_>) -> Result<&[String], Rejection> {
        let (column, text) = cell(group, row);
        if !self.meanings.contains_key(text) {
            let meaning = self.meaning(text).map_err(|reason| (column, reason))?;
            self.meanings.insert(text.to_owned(), meaning);
        }
        Ok(&self.meanings[text])
    }

    fn meaning(&self, text: &str) -> Result<Vec<String>, RowFault> {
        if self.table == Table::Macro {
            return Ok(vec![if text.is_empty() { UNKNOWN } else { text }.to_owned()]);
        }
        let is_a_list = self.table.text().is_some() || self.table == Table::Fundamentals;
        let whole = Some(text).filter(|text| !text.is_empty());
        let parts: Vec<_> =
            if is_a_list { listed_tickers(text).collect() } else { whole.into_iter().collect() };
        let read = |part| parse_ticker(part).map_err(|_| RowFault::BadTicker(quoted(part)));
        let mut names = parts.into_iter().map(read).collect::<Result<BTreeSet<_>, _>>()?;
        if names.is_empty() {
            names.insert(self.chosen.clone().ok_or(RowFault::NoTicker)?);
        }
        Ok(names
            .into_iter()
            .filter(|name| self.chosen.as_ref().is_none_or(|chosen| chosen == name))
            .collect())
    }
}
