//! Gaps, impossible bars and jumps.

use jiff::civil::Weekday;
use stocker_data::Manifest;
use stocker_market::{Bar, Date};

use super::warnings::{Finding, Kind};
use crate::dates::days_between;
use crate::record::Record;

/// Markets close for up to two weekdays beside a weekend.
const LONGEST_PAUSE_DAYS: i64 = 5;
/// Vendors round each price on its own.
const ROUNDING: f64 = 1e-6;
/// A move of this factor overnight is reported, whether or not it is a usual split's.
pub(super) const JUMP: f64 = 1.8;
const USUAL_RATIOS: [f64; 17] =
    [1.5, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0, 10.0, 12.0, 15.0, 20.0, 25.0, 30.0, 40.0, 50.0, 100.0];

/// The bars are judged as they will be played, with their declared splits.
pub(crate) fn bars(ticker: &str, stored: &[Bar], manifest: &Manifest) -> Vec<Finding> {
    let mut stored = stored.to_vec();
    stored.sort_by(Bar::order);
    let mut findings = single_bars(&stored);
    manifest.adjust(ticker, &mut stored);
    findings.extend(jumps(ticker, &stored, manifest));
    findings
}

pub(super) fn single_bars(stored: &[Bar]) -> Vec<Finding> {
    let mut findings = calendar(stored);
    findings.extend(stored.iter().filter_map(impossible));
    let weekends: Vec<_> = stored
        .iter()
        .filter(|bar| matches!(bar.date.weekday(), Weekday::Saturday | Weekday::Sunday))
        .collect();
    findings.extend(weekends.first().map(|first| Finding {
        kind: Kind::Calendar,
        day: first.date,
        what: format!(
            "a bar on a weekend, of {} in all; if the market is shut then, the dates are wrong (--time-zone, --date-order)",
            weekends.len()
        ),
    }));
    findings
}

pub(super) fn jumps(ticker: &str, adjusted: &[Bar], manifest: &Manifest) -> Vec<Finding> {
    let is_declared = |before: &Bar, bar: &Bar| {
        manifest
            .stock_splits(ticker)
            .iter()
            .any(|split| before.date < split.date && split.date <= bar.date)
    };
    let pairs = adjusted.windows(2);
    pairs.filter_map(|pair| jump(&pair[0], &pair[1], is_declared(&pair[0], &pair[1]))).collect()
}

pub(crate) fn calendar<T: Record>(rows: &[T]) -> Vec<Finding> {
    let mut rows: Vec<_> = rows.iter().map(T::day).collect();
    rows.sort_unstable();
    let gap = |pair: &[Date]| {
        let (before, day) = (pair[0], pair[1]);
        let days = days_between(before, day);
        (days > LONGEST_PAUSE_DAYS).then(|| Finding {
            kind: Kind::Gap,
            day,
            what: format!("a gap of {days} days since {before}"),
        })
    };
    let gaps: Vec<_> = rows.windows(2).filter_map(gap).collect();
    if gaps.len() < 3 || 2 * gaps.len() < rows.len() {
        return gaps;
    }
    let what = "the rows are not daily, with a gap after most; if each is dated by its period, and not by its release, it shows the future";
    vec![Finding { kind: Kind::Calendar, day: rows[0], what: what.to_owned() }]
}

fn impossible(bar: &Bar) -> Option<Finding> {
    let Bar { date, open, high, low, close, .. } = *bar;
    let is_outside = |price: f64| price < low * (1.0 - ROUNDING) || price > high * (1.0 + ROUNDING);
    let what = match [("open", open), ("close", close)]
        .into_iter()
        .find(|(_, price)| is_outside(*price))?
    {
        _ if high < low => format!("an impossible bar: the high, {high}, is below the low, {low}"),
        (name, price) => format!(
            "an impossible bar: the {name}, {price}, is outside the low and high, {low} to {high}"
        ),
    };
    Some(Finding { kind: Kind::Impossible, day: date, what })
}

fn jump(before: &Bar, bar: &Bar, is_declared: bool) -> Option<Finding> {
    let size = |price: f64| (before.close / price).max(price / before.close);
    // Real falls of a third are commoner than splits of 3 for 2, so those must fit closely.
    let fits = |ratio: &f64| {
        [bar.open, bar.close].iter().any(|price| {
            (size(*price) / ratio - 1.0).abs() < if *ratio < JUMP { 0.02 } else { 0.08 }
        })
    };
    let usual = USUAL_RATIOS.into_iter().find(fits).filter(|ratio| size(bar.close) > 0.85 * ratio);
    if usual.is_none() && size(bar.close) < JUMP {
        return None;
    }
    let (day, ratio) = (
        bar.date,
        usual.map(|n| if bar.close < before.close { format!("{n}") } else { format!("1/{n}") }),
    );
    let advice = match ratio {
        _ if is_declared => "with its declared split; are the prices adjusted already?".to_owned(),
        Some(ratio) => format!(
            "like an unadjusted split; if it is one, import with --stock-split {day}={ratio}"
        ),
        None => format!("like a wrong price or an unadjusted split (--stock-split {day}=RATIO)"),
    };
    let what =
        format!("the close jumps by {:+.0}%, {advice}", 100.0 * (bar.close / before.close - 1.0));
    Some(Finding { kind: Kind::Jump, day, what })
}
