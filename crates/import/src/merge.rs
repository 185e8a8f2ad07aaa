//! Joins new rows to a table's. The outcome does not depend on the order of either.

use std::cmp::Ordering;
use std::fmt;

use stocker_data::ByTicker;
use stocker_schema::text::one_line;

use crate::error::{ImportError, Problems, counted};
use crate::record::{Record, Sourced};

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Tally {
    added: usize,
    replaced: usize,
    present: usize,
    outdated: usize,
    repeated: usize,
}

impl Tally {
    pub fn changed_anything(&self) -> bool {
        self.added + self.replaced > 0
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} added", counted(self.added, "row"))?;
        let rest = [
            (self.replaced, "replaced"),
            (self.present, "already there"),
            (self.outdated, "kept with their stored score, label or summary (--replace)"),
            (self.repeated, "collapsed as duplicates"),
        ];
        rest.iter()
            .filter(|(count, _)| *count > 0)
            .try_for_each(|(count, what)| write!(f, ", {count} {what}"))
    }
}

/// `place` names a file's row. With `replace`, a new row beats a stored one, and a later file an earlier.
pub(crate) fn merge<T: Record>(
    stored: &mut ByTicker<T>,
    incoming: &ByTicker<Sourced<T>>,
    replace: bool,
    place: &dyn Fn(u32, u32) -> String,
) -> Result<Tally, ImportError> {
    let (mut tally, mut contradictions, mut conflicts) =
        (Tally::default(), Problems::default(), Problems::default());
    for (ticker, new) in incoming {
        let rows = stored.entry(ticker.clone()).or_default();
        rows.sort_by(T::order);
        let (old_count, mut new): (_, Vec<_>) = (rows.len(), new.iter().collect());
        rows.reserve_exact(new.len());
        new.sort_by(|a, b| a.record.order(&b.record));
        let clash = |new: &Sourced<T>, old: &T, old_place: &str| {
            let (ticker, day, at) = (one_line(ticker), new.record.day(), place(new.file, new.row));
            format!(
                "{at}: {ticker} on {day} is {}, but {old_place} has {}",
                new.record.values(),
                old.values()
            )
        };
        for group in new.chunk_by(|a, b| a.record.order(&b.record).is_eq()) {
            let mut kept = group[0];
            for &other in &group[1..] {
                let describe = || clash(other, &kept.record, &place(kept.file, kept.row));
                match other.record.preference(&kept.record) {
                    Some(Ordering::Less) => kept = other,
                    Some(_) => {}
                    None if other.file == kept.file => contradictions.add(describe),
                    None if replace => kept = other,
                    None => conflicts.add(describe),
                }
            }
            tally.repeated += group.len() - 1;
            match rows[..old_count].binary_search_by(|old| old.order(&kept.record)) {
                Ok(at) if rows[at] == kept.record || rows[at].completes(&kept.record) => {
                    tally.present += 1
                }
                Ok(at) if replace || kept.record.completes(&rows[at]) => {
                    (rows[at], tally.replaced) = (kept.record.clone(), tally.replaced + 1)
                }
                Ok(at) if rows[at].preference(&kept.record).is_some() => tally.outdated += 1,
                Ok(at) => conflicts.add(|| clash(kept, &rows[at], "the dataset")),
                Err(_) => {
                    rows.push(kept.record.clone());
                    tally.added += 1;
                }
            }
        }
        rows.sort_by(T::order);
    }
    let refusals = [
        (contradictions, T::ONE_ONLY),
        (conflicts, "rows that differ from them; --replace keeps the new ones"),
    ];
    let refusal = refusals.into_iter().find(|(problems, _)| problems.count > 0);
    refusal.map_or(Ok(tally), |(problems, why)| {
        Err(ImportError::Refused(format!(
            "{} in conflict with {why}:{}",
            counted(problems.count, "row"),
            problems.listed()
        )))
    })
}
