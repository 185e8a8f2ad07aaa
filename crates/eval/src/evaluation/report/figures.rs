//! The geometry of the report's two figures. The template draws them, so that its style applies.

use serde::Serialize;

use crate::evaluation::measure::Measured;
use crate::evaluation::policy::Role;
use crate::evaluation::summary::Summary;
use crate::page::axis::{Axis, Tick};
use crate::page::section::{evidence, interval};

/// A line has no more points than a plot has room for.
const MAX_POINTS: usize = 600;

#[derive(Serialize)]
pub(super) struct Equity {
    caption: &'static str,
    ends: [String; 2],
    ticks: Vec<Tick>,
    lines: Vec<Line>,
}

#[derive(Serialize)]
struct Line {
    name: String,
    points: String,
}

/// A bound is left out: it would flatten all the others.
pub(super) fn equity(summary: &Summary, measured: &Measured) -> Equity {
    let (caption, ends, mut curves): (_, _, Vec<(String, Vec<f64>)>) = match &summary.walk_forward {
        Some(span) => {
            let curves =
                span.accounts.iter().map(|account| (account.name.clone(), account.curve.clone()));
            (
                "The account's gain, in percent",
                [span.start.clone(), span.end.clone()],
                curves.collect(),
            )
        }
        None => {
            let curves = summary.policies.iter().zip(&measured.tallies);
            let curves = curves.map(|(policy, tally)| (policy.name.clone(), tally.curve()));
            let last = format!("step {}", measured.tallies[0].curve_changes.len());
            ("The mean gain in a period, in percent", ["start".to_owned(), last], curves.collect())
        }
    };
    curves.retain(|(name, _)| {
        !summary.policies.iter().any(|policy| policy.role == Role::Bound && policy.name == *name)
    });
    let axis = Axis::spanning(curves.iter().flat_map(|(_, curve)| curve).map(|value| value - 1.0));
    let line = |(name, curve): (String, Vec<f64>)| {
        let last = curve.len() - 1;
        let days = (0..last).step_by(curve.len().div_ceil(MAX_POINTS)).chain([last]);
        let point = |day: usize| {
            format!(
                "{:.2},{:.2}",
                100.0 * day as f64 / last.max(1) as f64,
                100.0 - axis.place(curve[day] - 1.0)
            )
        };
        Line { name, points: days.map(point).collect::<Vec<_>>().join(" ") }
    };
    Equity { caption, ends, ticks: axis.ticks(), lines: curves.into_iter().map(line).collect() }
}

#[derive(Serialize)]
pub(super) struct Intervals {
    zero: f64,
    ticks: Vec<Tick>,
    rows: Vec<IntervalRow>,
}

#[derive(Serialize)]
struct IntervalRow {
    name: String,
    versus: &'static str,
    text: String,
    evidence: String,
    /// The interval's low end, its mean and its high end.
    places: [f64; 3],
}

pub(super) fn intervals(summary: &Summary) -> Intervals {
    let competitors = summary.policies.iter().filter(|policy| policy.role == Role::Competitor);
    let rows = competitors.flat_map(|policy| {
        [(policy, "cash", policy.vs_cash), (policy, "buy-and-hold", policy.vs_buy_and_hold)]
    });
    let axis = Axis::spanning(
        rows.clone().flat_map(|(_, _, gap)| [gap.ci_low, gap.mean, gap.ci_high]).flatten(),
    );
    let rows = rows.filter_map(|(policy, versus, gap)| {
        let places = [gap.ci_low.or(gap.mean)?, gap.mean?, gap.ci_high.or(gap.mean)?]
            .map(|value| axis.place(value));
        Some(IntervalRow {
            name: policy.name.clone(),
            versus,
            text: interval(gap),
            evidence: evidence(gap.evidence),
            places,
        })
    });
    Intervals { zero: axis.place(0.0), ticks: axis.ticks(), rows: rows.collect() }
}
