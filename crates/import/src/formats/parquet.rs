use jiff::tz::Offset;
use stocker_data::parquet::{Parquet, Value};

use super::error::FormatError;
use crate::grid::{Grid, MAX_BYTES, MAX_COLUMNS, MAX_ROWS, TooLarge, within};

pub(super) fn grid(bytes: Vec<u8>) -> Result<Grid, FormatError> {
    let table = Parquet::open(bytes)?;
    within(table.rows(), MAX_ROWS, "rows")?;
    within(table.names().count(), MAX_COLUMNS, "columns")?;
    within(table.unpacked_bytes(), MAX_BYTES, "bytes when unpacked")?;
    let names: Vec<_> = table.names().collect();
    let columns = table.read(&names)?;
    let mut columns: Vec<_> = columns.iter().map(|column| column.values()).collect();
    let mut grid = Grid::new("parquet", "row");
    name_columns(&mut grid, &names)?;
    for number in 1..=table.rows() {
        for column in &mut columns {
            match column.next().unwrap_or(Value::Missing) {
                Value::Missing => grid.push(""),
                Value::Text(text) => grid.push(&text),
                Value::Whole(number) => grid.push_number(number),
                Value::Real(number) => grid.push_number(number),
                Value::Day(date) => grid.push(&date.to_string()),
                Value::Time(clock, offset) => {
                    let offset = offset.and_then(|seconds| Offset::from_seconds(seconds).ok());
                    let offset = offset.map(|offset| offset.to_string()).unwrap_or_default();
                    grid.push(&format!("{clock}{offset}"));
                }
            }
        }
        grid.end_row(number)?;
    }
    Ok(grid)
}

/// pandas writes a name of two levels as `('Close', 'AAPL')`. Those become two rows, as in its CSV.
fn name_columns(grid: &mut Grid, names: &[&str]) -> Result<(), TooLarge> {
    fn levels(name: &str) -> (&str, &str) {
        let pair =
            name.strip_prefix("('").and_then(|name| name.strip_suffix("')")?.split_once("', '"));
        pair.unwrap_or((name, ""))
    }
    let mut pairs: Vec<_> = names.iter().copied().map(levels).collect();
    if pairs.iter().all(|(_, second)| second.is_empty()) {
        grid.names = Some(names.iter().map(|name| (*name).to_owned()).collect());
        return Ok(());
    }
    if pairs.iter().any(|(_, second)| second.eq_ignore_ascii_case("close")) {
        pairs
            .iter_mut()
            .filter(|pair| !pair.1.is_empty())
            .for_each(|pair| *pair = (pair.1, pair.0));
    }
    pairs.iter().for_each(|(field, _)| grid.push(field));
    grid.end_row(0)?;
    pairs
        .iter()
        .for_each(|(_, ticker)| grid.push(if ticker.is_empty() { "Ticker" } else { ticker }));
    grid.end_row(0)
}
