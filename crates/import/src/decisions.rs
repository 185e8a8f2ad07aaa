//! Reads a file of dated decisions, which `stocker eval` plays and no dataset holds.

use std::collections::BTreeMap;
use std::path::Path;

use stocker_data::{Manifest, Moment};
use stocker_market::Date;
use stocker_schema::text::one_line;

use crate::batch::FileError;
use crate::error::{ImportError, counted, some_of};
use crate::formats;
use crate::layout::Layout;
use crate::names::Vocabulary;
use crate::options::Options;
use crate::paths::ticker_of_file;
use crate::reader::{self, Account, Decision, ReadError, Sheet};
use crate::record::{Record, Sourced};
use crate::report::Remarks;

const PLAIN_FORM: &str = "Those flags belong to `stocker data import`. Here, mend the file: name its columns date, \
    ticker, and weight or side, and write dates like 2024-01-31 and numbers like 0.5";

#[derive(Clone, Debug, Default, PartialEq)]
pub struct DecisionsFile {
    /// For each ticker, the weight that it is given at the first close on or after each date.
    pub weights: BTreeMap<String, BTreeMap<Date, f64>>,
    /// All that was left out or assumed.
    pub notes: Vec<String>,
}

/// `manifest` says when the exchange closes, for a decision that has a time.
pub fn read_decisions(path: &Path, manifest: &Manifest) -> Result<DecisionsFile, ImportError> {
    read_file(path, manifest, Account::OneStock)
}

/// The same, with weights that may be negative or above 1, and without rows that have only a side.
pub fn read_portfolio_decisions(
    path: &Path,
    manifest: &Manifest,
) -> Result<DecisionsFile, ImportError> {
    read_file(path, manifest, Account::Portfolio)
}

fn read_file(
    path: &Path,
    manifest: &Manifest,
    account: Account,
) -> Result<DecisionsFile, ImportError> {
    let refuse =
        |problem: String| ImportError::in_file(&one_line(&path.to_string_lossy()), problem);
    let (words, zone) = (Vocabulary::of_decisions(), manifest.exchange().time_zone);
    let read = || {
        let grid = formats::grid(formats::load(path)?, &words, None)?;
        if grid.len() == 0 {
            return Ok(Default::default());
        }
        let layout = Layout::find(&grid, &words)?;
        let options = &Options::default();
        let sheet = Sheet {
            grid: &grid,
            layout: &layout,
            words: &words,
            options,
            exchange_zone: &zone,
            path_ticker: ticker_of_file(path),
            file: 0,
        };
        Ok::<_, FileError>(reader::read_decisions(&sheet, account)?)
    };
    let (rows, mut understood) = read().map_err(|error| refuse(explained(error)))?;
    let mut file = DecisionsFile { notes: understood.notes.clone(), ..DecisionsFile::default() };
    for (ticker, mut rows) in rows {
        // A decision without a time is made at its close, so it follows the timed ones for that close.
        rows.sort_by_key(|row| {
            (matches!(row.record.moment, Moment::Day(_)), row.record.moment.sort_key())
        });
        if let Some([first, second]) = rows.array_windows().find(|[a, b]| contradict(a, b)) {
            let [first, second] = [first, second]
                .map(|row| format!("{} on {} {}", row.record.values(), understood.unit, row.row));
            return Err(refuse(format!(
                "{ticker} has two decisions for one moment: {first}, and {second}"
            )));
        }
        let weights = last_for_each_day(&rows, manifest, &mut understood.remarks);
        file.weights.extend((!weights.is_empty()).then_some((ticker, weights)));
    }
    if file.weights.is_empty() {
        return Err(refuse("it has no row with a weight, a buy or a sell".to_owned()));
    }
    file.notes.extend(understood.remarks.each().map(|(what, rows)| {
        format!("{} {what}: {} {}", counted(rows.len(), "row"), understood.unit, some_of(rows, 10))
    }));
    Ok(file)
}

fn last_for_each_day(
    rows: &[Sourced<Decision>],
    manifest: &Manifest,
    remarks: &mut Remarks,
) -> BTreeMap<Date, f64> {
    let mut last = BTreeMap::new();
    for row in rows {
        let Some(weight) = row.record.weight else { continue };
        let earlier = last.insert(first_day(row.record.moment, manifest), (weight, row.row));
        if let Some((_, replaced)) = earlier.filter(|(earlier, _)| *earlier != weight) {
            remarks.add("replaced by a later decision for the same close", replaced);
        }
    }
    last.into_iter().map(|(day, (weight, _))| (day, weight)).collect()
}

/// The importer's messages name its flags, which an evaluation lacks.
fn explained(error: FileError) -> String {
    match error {
        FileError::Read(ReadError::BadRows(rows)) => {
            format!("{} cannot be read:{}", counted(rows.count, "row"), rows.listed())
        }
        FileError::Format(error) => error.to_string(),
        other => format!("{other}\n{PLAIN_FORM}"),
    }
}

fn contradict(first: &Sourced<Decision>, second: &Sourced<Decision>) -> bool {
    first.record.moment == second.record.moment && first.record.weight != second.record.weight
}

/// A decision that was made after a close cannot trade at it.
fn first_day(moment: Moment, manifest: &Manifest) -> Date {
    match moment {
        Moment::Day(day) => day,
        Moment::Instant(_) => match moment.dated_in(manifest, ()) {
            dated if dated.by_the_close => dated.date,
            dated => dated.date.tomorrow().unwrap_or(dated.date),
        },
    }
}
