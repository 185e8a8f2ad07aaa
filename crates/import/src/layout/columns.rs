//! The general rule for which columns could hold each field.

use std::collections::BTreeMap;

use super::error::LayoutError;
use super::header::{Header, column_number};
use super::nested::{Level, is_anothers};
use super::owners::Heading;
use super::shapes::Shape;
use super::ticker_column::{Verdict, judge};
use crate::dates::{is_clock, looks_like_date, looks_like_written_date};
use crate::error::quoted;
use crate::names::{Field, Vocabulary, is_adjusted, is_one_of, is_same, simplified};
use crate::options::Table;
use crate::symbols::is_currency;

/// A column that could hold a field. The least is the likeliest.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Candidate {
    /// How far a nested key is from the row's own.
    pub distance: usize,
    pub rank: usize,
    pub column: usize,
}

pub(super) struct Columns {
    /// The likeliest first. A field that `--map` leaves out has an empty list.
    pub by_field: BTreeMap<Field, Vec<Candidate>>,
    pub notes: Vec<String>,
}

impl Columns {
    pub fn find(
        header: &Header<'_>,
        headings: &[Heading<'_>],
        shape: Option<&Shape>,
        words: &Vocabulary,
    ) -> Result<Self, LayoutError> {
        let mut finder = Finder {
            header,
            headings,
            words,
            found: Self { by_field: BTreeMap::new(), notes: Vec::new() },
        };
        finder.take_mapped()?;
        shape.into_iter().for_each(|shape| finder.take_shape(shape));
        let named = finder.usual_names();
        finder.take_dates(&named);
        finder.take_named(named);
        match words.table {
            Table::Prices => {
                finder.take_quoted_close();
                finder.take_volume_with_a_unit();
            }
            Table::Forums => finder.drop_others_title(),
            _ => {}
        }
        finder.take_unnamed_tickers();
        Ok(finder.found)
    }

    pub fn all(&self, field: Field) -> impl Iterator<Item = usize> {
        self.by_field.get(&field).into_iter().flatten().map(|candidate| candidate.column)
    }

    pub fn is_used(&self, column: usize) -> bool {
        self.by_field.values().flatten().any(|candidate| candidate.column == column)
    }
}

/// Each step leaves alone the fields and the columns that an earlier one has settled.
struct Finder<'a> {
    header: &'a Header<'a>,
    headings: &'a [Heading<'a>],
    words: &'a Vocabulary,
    found: Columns,
}

impl Finder<'_> {
    fn take_mapped(&mut self) -> Result<(), LayoutError> {
        for (field, _) in &self.words.fields {
            let Some(name) = self.words.mapped.get(field) else { continue };
            let columns = self.called(name);
            if columns.is_empty() && !name.is_empty() {
                return Err(LayoutError::NoSuchColumn {
                    column: quoted(name),
                    columns: self.header.listed(),
                });
            }
            self.found.by_field.insert(*field, columns.into_iter().map(certain).collect());
        }
        Ok(())
    }

    fn take_shape(&mut self, shape: &Shape) {
        for (field, name) in shape.columns {
            self.settle(*field, self.called(name).into_iter().map(certain).collect());
        }
    }

    /// The columns of this name, or else the one of this number.
    fn called(&self, name: &str) -> Vec<usize> {
        let all = || 0..self.headings.len();
        let having = |is_it: &dyn Fn(&str) -> bool| {
            let columns: Vec<_> = all()
                .filter(|at| is_it(self.header.names[*at]) || is_it(self.headings[*at].name))
                .collect();
            (!columns.is_empty() && !name.is_empty()).then_some(columns)
        };
        having(&|other| other == name)
            .or_else(|| having(&|other| is_same(other, name)))
            .unwrap_or_else(|| {
                column_number(name).filter(|at| all().contains(at)).into_iter().collect()
            })
    }

    fn usual_names(&self) -> BTreeMap<Field, Vec<Candidate>> {
        let names = || self.headings.iter().map(|heading| heading.name);
        let level = self.words.table.text().map(|_| Level::of(names(), self.words));
        // C alone is Citigroup, and beside O, H and L it is the close.
        let has_initials = self.headings.len() < 20
            && ["O", "H", "L"].iter().all(|initial| names().any(|name| name == *initial));
        let is_a_ticker = |name: &str| !has_initials && matches!(name.as_bytes(), [b'A'..=b'Z']);
        let mut named: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for (column, name) in names().enumerate().filter(|(_, name)| !is_a_ticker(name)) {
            let keys =
                level.as_ref().map_or_else(|| vec![(0, name)], |level| level.keys(name).collect());
            for (distance, key) in keys {
                for &(field, rank) in self.words.usual(key) {
                    let columns = named.entry(field).or_default();
                    columns.extend(self.could_hold(column, field).then_some(Candidate {
                        distance,
                        rank,
                        column,
                    }));
                }
            }
        }
        named.values_mut().for_each(|columns| {
            columns.sort_unstable();
            columns.dedup_by_key(|candidate| candidate.column);
        });
        named
    }

    /// A name such as `time` or `period` means different things, by its cells.
    fn could_hold(&self, column: usize, field: Field) -> bool {
        let mut sample = self.header.sample(column);
        match field {
            Field::Time => sample.next().is_some_and(is_clock),
            Field::PeriodStart | Field::PeriodEnd => {
                sample.any(looks_like_date) || self.header.rows().next().is_none()
            }
            // Beside a close, an amount is the day's turnover. A percentage is a yield.
            Field::Value if self.words.table == Table::Dividends => {
                let (name, names) = (self.header.names[column], &self.header.names);
                let is_turnover = is_one_of(name, "amount value")
                    && names.iter().any(|name| is_one_of(name, "close"));
                !is_turnover && !name.contains('%') && !sample.any(|cell| cell.ends_with('%'))
            }
            Field::Period => !sample.any(looks_like_date),
            _ => true,
        }
    }

    /// A column of dates is known by its name and its cells, or else by either.
    fn take_dates(&mut self, named: &BTreeMap<Field, Vec<Candidate>>) {
        let named = named.get(&Field::Date).map_or(&[][..], Vec::as_slice);
        let holds = |column, test: fn(&str) -> bool| self.header.sample(column).any(test);
        let mut both: Vec<_> =
            named.iter().copied().filter(|it| holds(it.column, looks_like_date)).collect();
        if self.words.table.text().is_none() {
            // Another may be the end of a period.
            let best = both.first().map(|it| it.rank);
            both.retain(|it| Some(it.rank) == best);
        }
        self.settle(Field::Date, both);
        if !self.found.by_field.contains_key(&Field::Date) {
            let by_cells = self.unused().filter(|column| self.holds_unnamed_dates(*column));
            // A text is dated by the latest of them.
            let most = if self.words.table.text().is_some() { usize::MAX } else { 1 };
            self.settle(Field::Date, by_cells.take(most).map(certain).collect());
            self.settle(Field::Date, named.first().copied().into_iter().collect());
        }
    }

    fn holds_unnamed_dates(&self, column: usize) -> bool {
        let (name, mut sample) = (self.header.names[column], self.header.sample(column));
        match self.words.table {
            _ if name.is_empty() => sample.any(|cell| {
                looks_like_written_date(cell) || cell.len() == 8 && looks_like_date(cell)
            }),
            // These have several kinds of date, of which the wrong one shows the future.
            Table::Dividends | Table::Fundamentals => false,
            _ => !is_anothers(name) && sample.any(looks_like_written_date),
        }
    }

    /// One column may serve two fields here, as a summary stands in for a missing headline.
    fn take_named(&mut self, mut named: BTreeMap<Field, Vec<Candidate>>) {
        named.values_mut().for_each(|columns| columns.retain(|it| !self.found.is_used(it.column)));
        for (field, columns) in named.into_iter().filter(|(_, columns)| !columns.is_empty()) {
            self.found.by_field.entry(field).or_insert(columns);
        }
    }

    /// Beside an adjusted close, the quoted one tells how to scale the other prices.
    fn take_quoted_close(&mut self) {
        let name = |at: usize| self.headings[at].name;
        if !self.found.all(Field::Close).next().is_some_and(|at| is_adjusted(name(at))) {
            return;
        }
        let as_a_close = |column| {
            let rank = self.words.rank(name(column), Field::Close)?;
            Some(Candidate { rank, ..certain(column) })
        };
        let mut closes: Vec<_> =
            self.unused().filter(|at| !is_adjusted(name(*at))).filter_map(as_a_close).collect();
        closes.sort_unstable();
        self.settle(Field::QuotedClose, closes);
    }

    /// As in `Volume BTC`.
    fn take_volume_with_a_unit(&mut self) {
        let with_a_unit = self.unused().filter_map(|column| {
            let unit = simplified(self.headings[column].name).strip_prefix("volume")?.to_owned();
            let is_a_unit = unit.len() <= 8
                && !unit.contains(|c: char| !c.is_alphabetic())
                && !is_one_of(&unit, "ma avg change ratio");
            is_a_unit.then(|| Candidate {
                rank: usize::from(is_currency(&unit) || is_one_of(&unit, "currency to")),
                ..certain(column)
            })
        });
        let volume = with_a_unit.min().into_iter().collect();
        self.settle(Field::Volume, volume);
    }

    /// A title that lies deeper than the post is that of a link or an app.
    fn drop_others_title(&mut self) {
        let nearest = |field| self.found.by_field.get(&field)?.first().map(|it| it.distance);
        if nearest(Field::Title).zip(nearest(Field::Text)).is_some_and(|(title, text)| title > text)
        {
            self.found.by_field.remove(&Field::Title);
        }
    }

    fn take_unnamed_tickers(&mut self) {
        let is_known = self.found.by_field.contains_key(&Field::Ticker)
            || self.words.table == Table::Macro
            || self.headings.iter().any(|heading| heading.ticker.is_some());
        if is_known {
            return;
        }
        let unused: Vec<_> =
            self.unused().filter(|at| !is_anothers(self.header.names[*at])).collect();
        let mut doubtful = None;
        for column in unused {
            match judge(self.header, column, self.words) {
                Verdict::Tickers => return self.settle(Field::Ticker, vec![certain(column)]),
                Verdict::Doubtful => doubtful = doubtful.or(Some(column)),
                Verdict::Other => {}
            }
        }
        self.found.notes.extend(doubtful.filter(|_| self.words.table.text().is_some()).map(|column| {
            let name = quoted(self.header.names[column]);
            format!("every row is filed under one ticker, though the column {name} may name other companies (--map ticker=COLUMN)")
        }));
    }

    fn unused(&self) -> impl Iterator<Item = usize> {
        (0..self.headings.len()).filter(|column| !self.found.is_used(*column))
    }

    fn settle(&mut self, field: Field, mut columns: Vec<Candidate>) {
        columns.retain(|it| !self.found.is_used(it.column));
        if !columns.is_empty() {
            self.found.by_field.entry(field).or_insert(columns);
        }
    }
}

fn certain(column: usize) -> Candidate {
    Candidate { column, ..Candidate::default() }
}
