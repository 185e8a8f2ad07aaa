//! A table of text, and how figures are written in one.

use serde::Serialize;

use crate::stats::Interval;

pub(crate) const UNDEFINED: &str = "n/a";

/// A table whose first column is a name, and whose others are figures.
#[derive(Clone, Debug, Serialize)]
pub struct Section {
    pub title: String,
    pub note: &'static str,
    pub header: Vec<String>,
    pub rows: Vec<Vec<String>>,
    /// Too much for a terminal.
    pub is_detail: bool,
}

impl Section {
    pub(crate) fn new<const N: usize>(
        title: &str,
        note: &'static str,
        header: [&str; N],
        rows: impl IntoIterator<Item = [String; N]>,
    ) -> Self {
        let (header, rows) =
            (header.map(str::to_owned).into(), rows.into_iter().map(Vec::from).collect());
        Self { title: title.to_owned(), note, header, rows, is_detail: false }
    }

    pub(crate) fn detail(self) -> Self {
        Self { is_detail: true, ..self }
    }
}

pub(crate) fn figure(value: impl Into<Option<f64>>, format: impl Fn(f64) -> String) -> String {
    value.into().map_or_else(|| UNDEFINED.to_owned(), format)
}

pub(crate) fn gain(value: impl Into<Option<f64>>) -> String {
    figure(value, |value| format!("{:+.2}%", 100.0 * value))
}

pub(crate) fn share(value: impl Into<Option<f64>>) -> String {
    figure(value, |value| format!("{:.1}%", 100.0 * value))
}

pub(crate) fn ratio(value: impl Into<Option<f64>>) -> String {
    figure(value, |value| format!("{value:.2}"))
}

pub(crate) fn p_value(value: Option<f64>) -> String {
    figure(value, |p| if p < 0.001 { "<0.001".to_owned() } else { format!("{p:.3}") })
}

pub(crate) fn evidence(value: impl Into<Option<f64>>) -> String {
    figure(value, |value| match value {
        ..0.01 => "<0.01".to_owned(),
        // Rounded down, so that a figure which falls short never reads as enough.
        ..1000.0 => format!("{:.2}", (100.0 * value).floor() / 100.0),
        ..1e6 => format!("{:.0}", value.floor()),
        _ => ">1000000".to_owned(),
    })
}

/// In percentage points.
pub(crate) fn interval(interval: Interval) -> String {
    interval_in(interval, |value| format!("{:+.2}", 100.0 * value))
}

pub(crate) fn interval_in(interval: Interval, format: fn(f64) -> String) -> String {
    let points = |value| figure(value, format);
    match interval.ci_low {
        Some(_) => format!(
            "{} [{}, {}]",
            points(interval.mean),
            points(interval.ci_low),
            points(interval.ci_high)
        ),
        None => format!("{} [{UNDEFINED}]", points(interval.mean)),
    }
}

/// In an auction's ticks.
pub(crate) fn profit(interval: Interval) -> String {
    interval_in(interval, |value| format!("{value:.1}"))
}

pub(crate) fn profit_lead(interval: Interval) -> String {
    interval_in(interval, |value| format!("{value:+.1}"))
}
