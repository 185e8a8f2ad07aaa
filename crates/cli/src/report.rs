//! Tables, warnings and progress bars, for people.

use comfy_table::{CellAlignment, Row, Table, presets};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use stocker_council::{RoleUsage, Usage};
use stocker_env::{Catalog, unnamed_text_warning};
use stocker_eval::evaluation::Section;
use stocker_schema::text::{one_line, some_of};

use crate::process::{note, print};

/// What a run played, its tables but for the detailed ones, and its warnings.
pub(crate) fn show_results(
    played: &str,
    sections: Vec<Section>,
    warnings: &[String],
) -> std::io::Result<()> {
    print(format_args!("{}\n", one_line(played)))?;
    for section in sections.into_iter().filter(|section| !section.is_detail) {
        print(format_args!(
            "{}. {}\n{}\n",
            one_line(&section.title),
            section.note,
            table(section.header, 1, section.rows)
        ))?;
    }
    warnings.iter().for_each(|warning| note(format_args!("warning: {}", one_line(warning))));
    Ok(())
}

/// For a run that has something left to play.
pub(crate) fn warn_of_damaged_journal(lines: &[usize]) {
    if !lines.is_empty() {
        let lines = some_of(lines, 10);
        note(format_args!(
            "warning: journal.jsonl is damaged on line {lines}; what it lacks is played again"
        ));
    }
}

/// For a command that is about to mask the catalog's text.
pub(crate) fn warn_of_unnamed_text(catalog: &Catalog) {
    if let Some(warning) =
        unnamed_text_warning(catalog.dataset().stocks.values().map(|stock| &**stock))
    {
        note(format_args!("warning: {}", one_line(&warning)));
    }
}

/// It is drawn only on a terminal.
pub(crate) fn progress_bar(length: u64, unit: &'static str) -> ProgressBar {
    let style = ProgressStyle::with_template("{wide_bar} {pos}/{len} {msg}, {eta} left");
    ProgressBar::new(length)
        .with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()))
        .with_message(unit)
}

/// The same for a download, whose length may not be known.
pub(crate) fn bytes_bar(length: Option<u64>) -> ProgressBar {
    let (bar, template) = match length {
        Some(length) => (ProgressBar::new(length), "{wide_bar} {bytes}/{total_bytes}, {eta} left"),
        None => (ProgressBar::no_length(), "{spinner} {bytes} at {bytes_per_sec}"),
    };
    let style =
        ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar());
    bar.with_style(style).with_finish(ProgressFinish::AndClear)
}

/// The first `text_columns` columns are text, and the rest are figures.
pub(crate) fn table(
    header: impl Into<Row>,
    text_columns: usize,
    rows: impl IntoIterator<Item = impl IntoIterator<Item = String>>,
) -> String {
    let mut table = Table::new();
    table.load_style(presets::NOTHING).set_header(header);
    table.add_rows(rows.into_iter().map(|row| row.into_iter().map(|cell| one_line(&cell))));
    for (index, column) in table.column_iter_mut().enumerate() {
        column.set_padding((0, 2));
        if index >= text_columns {
            column.set_cell_alignment(CellAlignment::Right);
        }
    }
    table.trim_fmt()
}

pub(crate) fn usage_table(usage: &Usage) -> String {
    let row = |name: &str, role: &RoleUsage| {
        let counts = [
            role.calls,
            role.cache_hits,
            role.abstentions,
            role.prompt_tokens,
            role.completion_tokens,
        ];
        let [calls, hits, abstentions, prompt, completion] = counts.map(|count| count.to_string());
        let latency =
            role.mean_latency().map_or("-".to_owned(), |mean| mean.as_millis().to_string());
        [name.to_owned(), calls, hits, abstentions, prompt, completion, latency]
    };
    let total = usage.values().copied().sum();
    let header = [
        "role",
        "calls",
        "cache hits",
        "abstentions",
        "prompt tokens",
        "completion tokens",
        "mean ms",
    ];
    table(
        header,
        1,
        usage.iter().map(|(role, usage)| row(role.as_str(), usage)).chain([row("total", &total)]),
    )
}
