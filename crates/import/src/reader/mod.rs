//! Reads the rows of one file.

mod cells;
mod decisions;
mod dividends;
mod error;
mod fundamentals;
mod prices;
mod series;
mod text;
mod tickers;

use jiff::tz::TimeZone;
use stocker_data::ByTicker;

pub(crate) use self::decisions::{Account, Decision, read_decisions};
pub(crate) use self::dividends::read_dividends;
pub(crate) use self::error::ReadError;
use self::error::RowFault;
pub(crate) use self::fundamentals::read_fundamentals;
pub(crate) use self::prices::read_prices;
pub(crate) use self::series::read_series;
pub(crate) use self::text::read_text;
use self::tickers::Tickers;
use crate::dates::{Context, looks_like_date, zone_named};
use crate::error::{Problems, counted, quoted};
use crate::grid::{Grid, Row, is_missing};
use crate::layout::{ColumnGroup, Layout};
use crate::names::{Field, Vocabulary};
use crate::numbers::{DecimalMark, Evidence, looks_like_number};
use crate::options::Options;
use crate::record::{Record, Sourced};
use crate::report::{Remarks, Understood};

/// A file whose columns are known.
pub(crate) struct Sheet<'a> {
    pub grid: &'a Grid,
    pub layout: &'a Layout,
    pub words: &'a Vocabulary,
    pub options: &'a Options,
    pub exchange_zone: &'a TimeZone,
    /// The ticker that the file or its folder is named by.
    pub path_ticker: Option<&'a str>,
    /// Its number among the import's files.
    pub file: u32,
}

pub(crate) type Read<T> = Result<(ByTicker<Sourced<T>>, Understood), ReadError>;

/// Why a row cannot be read: a column if it is one cell's fault, and the reason.
type Rejection = (Option<usize>, RowFault);

impl<'a> Sheet<'a> {
    /// The rows under the header, less its repeats and any notes under the table.
    fn rows(&self) -> impl Iterator<Item = Row<'a>> + Clone {
        let all = self.grid.rows_from(self.layout.first_row);
        let body = self.grid.len() - self.layout.first_row - self.footnotes().count();
        all.take(body).filter(|row| !self.repeats_header(*row))
    }

    fn repeats_header(&self, row: Row<'_>) -> bool {
        self.layout.header.is_some()
            && self.layout.names.iter().enumerate().all(|(at, name)| row.get(at) == name)
    }

    fn footnotes(&self) -> impl Iterator<Item = Row<'a>> {
        let is_footnote = |row: &Row<'_>| {
            let group = &self.layout.groups[0];
            let date = group.first(Field::Date).map_or("", |column| row.get(column));
            let mut main = self
                .words
                .main_fields()
                .iter()
                .flat_map(|field| group.all(*field))
                .map(|at| row.get(*at));
            let is_text = self.words.table.text().is_some();
            self.grid.names.is_none()
                && !(looks_like_date(date) || date.starts_with(|c: char| c.is_ascii_digit()))
                && !main
                    .any(|cell| if is_text { !cell.is_empty() } else { looks_like_number(cell) })
        };
        self.grid.rows_from(self.layout.first_row).rev().take_while(is_footnote)
    }

    /// The zone may be in the name of the date's column or the time's, or in a column of its own.
    fn date_context(&self, column: usize) -> Result<Context<'a>, ReadError> {
        let group = &self.layout.groups[0];
        let names = [Some(column), group.first(Field::Time)]
            .into_iter()
            .flatten()
            .map(|at| &self.layout.names[at]);
        let in_a_name = names
            .flat_map(|name| name.split([' ', '_', '(', ')', '[', ']']).skip(1))
            .find_map(zone_named);
        let mut stated_zone = self.options.time_zone.clone().or(in_a_name);
        if let Some(at) = group.first(Field::Zone).filter(|_| stated_zone.is_none()) {
            let mut cells = self.rows().map(|row| row.get(at)).filter(|cell| !is_missing(cell));
            if let Some(first) = cells.next() {
                let unclear = || ReadError::UnclearZone { column: self.layout.name(at) };
                stated_zone = Some(
                    zone_named(first)
                        .filter(|_| cells.all(|cell| cell == first))
                        .ok_or_else(unclear)?,
                );
            }
        }
        Ok(Context { stated_zone, ..self.plain_context() })
    }

    fn plain_context(&self) -> Context<'a> {
        let (unit, order) = (self.grid.unit, self.options.date_order);
        Context { unit, order, stated_zone: None, exchange_zone: self.exchange_zone }
    }

    /// The decimal mark of each column, of which only those of `fields` mean anything.
    fn decimal_marks(
        &self,
        fields: &[Field],
        understood: &mut Understood,
    ) -> Result<Vec<DecimalMark>, ReadError> {
        let groups = self.layout.groups.iter();
        let columns: Vec<_> = groups
            .flat_map(|group| fields.iter().flat_map(|field| group.all(*field)))
            .copied()
            .collect();
        let mut evidence = vec![Evidence::default(); self.layout.names.len()];
        for row in self.rows() {
            columns.iter().for_each(|at| evidence[*at].add(row.number, row.get(*at)));
        }
        let seen =
            DecimalMark::ALL.map(|mark| evidence.iter().any(|column| column.mark() == Some(mark)));
        let of_the_file = match seen {
            [true, false] => Some(DecimalMark::Point),
            [false, true] => Some(DecimalMark::Comma),
            _ => None,
        };
        // Where commas separate the cells, or the format is a program's, 1.234 has its usual meaning.
        let points_are_usual = self.grid.separator == Some(b',') || self.grid.names.is_some();
        let decide = |(at, column): (usize, &Evidence<'_>)| match (
            self.options.decimal_mark.or(column.mark()).or(of_the_file),
            column.doubtful,
        ) {
            (Some(mark), _) => Ok(mark),
            (None, Some((row, cell))) if cell.contains(',') || !points_are_usual => {
                Err(ReadError::UnsettledDecimal {
                    location: self.location(row, Some(at)),
                    cell: quoted(cell),
                })
            }
            (None, _) => Ok(DecimalMark::Point),
        };
        let marks = evidence.iter().enumerate().map(decide).collect::<Result<Vec<_>, _>>()?;
        let used = DecimalMark::ALL
            .into_iter()
            .filter(|mark| columns.iter().any(|at| marks[*at] == *mark));
        let used: Vec<_> = used.map(|mark| format!("decimal {}", mark.as_str())).collect();
        understood
            .conventions
            .extend((!used.is_empty()).then(|| ("numbers", used.join(" in some columns, and "))));
        Ok(marks)
    }

    fn location(&self, row: u32, column: Option<usize>) -> String {
        let column = column.map(|column| format!(", column {}", self.layout.name(column)));
        format!("{} {row}{}", self.grid.unit, column.unwrap_or_default())
    }

    /// Begins the account of the file with its format and columns.
    fn describe(&self) -> Understood {
        let header =
            self.layout.header.map(|row| format!(", with the header on {} {row}", self.grid.unit));
        let group = &self.layout.groups[0];
        let of_field = |(field, name): &(Field, &str)| {
            let columns: Vec<_> =
                group.all(*field).iter().map(|column| self.layout.name(*column)).collect();
            (!columns.is_empty()).then(|| format!("{name} = {}", columns.join(" or ")))
        };
        let mut columns =
            self.words.fields.iter().filter_map(of_field).collect::<Vec<_>>().join(", ");
        if self.layout.groups.len() > 1 {
            columns += &format!("; and alike for {} more", self.layout.groups.len() - 1);
        }
        let shape = self.layout.shape.map(|shape| format!(", in the shape of {}", shape.name));
        let format = format!(
            "{}{}{}",
            self.grid.format,
            header.unwrap_or_default(),
            shape.unwrap_or_default()
        );
        Understood {
            conventions: vec![("format", format), ("columns", columns)],
            notes: self.layout.notes.clone(),
            ..Understood::default()
        }
    }

    /// Runs `read` on each group of each row. It gives `None` for a row that holds no value.
    fn gather<T: Record>(
        &self,
        understood: &mut Understood,
        mut read: impl FnMut(&ColumnGroup, Row<'a>, &mut Remarks) -> Result<Option<T>, Rejection>,
    ) -> Result<ByTicker<Sourced<T>>, ReadError> {
        let mut tickers = Tickers::new(self, &mut understood.notes)?;
        let (mut remarks, mut rejected, mut found) =
            (Remarks::default(), Problems::default(), ByTicker::new());
        let no_value = match self.layout.groups.len() {
            1 => "left out for having no value",
            _ => "left out in part, for having no value in some columns",
        };
        for row in self.rows() {
            let mut take = |group: &ColumnGroup| -> Result<(), Rejection> {
                let names = tickers.of(group, row)?;
                if names.is_empty() {
                    remarks.add("left out for being about another ticker", row.number);
                    return Ok(());
                }
                let Some(record) = read(group, row, &mut remarks)? else {
                    remarks.add(no_value, row.number);
                    return Ok(());
                };
                understood.cover(record.day(), record.day());
                understood.rows += 1;
                for name in names {
                    let sourced =
                        Sourced { record: record.clone(), file: self.file, row: row.number };
                    match found.get_mut(name) {
                        Some(rows) => Vec::push(rows, sourced),
                        None => drop(found.insert(name.clone(), vec![sourced])),
                    }
                }
                Ok(())
            };
            // The groups of a row may share a fault, such as its date.
            let faults: Vec<_> = match self.check_width(row) {
                Ok(()) => self.layout.groups.iter().filter_map(|group| take(group).err()).collect(),
                Err(fault) => vec![(None, fault)],
            };
            if let Some((column, reason)) = faults.first() {
                remarks.add("left out by --skip-bad-rows", row.number);
                rejected.add(|| format!("{}: {reason}", self.location(row.number, *column)));
            }
        }
        let repeats =
            self.grid.rows_from(self.layout.first_row).filter(|row| self.repeats_header(*row));
        repeats.for_each(|row| remarks.add("left out for repeating the header", row.number));
        self.footnotes()
            .for_each(|row| remarks.add("left out as notes under the table", row.number));
        (understood.remarks, understood.unit) = (remarks, self.grid.unit);
        understood.tickers = found.keys().cloned().collect();
        found.values_mut().for_each(Vec::shrink_to_fit);
        let rows = counted(rejected.count, "row");
        match (rejected.count, self.options.skip_bad_rows) {
            (0, _) => {}
            (_, true) => understood.notes.push(format!(
                "{rows} left out as unreadable:{}",
                rejected.listed().replace('\n', "\n    ")
            )),
            (_, false) => return Err(ReadError::BadRows(rejected)),
        }
        Ok(found)
    }

    /// A separator too many or too few would put a cell under the wrong name.
    fn check_width(&self, row: Row<'_>) -> Result<(), RowFault> {
        let named = self.layout.names.iter().rposition(|name| !name.is_empty());
        let width = named.map_or(self.layout.names.len(), |last| last + 1);
        let is_long = row.cells().skip(self.layout.names.len()).any(|cell| !cell.is_empty());
        let is_short = row.len() < width && row.cells().skip(1).any(|cell| !is_missing(cell));
        if self.grid.separator.is_none() || !(is_long || is_short) {
            return Ok(());
        }
        let cells = row.len();
        Err(if is_long {
            RowFault::TooManyCells { cells, width }
        } else {
            RowFault::TooFewCells { cells, width }
        })
    }
}
