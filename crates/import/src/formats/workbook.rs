//! Excel's xlsx. Cells are streamed, since one stray cell can make a sheet's full range enormous.

use std::io::{self, Cursor, Read};

use calamine::{DataRef, Reader, Xlsx, XlsxError};
use zip::ZipArchive;

use super::error::FormatError;
use crate::error::{quoted, some_of};
use crate::grid::{Grid, MAX_BYTES, MAX_COLUMNS, within};
use crate::layout::Layout;
use crate::names::Vocabulary;

pub(super) fn grid(
    bytes: &[u8],
    words: &Vocabulary,
    sheet: Option<&str>,
) -> Result<Grid, FormatError> {
    within(unpacked_bytes(bytes).map_err(unreadable)?, MAX_BYTES, "bytes when unpacked")?;
    let mut workbook = Xlsx::new(Cursor::new(bytes)).map_err(unreadable)?;
    let names = workbook.sheet_names();
    let listed = |names: &[String]| some_of(names.iter().map(|name| quoted(name)), 10);
    if let Some(sheet) = sheet {
        let name = names.iter().find(|name| name.eq_ignore_ascii_case(sheet));
        let name = name.ok_or_else(|| FormatError::NoSuchSheet { sheets: listed(&names) })?;
        return read_sheet(&mut workbook, name);
    }
    let (mut tables, mut first_filled) = (Vec::new(), None);
    for name in names {
        let grid = read_sheet(&mut workbook, &name)?;
        if Layout::find(&grid, words).is_ok() {
            tables.push((name, grid));
        } else if grid.len() > 0 {
            first_filled.get_or_insert(grid);
        }
    }
    let (names, mut tables): (Vec<_>, Vec<_>) = tables.into_iter().unzip();
    if tables.len() > 1 {
        return Err(FormatError::SeveralSheets { sheets: listed(&names) });
    }
    tables.pop().or(first_filled).ok_or(FormatError::EmptySheets)
}

fn unreadable(cause: impl std::fmt::Display) -> FormatError {
    FormatError::Xlsx { cause: cause.to_string() }
}

/// The sizes that the archive states are tried first, for speed, and then not trusted.
fn unpacked_bytes(bytes: &[u8]) -> io::Result<usize> {
    let mut archive = ZipArchive::new(Cursor::new(bytes))?;
    if archive.decompressed_size().is_some_and(|size| size > MAX_BYTES as u128) {
        return Ok(usize::MAX);
    }
    let mut room = MAX_BYTES as u64 + 1;
    for index in 0..archive.len() {
        room -= io::copy(&mut archive.by_index(index)?.take(room), &mut io::sink())?;
    }
    Ok(MAX_BYTES + 1 - room as usize)
}

fn read_sheet(workbook: &mut Xlsx<Cursor<&[u8]>>, name: &str) -> Result<Grid, FormatError> {
    let mut grid = Grid::new(format!("xlsx, sheet {}", quoted(name)), "row");
    let mut cells = match workbook.worksheet_cells_reader(name) {
        Err(XlsxError::NotAWorksheet(_)) => return Ok(grid),
        cells => cells.map_err(unreadable)?,
    };
    let (mut row, mut filled) = (0, 0);
    while let Some(cell) = cells.next_cell().map_err(unreadable)? {
        let (cell_row, column) = cell.get_position();
        if cell_row as usize != row {
            grid.end_row(row + 1)?;
            (row, filled) = (cell_row as usize, 0);
        }
        within(column as usize, MAX_COLUMNS, "columns")?;
        if column < filled {
            return Err(unreadable(format!("the cells of row {} are out of order", row + 1)));
        }
        (filled..column).for_each(|_| grid.push(""));
        filled = column + 1;
        push(&mut grid, cell.get_value());
    }
    grid.end_row(row + 1)?;
    Ok(grid)
}

fn push(grid: &mut Grid, value: &DataRef<'_>) {
    match value {
        DataRef::Int(number) => grid.push_number(number),
        DataRef::Float(number) => grid.push_number(number),
        DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => {
            grid.push(text)
        }
        DataRef::SharedString(text) => grid.push(text),
        DataRef::Bool(flag) => grid.push(&flag.to_string()),
        DataRef::Error(error) => grid.push(&error.to_string()),
        DataRef::Empty => grid.push(""),
        // Excel's own dates end with the year 9999.
        DataRef::DateTime(moment) if !(0.0..3e6).contains(&moment.as_f64()) => grid.push("#DATE"),
        DataRef::DateTime(moment) => {
            let (year, month, day, hour, minute, second, _) = moment.to_ymd_hms_milli();
            let clock = format!("{hour:02}:{minute:02}:{second:02}");
            let is_only_a_clock = moment.as_f64() < 1.0;
            grid.push(&if is_only_a_clock {
                clock
            } else {
                format!("{year}-{month:02}-{day:02} {clock}")
            });
        }
    }
}
