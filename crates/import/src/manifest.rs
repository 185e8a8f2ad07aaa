//! Adds to a manifest, and keeps what its owner wrote, comments included.

use stocker_data::{FORMAT_VERSION, Manifest, StockSplit};
use stocker_market::Date;
use toml_edit::{Array, DocumentMut, InlineTable, Item, Table, TableLike, value};

use crate::error::ImportError;

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Edit {
    /// For rows that an older Stocker would pass over in silence.
    NewestFormat,
    Company {
        ticker: String,
        name: String,
    },
    Split {
        ticker: String,
        split: StockSplit,
    },
    /// For a series that is new to the dataset.
    Series {
        ticker: String,
        name: Option<String>,
        kind: &'static str,
    },
}

/// What the owner must change in the manifest before it can be added to.
#[derive(Debug, thiserror::Error)]
enum EditError {
    #[error(transparent)]
    Toml(#[from] toml_edit::TomlError),
    #[error("{ticker} has a split of {ratio} on {date} already; change it there")]
    OtherSplit { ticker: String, ratio: f64, date: Date },
    #[error("stock_splits must be a list")]
    SplitsAreNoList,
    #[error("[{group}.{key}] must be a table")]
    NoTable { group: &'static str, key: String },
}

pub(crate) fn blank() -> String {
    format!(
        "# Peers, sectors, company names and the splits' dates can be set here too: see docs/data.md.\n\
         format_version = {FORMAT_VERSION}\n\
         time_zone = \"America/New_York\"\n\
         close_time = \"16:00\"\n\
         task_cut = \"shuffled\"\n\
         text_choice = \"ranked\"\n"
    )
}

/// `manifest` is what `text` says.
pub(crate) fn edited(
    text: &str,
    manifest: &Manifest,
    edits: &[Edit],
) -> Result<String, ImportError> {
    if edits.is_empty() {
        return Ok(text.to_owned());
    }
    let refuse = |problem: EditError| ImportError::in_file("manifest.toml", problem);
    let mut document: DocumentMut = text.parse().map_err(|error| refuse(EditError::Toml(error)))?;
    for (at, edit) in edits.iter().enumerate() {
        // `manifest` knows of no earlier edit, so a repeated split would be declared twice.
        if !edits[..at].contains(edit) {
            apply(&mut document, manifest, edit).map_err(refuse)?;
        }
    }
    Ok(document.to_string())
}

fn apply(document: &mut DocumentMut, manifest: &Manifest, edit: &Edit) -> Result<(), EditError> {
    match edit {
        Edit::NewestFormat => {
            if let Some(version) = document.get_mut("format_version").and_then(Item::as_value_mut) {
                let comments = version.decor().clone();
                *version = i64::from(FORMAT_VERSION).into();
                *version.decor_mut() = comments;
            }
        }
        Edit::Company { ticker, name } => {
            section(document, "stocks", ticker)?.entry("company").or_insert(value(name));
        }
        Edit::Series { ticker, name, kind } => {
            let series = section(document, "series", ticker)?;
            series.entry("name").or_insert(value(name.as_ref().unwrap_or(ticker)));
            series.entry("kind").or_insert(value(*kind));
            // Until its owner says that a value is out by the close, it is shown a day late.
            series.entry("after_close").or_insert(value(true));
        }
        Edit::Split { ticker, split } => {
            match manifest.stock_splits(ticker).iter().find(|old| old.date == split.date) {
                Some(old) if old == split => {}
                Some(&StockSplit { ratio, date }) => {
                    return Err(EditError::OtherSplit { ticker: ticker.clone(), ratio, date });
                }
                None => {
                    let mut entry = InlineTable::new();
                    entry.insert("date", split.date.to_string().into());
                    entry.insert("ratio", split.ratio.into());
                    match section(document, "stocks", ticker)?
                        .entry("stock_splits")
                        .or_insert(value(Array::new()))
                    {
                        Item::ArrayOfTables(splits) => splits.push(entry.into_table()),
                        splits => {
                            splits.as_array_mut().ok_or(EditError::SplitsAreNoList)?.push(entry)
                        }
                    }
                }
            }
        }
    }
    Ok(())
}

fn section<'a>(
    document: &'a mut DocumentMut,
    group: &'static str,
    key: &str,
) -> Result<&'a mut dyn TableLike, EditError> {
    let unheaded = || {
        let mut table = Table::new();
        table.set_implicit(true);
        Item::Table(table)
    };
    let parent = document.entry(group).or_insert_with(unheaded);
    let blank = if parent.is_table() { unheaded() } else { value(InlineTable::new()) };
    let entry = parent
        .as_table_like_mut()
        .and_then(|parent| parent.entry(key).or_insert(blank).as_table_like_mut());
    entry.ok_or_else(|| EditError::NoTable { group, key: key.to_owned() })
}
