//! Rows of prices.

use stocker_market::{Bar, BarError};

use super::cells::Conventions;
use super::error::{ReadError, RowFault};
use super::{Read, Rejection, Sheet};
use crate::grid::Row;
use crate::layout::ColumnGroup;
use crate::names::{Field, is_adjusted, is_one_of};
use crate::report::Remarks;

const BAR_FIELDS: [Field; 5] = [Field::Open, Field::High, Field::Low, Field::Close, Field::Volume];

pub(crate) fn read_prices(sheet: &Sheet<'_>) -> Read<Bar> {
    let mut understood = sheet.describe();
    let numbers = [&BAR_FIELDS[..], &[Field::QuotedClose]].concat();
    let reader =
        BarReader { sheet, conventions: Conventions::decide(sheet, &numbers, &mut understood)? };
    understood.notes.extend(reader.notes());
    let bars =
        sheet.gather(&mut understood, |group, row, remarks| reader.bar(group, row, remarks))?;
    let group = &sheet.layout.groups[0];
    if reader.is_adjusted(group, Field::Close) {
        let all = || bars.values().flatten().map(|row| row.record);
        let is_apart = |bar: &Bar| match group.first(Field::High) {
            Some(_) => bar.close < 0.999 * bar.low || bar.close > 1.001 * bar.high,
            None => (bar.open / bar.close - 1.0).abs() > 0.15,
        };
        if 10 * all().filter(is_apart).count() > all().count() {
            return Err(ReadError::HalfAdjusted);
        }
    }
    Ok((bars, understood))
}

struct BarReader<'a> {
    sheet: &'a Sheet<'a>,
    conventions: Conventions,
}

impl BarReader<'_> {
    fn notes(&self) -> Vec<String> {
        let (layout, words) = (self.sheet.layout, self.sheet.words);
        let lacks = |field: &Field| layout.groups.iter().any(|group| group.first(*field).is_none());
        let stand_in = |field| {
            let (name, value) =
                (words.own_name(field), if field == Field::Volume { "0" } else { "the close" });
            format!("there is no {name} column, so it is set to {value} (--map {name}=COLUMN)")
        };
        let mut notes: Vec<_> = BAR_FIELDS.into_iter().filter(lacks).map(stand_in).collect();
        if self.is_adjusted(&layout.groups[0], Field::Close) {
            let scaled = if lacks(&Field::QuotedClose) {
                ""
            } else {
                "; the open, high and low are scaled with it"
            };
            notes.push(format!("the close is an adjusted one, and so differs from the price quoted on its day{scaled}"));
        } else if layout
            .names
            .iter()
            .any(|name| is_one_of(name, "dividends dividend divcash dividendamount"))
        {
            notes.push("its dividends are not read here; `stocker data import dividends` takes them from the same file".to_owned());
        }
        notes
    }

    fn is_adjusted(&self, group: &ColumnGroup, field: Field) -> bool {
        group.first(field).is_some_and(|column| is_adjusted(&self.sheet.layout.names[column]))
    }

    /// A column of an unusual name was chosen to go with the close.
    fn is_quoted(&self, group: &ColumnGroup, field: Field) -> bool {
        let is_usual = |word: &str| self.sheet.words.rank(word, field).is_some();
        let name = group.first(field).map_or("", |column| &self.sheet.layout.names[column]);
        !is_adjusted(name)
            && (name.is_empty()
                || is_usual(name)
                || name.split(['.', '_', ' ', '-', ':']).any(is_usual))
    }

    fn bar(
        &self,
        group: &ColumnGroup,
        row: Row<'_>,
        remarks: &mut Remarks,
    ) -> Result<Option<Bar>, Rejection> {
        let date = self.conventions.days.read(group, row)?;
        let [open, high, low, close] = [Field::Open, Field::High, Field::Low, Field::Close]
            .map(|field| self.price(group, row, field, remarks));
        let (open, high, low, close) = (open?, high?, low?, close?);
        let volume = self.conventions.number(group, row, Field::Volume)?;
        let Some(close) = close else {
            let is_blank = [open, high, low] == [None; 3] || volume == Some(0.0);
            return if is_blank {
                Ok(None)
            } else {
                Err((group.first(Field::Close), RowFault::NoClose))
            };
        };
        let factor = match group.first(Field::QuotedClose) {
            None => 1.0,
            column => {
                close
                    / self
                        .price(group, row, Field::QuotedClose, remarks)?
                        .ok_or((column, RowFault::NoQuotedClose))?
            }
        };
        let [open, high, low] =
            [(open, Field::Open), (high, Field::High), (low, Field::Low)].map(|(price, field)| {
                if price.is_none() && group.first(field).is_some() {
                    remarks
                        .add("with the close in place of a missing open, high or low", row.number);
                }
                price.map_or(close, |price| {
                    if factor == 1.0 || !self.is_quoted(group, field) {
                        price
                    } else {
                        price * factor
                    }
                })
            });
        // CRSP's code for no volume is -99.
        let volume = volume.filter(|volume| *volume >= 0.0 || !self.marks_midpoints());
        if volume.is_none() && group.first(Field::Volume).is_some() {
            remarks.add("with 0 in place of a missing volume", row.number);
        }
        let bar = Bar { date, open, high, low, close, volume: volume.unwrap_or_default() };
        bar.check()
            .map(|()| Some(bar))
            .map_err(|fault| (self.column_of(&fault, group), RowFault::Bar(fault)))
    }

    /// Vendors write 0 for a price that there was none of, as on a day of a halt.
    fn price(
        &self,
        group: &ColumnGroup,
        row: Row<'_>,
        field: Field,
        remarks: &mut Remarks,
    ) -> Result<Option<f64>, Rejection> {
        // In a lone column of closes, nothing shows that a 0 is meant so.
        let is_lone = || {
            self.sheet.layout.groups.len() == 1
                && BAR_FIELDS.iter().filter_map(|field| group.first(*field)).count() == 1
        };
        Ok(match self.conventions.number(group, row, field)? {
            Some(0.0) if !is_lone() => None,
            Some(price) if price < 0.0 && self.marks_midpoints() => {
                remarks.add("with a minus sign dropped, which marks a quote's midpoint on a day without a trade", row.number);
                Some(-price)
            }
            price => price,
        })
    }

    fn marks_midpoints(&self) -> bool {
        self.sheet.layout.shape.is_some_and(|shape| shape.marks_midpoints)
    }

    fn column_of(&self, fault: &BarError, group: &ColumnGroup) -> Option<usize> {
        let is_at_fault = |field: &Field| match fault {
            BarError::Price { column, .. } => *column == self.sheet.words.own_name(*field),
            _ => *field == Field::Volume,
        };
        BAR_FIELDS
            .into_iter()
            .find(is_at_fault)
            .and_then(|field| group.first(field))
            .or(group.first(Field::Close))
    }
}
