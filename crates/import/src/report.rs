//! What was understood of a file, for the user to check.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap};

use stocker_market::Date;

use crate::error::{counted, some_of};

/// How many ways of reading the files are spelt out for each convention, and how many notes.
const MOST_WAYS: usize = 3;
const MOST_NOTES: usize = 8;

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
    pub(crate) fn passed_over(file: String, why: &str) -> Self {
        Self { file, notes: vec![why.to_owned()], ..Self::default() }
    }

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

/// One account of all the files, whose length does not grow with their number.
pub fn summarise(files: &[Understood]) -> String {
    let (read, passed_over): (Vec<_>, Vec<_>) =
        files.iter().partition(|file| !file.conventions.is_empty());
    let mut lines = Vec::new();
    if !read.is_empty() {
        lines.push(totals(&read));
        lines.extend(conventions(&read));
        lines.extend(
            notes(&read).into_iter().chain(remarks(&read)).map(|note| format!("  note:    {note}")),
        );
    }
    for (why, files) in commonest(
        passed_over.iter().flat_map(|file| file.notes.iter().map(|why| (why.as_str(), *file))),
    ) {
        lines.push(format!("{}: not read, as {why}", names(&files)));
    }
    lines.iter().map(|line| format!("{line}\n")).collect()
}

fn names(files: &[&Understood]) -> String {
    match files {
        [_] | [_, _] => some_of(files.iter().map(|file| &file.file), 2),
        _ => format!(
            "{} and {} more files",
            some_of(files.iter().take(1).map(|file| &file.file), 1),
            files.len() - 1
        ),
    }
}

fn totals(files: &[&Understood]) -> String {
    let mut all = Understood::default();
    for file in files {
        all.rows += file.rows;
        all.tickers.extend(file.tickers.iter().cloned());
        file.range.into_iter().for_each(|(from, to)| all.cover(from, to));
    }
    let count = if all.tickers.len() > 5 {
        format!(" ({} in all)", all.tickers.len())
    } else {
        String::new()
    };
    let range = all
        .range
        .map(|(from, to)| format!(" of {}{count}, from {from} to {to}", some_of(&all.tickers, 5)));
    format!("{}: {}{}", names(files), counted(all.rows, "row"), range.unwrap_or_default())
}

/// Each different text with the files that have it, the commonest first. Digits, as in an example of
/// a date, make no difference.
fn commonest<'a>(
    texts: impl Iterator<Item = (&'a str, &'a Understood)>,
) -> Vec<(&'a str, Vec<&'a Understood>)> {
    let (mut groups, mut places) = (Vec::<(_, Vec<_>)>::new(), HashMap::new());
    for (text, file) in texts {
        // A note that lists rows is one of a kind.
        let key = if text.contains('\n') {
            text.to_owned()
        } else {
            text.replace(|c: char| c.is_ascii_digit(), "")
        };
        let place = *places.entry(key).or_insert(groups.len());
        if place == groups.len() {
            groups.push((text, Vec::new()));
        }
        groups[place].1.push(file);
    }
    groups.sort_by_key(|(_, files)| Reverse(files.len()));
    groups
}

/// The first `most` texts, each with its files unless they are `all`, and a count of the rest.
fn listed(groups: &[(&str, Vec<&Understood>)], all: usize, most: usize) -> Vec<String> {
    let line = |(text, files): &(&str, Vec<&Understood>)| {
        if files.len() < all { format!("{text} ({})", names(files)) } else { (*text).to_owned() }
    };
    let rest: BTreeSet<_> =
        groups.iter().skip(most).flat_map(|(_, files)| files).map(|file| &file.file).collect();
    let more = rest.first().map(|first| {
        format!(
            "and {} more, in {} such as {first}; import fewer at once to see them",
            groups.len() - most,
            counted(rest.len(), "file")
        )
    });
    groups.iter().take(most).map(line).chain(more).collect()
}

fn conventions(files: &[&Understood]) -> Vec<String> {
    let of_kind = |kind: &'static str| {
        let texts = files.iter().flat_map(|file| {
            file.conventions
                .iter()
                .filter(|(other, _)| *other == kind)
                .map(|(_, how)| (how.as_str(), *file))
        });
        let lines = listed(&commonest(texts), files.len(), MOST_WAYS).into_iter();
        lines.map(move |how| format!("  {:9}{how}", format!("{kind}:")))
    };
    ["format", "columns", "dates", "numbers"].into_iter().flat_map(of_kind).collect()
}

fn notes(files: &[&Understood]) -> Vec<String> {
    let texts = files.iter().flat_map(|file| file.notes.iter().map(|note| (note.as_str(), *file)));
    listed(&commonest(texts), files.len(), MOST_NOTES)
}

fn remarks(files: &[&Understood]) -> Vec<String> {
    let kinds: BTreeSet<_> = files.iter().flat_map(|file| file.remarks.0.keys()).collect();
    let remark = |what: &&str| {
        let having = files.iter().filter_map(|file| Some((file, file.remarks.0.get(what)?)));
        let count = having.clone().map(|(_, rows)| rows.len()).sum();
        let places = having.map(|(file, rows)| {
            let name = if files.len() > 1 { format!(" of {}", file.file) } else { String::new() };
            format!("{} {}{name}", file.unit, some_of(rows, 10))
        });
        format!("{} {what}: {}", counted(count, "row"), some_of(places, 2))
    };
    kinds.into_iter().map(remark).collect()
}
