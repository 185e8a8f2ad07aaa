//! What was understood of a file, for the user to check.

use std::collections::{BTreeMap, BTreeSet};

use stocker_market::Date;

use crate::error::{counted, some_of};

#[derive(Clone, Debug, Default)]
pub struct Understood {
    pub file: String,
    /// Pairs such as `dates` and `day, month, year`.
    pub conventions: Vec<(&'static str, String)>,
    pub rows: usize,
    pub range: Option<(Date, Date)>,
    pub tickers: BTreeSet<String>,
    /// All that was left out, filled in or assumed, in the whole file and in single rows.
    pub notes: Vec<String>,
    pub(crate) remarks: Remarks,
    /// What the numbers of its rows count.
    pub(crate) unit: &'static str,
}

impl Understood {
    pub(crate) fn cover(&mut self, from: Date, to: Date) {
        self.range =
            Some(self.range.map_or((from, to), |(first, last)| (first.min(from), last.max(to))));
    }
}

/// The rows that one thing happened to, by what happened.
#[derive(Clone, Debug, Default)]
pub(crate) struct Remarks(BTreeMap<&'static str, Vec<u32>>);

impl Remarks {
    pub fn each(&self) -> impl Iterator<Item = (&'static str, &Vec<u32>)> {
        self.0.iter().map(|(what, rows)| (*what, rows))
    }

    pub fn add(&mut self, what: &'static str, row: u32) {
        let rows = self.0.entry(what).or_default();
        rows.extend(Some(row).filter(|row| rows.last() != Some(row)));
    }
}

/// Files that were read alike are told of together.
pub fn summarise(files: &[Understood]) -> String {
    let mut groups: Vec<Vec<&Understood>> = Vec::new();
    let is_alike = |a: &Understood, b: &Understood| {
        // An example of a date is not a convention.
        let plain = |(name, how): &(&'static str, String)| {
            (*name, how.replace(|c: char| c.is_ascii_digit(), ""))
        };
        a.conventions.iter().map(plain).eq(b.conventions.iter().map(plain))
    };
    for file in files {
        match groups.iter_mut().find(|group| is_alike(group[0], file)) {
            Some(group) => group.push(file),
            None => groups.push(vec![file]),
        }
    }
    groups.iter().map(|group| describe(group)).collect()
}

fn describe(group: &[&Understood]) -> String {
    let mut all = Understood::default();
    let mut notes: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    for file in group {
        all.rows += file.rows;
        all.tickers.extend(file.tickers.iter().cloned());
        file.range.into_iter().for_each(|(from, to)| all.cover(from, to));
        file.notes.iter().for_each(|note| notes.entry(note).or_default().push(&file.file));
    }
    let mut text = some_of(group.iter().map(|file| &file.file), 3);
    if group.len() > 1 {
        text += &format!(" ({} files)", group.len());
    }
    text += &format!(": {}", counted(all.rows, "row"));
    if let Some((from, to)) = all.range {
        text += &format!(" of {}, from {from} to {to}", some_of(&all.tickers, 5));
    }
    for (name, how) in &group[0].conventions {
        text += &format!("\n  {:9}{how}", format!("{name}:"));
    }
    for (note, files) in notes {
        let which = (files.len() < group.len()).then(|| format!(" ({})", some_of(files, 3)));
        text += &format!("\n  note:    {note}{}", which.unwrap_or_default());
    }
    let kinds: BTreeSet<_> = group.iter().flat_map(|file| file.remarks.0.keys()).collect();
    for what in kinds {
        let files = group.iter().filter_map(|file| Some((file, file.remarks.0.get(what)?)));
        let count = files.clone().map(|(_, rows)| rows.len()).sum();
        let places = files.map(|(file, rows)| {
            let name = if group.len() > 1 { format!(" of {}", file.file) } else { String::new() };
            format!("{} {}{name}", file.unit, some_of(rows, 10))
        });
        text += &format!("\n  note:    {} {what}: {}", counted(count, "row"), some_of(places, 2));
    }
    text + "\n"
}
