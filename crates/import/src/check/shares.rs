use std::collections::BTreeMap;

use jiff::ToSpan;
use stocker_data::{FiledFigure, Manifest, StockSplit};
use stocker_market::{Bar, Figure};

use super::bars::JUMP;
use super::warnings::{Finding, Kind};
use crate::record::Record;

/// A split shows in the filings as a jump in net income over earnings per share. Unless it is
/// declared, the yields before it are wrong by its ratio, which foretells it.
pub(crate) fn shares(
    ticker: &str,
    filed: &[FiledFigure],
    bars: Option<&Vec<Bar>>,
    manifest: &Manifest,
) -> Vec<Finding> {
    let Some(first_bar) = bars.into_iter().flatten().map(|bar| bar.date).min() else {
        return Vec::new();
    };
    let a_year_before = first_bar.saturating_sub(1.year());
    let named = |name: &'static str| {
        let rows = filed.iter().filter(move |row| row.figure.name == name);
        rows.map(|row| ((row.day(), row.figure.period_end), row.figure.value))
    };
    let incomes: BTreeMap<_, _> = named(Figure::NET_INCOME).collect();
    // A few cents a share are mostly rounding.
    let counts = named(Figure::EPS).filter(|(_, eps)| eps.abs() >= 0.1).filter_map(
        |(key @ (day, _), eps)| {
            Some((
                day,
                incomes.get(&key)? / eps
                    * StockSplit::shares_since(day, manifest.all_splits(ticker)),
            ))
        },
    );
    let counts =
        Vec::from_iter(counts.filter(|(_, count)| *count > 0.0).collect::<BTreeMap<_, _>>());
    // One odd quarter is no split, so both filings before must differ from both that follow.
    let jump = |at: usize| {
        let (before, after) =
            (&counts[at.saturating_sub(2)..at], &counts[at..counts.len().min(at + 2)]);
        let differs = |old: f64| after.iter().all(|(_, new)| (new / old).max(old / new) >= JUMP);
        let (day, ratio) = (counts[at].0, counts[at].1 / counts[at - 1].1);
        (day > a_year_before && before.iter().all(|(_, old)| differs(*old))).then(|| Finding {
            kind: Kind::Shares,
            day,
            what: format!("its filings show {ratio:.2} times the shares of before; if that is a split that the prices do not show, list it in adjusted_splits, or earlier earnings yields are wrong"),
        })
    };
    (1..counts.len()).filter_map(jump).collect()
}
