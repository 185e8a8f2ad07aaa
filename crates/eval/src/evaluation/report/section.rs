//! A table of text, and how figures are written in one.

use serde::Serialize;

use crate::evaluation::stats::Interval;

pub(super) const UNDEFINED: &str = "n/a";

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
    pub(super) fn new<const N: usize>(
        title: &str,
        note: &'static str,
        header: [&str; N],
        rows: impl IntoIterator<Item = [String; N]>,
    ) -> Self {
        let (header, rows) =
            (header.map(str::to_owned).into(), rows.into_iter().map(Vec::from).collect());
        Self { title: title.to_owned(), note, header, rows, is_detail: false }
    }

    pub(super) fn detail(self) -> Self {
        Self { is_detail: true, ..self }
    }
}

pub(super) fn figure(value: impl Into<Option<f64>>, format: impl Fn(f64) -> String) -> String {
    value.into().map_or_else(|| UNDEFINED.to_owned(), format)
}

pub(super) fn gain(value: impl Into<Option<f64>>) -> String {
    figure(value, |value| format!("{:+.2}%", 100.0 * value))
}

pub(super) fn share(value: impl Into<Option<f64>>) -> String {
    figure(value, |value| format!("{:.1}%", 100.0 * value))
}

pub(super) fn ratio(value: impl Into<Option<f64>>) -> String {
    figure(value, |value| format!("{value:.2}"))
}

pub(super) fn p_value(value: Option<f64>) -> String {
    figure(value, |p| if p < 0.001 { "<0.001".to_owned() } else { format!("{p:.3}") })
}

pub(super) fn evidence(value: impl Into<Option<f64>>) -> String {
    figure(value, |value| match value {
        ..0.01 => "<0.01".to_owned(),
        // Rounded down, so that a figure which falls short never reads as enough.
        ..1000.0 => format!("{:.2}", (100.0 * value).floor() / 100.0),
        ..1e6 => format!("{:.0}", value.floor()),
        _ => ">1000000".to_owned(),
    })
}

/// In percentage points.
pub(super) fn interval(interval: Interval) -> String {
    interval_in(interval, |value| format!("{:+.2}", 100.0 * value))
}

pub(super) fn interval_in(interval: Interval, format: fn(f64) -> String) -> String {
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
