//! Chooses the few rows of text that are most worth reading at a close.
//!
//! It is given only rows that were out by then. A post's score plays no part, since votes come later.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap};
use std::ops::Range;

use crate::names::{Names, words};

/// Only so many of the latest rows are weighed, so that a flood cannot slow a step.
pub(crate) const MOST_WEIGHED: usize = 1000;
/// Only the start of a long text is compared.
const MOST_WORDS: usize = 100;
/// A text with this many cashtags is a list, and about none of them.
const CASHTAGS_IN_A_LIST: usize = 4;
/// A text that adds one of these to another is no repeat of it.
const DENIALS: [&str; 12] = [
    "no",
    "not",
    "never",
    "false",
    "fake",
    "wrong",
    "denies",
    "denied",
    "correction",
    "update",
    "withdrawn",
    "cancelled",
];

pub(crate) struct Candidate<'a> {
    pub text: &'a str,
    pub summary: &'a str,
    /// It came out after the close before.
    pub is_new: bool,
    /// The same words on another day are another event, as with a filing.
    pub is_a_record: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Subject {
    List,
    Unnamed,
    InSummary,
    Company,
}

/// The first telling of something.
struct Story<'a> {
    row: usize,
    is_new: bool,
    subject: Subject,
    /// Its words in their order, as numbers that stand for them.
    told: Vec<usize>,
    words: BTreeSet<usize>,
    summary: &'a str,
}

/// The indices of the best `count` of `rows`, which are oldest first, in order.
pub(crate) fn best(rows: &[Candidate<'_>], names: &Names, count: usize) -> Vec<usize> {
    let stories = stories(rows, names);
    let (new, mut old): (Vec<_>, Vec<_>) = stories.iter().partition(|story| story.is_new);
    old.sort_by_key(|story| Reverse((story.subject, story.row)));
    let new = most_topical(new, surges(&stories), count);
    // Older stories about the company take turns with new ones that do not name it.
    let mut turns: HashMap<_, usize> = HashMap::new();
    let place = |story: &Story<'_>| {
        let tier = match (story.subject, story.is_new) {
            (Subject::Company | Subject::InSummary, true) => 0,
            (Subject::Company | Subject::InSummary, false) | (Subject::Unnamed, true) => 1,
            (Subject::Unnamed, false) => 2,
            (Subject::List, true) => 3,
            (Subject::List, false) => 4,
        };
        let turn = turns.entry((tier, story.is_new)).or_default();
        *turn += 1;
        (tier, *turn, story.is_new, story.row)
    };
    let mut places: Vec<_> = new.into_iter().chain(old).map(place).collect();
    places.sort_unstable();
    let mut chosen: Vec<_> = places.into_iter().take(count).map(|(.., row)| row).collect();
    chosen.sort_unstable();
    chosen
}

/// The best first. A word counts for less each time that it is told, so that the next story says something else.
fn most_topical<'a>(
    mut left: Vec<&'a Story<'a>>,
    mut surges: Vec<f64>,
    count: usize,
) -> Vec<&'a Story<'a>> {
    let next = || {
        let topicality = |story: &Story<'_>| {
            story.words.iter().map(|word| surges[*word]).sum::<f64>().ceil() as u64
        };
        let best = (0..left.len())
            .max_by_key(|at| (left[*at].subject, topicality(left[*at]), left[*at].row))?;
        left[best].words.iter().for_each(|word| surges[*word] /= 2.0);
        Some(left.swap_remove(best))
    };
    std::iter::from_fn(next).take(count).collect()
}

fn stories<'a>(rows: &[Candidate<'a>], names: &Names) -> Vec<Story<'a>> {
    let mut numbers: HashMap<_, _> = DENIALS.into_iter().map(str::to_owned).zip(0..).collect();
    let mut stories = Vec::<Story<'a>>::new();
    for (row, candidate) in rows.iter().enumerate() {
        let number = |word| {
            let next = numbers.len();
            *numbers.entry(word).or_insert(next)
        };
        let told: Vec<_> = own_words(candidate.text).map(number).collect();
        let Candidate { summary, is_new, is_a_record, .. } = *candidate;
        if is_a_record || !stories.iter().any(|story| story.is_repeated_by(&told, summary)) {
            let words = told.iter().copied().collect();
            stories.push(Story {
                row,
                is_new,
                subject: subject(candidate, names),
                told,
                words,
                summary,
            });
        }
    }
    stories
}

impl Story<'_> {
    /// One text holds the other word for word, and little besides. Any change within it, of a word,
    /// a sign or the order, may turn its meaning round.
    fn is_repeated_by(&self, told: &[usize], summary: &str) -> bool {
        let (short, long) =
            if told.len() <= self.told.len() { (told, &*self.told) } else { (&*self.told, told) };
        let denials = |words: &[usize]| words.iter().filter(|word| **word < DENIALS.len()).count();
        2 * long.len() <= 3 * short.len()
            && (0..=long.len() - short.len()).any(|at| long[at..].starts_with(short))
            && denials(long) == denials(short)
            // A column may have the same headline every day.
            && summary.bytes().zip(self.summary.bytes()).take(40).all(|(one, other)| one == other)
    }
}

/// In lower case, without what a repost adds or cuts: its mark, handles, tags, links and a last half word.
fn own_words(text: &str) -> impl Iterator<Item = String> {
    let is_added = |chunk: &&str| {
        ["RT", "MT", "via"].contains(chunk)
            || chunk.contains("://")
            || chunk.trim_start_matches(['"', '“', '(', '.']).starts_with(['@', '#'])
            || chunk.ends_with('…')
    };
    let chunks = text.split_whitespace().filter(move |chunk| !is_added(chunk));
    let signed = |chunk: &str, word: Range<usize>| {
        let has_sign = word.start == 1 && chunk.starts_with(['+', '-']);
        chunk[word.start - usize::from(has_sign)..word.end].to_lowercase()
    };
    chunks.flat_map(move |chunk| words(chunk).map(move |word| signed(chunk, word))).take(MOST_WORDS)
}

fn subject(Candidate { text, summary, .. }: &Candidate<'_>, names: &Names) -> Subject {
    let cashtags = text.split('$').skip(1).filter(|rest| rest.starts_with(char::is_alphabetic));
    let is_named = |text: &str| !names.find(&text[..text.floor_char_boundary(1000)]).is_empty();
    if cashtags.count() >= CASHTAGS_IN_A_LIST {
        Subject::List
    } else if is_named(text) {
        Subject::Company
    } else if is_named(summary) {
        Subject::InSummary
    } else {
        Subject::Unnamed
    }
}

/// How much commoner each word is in the other new stories than in the older ones. So the topic of
/// the day stands out, and words that are always there count for nothing.
fn surges(stories: &[Story<'_>]) -> Vec<f64> {
    let last_word = stories.iter().flat_map(|story| &story.words).max();
    let (mut counts, mut totals) = (vec![[0, 0]; last_word.map_or(0, |word| word + 1)], [0, 0]);
    for story in stories {
        let weight = i64::from(story.subject != Subject::List);
        totals[usize::from(story.is_new)] += weight;
        for word in &story.words {
            counts[*word][usize::from(story.is_new)] += weight;
        }
    }
    let [all_old, all_new] = totals;
    let surge = |[old, new]: [i64; 2]| (((new - 1) * all_old - old * all_new).max(0)) as f64;
    counts.into_iter().map(surge).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::profile::Profile;

    /// A text is new if it begins with a star, and its summary follows a bar.
    fn chosen<'a>(texts: &[&'a str], count: usize) -> Vec<&'a str> {
        let row = |text: &&'a str| Candidate {
            text: text.trim_start_matches('*').split('|').next().unwrap(),
            summary: text.split('|').nth(1).unwrap_or_default(),
            is_new: text.starts_with('*'),
            is_a_record: text.contains("filed"),
        };
        let names = Names::of("ACME", &Profile::default());
        best(&texts.iter().map(row).collect::<Vec<_>>(), &names, count)
            .into_iter()
            .map(|at| texts[at])
            .collect()
    }

    #[test]
    fn a_story_is_told_once_by_its_first_row() {
        let first = "Acme beats the estimates for its third quarter, and lifts guidance";
        let others = [
            "*Acme misses the estimates for its third quarter, and lifts guidance",
            "ACME filed",
            "*ACME filed",
        ];
        let repeats = [
            "*RT @a: Acme beats the estimates for its third quarter, and lif…",
            "*Wow! ACME BEATS the estimates for its third quarter and lifts guidance https://x.example/1 #stocks",
        ];
        assert_eq!(
            chosen(&[&[first], &repeats[..], &others].concat(), 10),
            [&[first], &others[..]].concat()
        );
    }

    #[test]
    fn a_reversal_is_no_repeat() {
        let pairs = [
            ["FDA will approve the drug", "*FDA will not approve the drug"],
            ["Acme to merge with Beta Corp", "*Acme scraps plan to merge with Beta Corp"],
            ["Acme to merge with Beta Corp", "*Acme to merge with Beta Corp? Denied"],
            ["Broker moves Acme from Sell to Buy", "*Broker moves Acme from Buy to Sell"],
            ["Acme sales +5%", "*Acme sales -5%"],
            ["Why Acme is moving|It won a contract", "*Why Acme is moving|Its chief has left"],
        ];
        pairs.iter().for_each(|pair| assert_eq!(chosen(pair, 10), pair));
    }

    #[test]
    fn new_rows_about_the_company_come_first_and_lists_last() {
        let texts = [
            "rain",
            "Acme hires",
            "Acme builds",
            "*Acme warns",
            "*snow",
            "*hail",
            "*$ACME $B $C $D",
        ];
        assert_eq!(chosen(&texts, 1), ["*Acme warns"]);
        assert_eq!(chosen(&texts, 3), ["Acme builds", "*Acme warns", "*hail"]);
        assert_eq!(chosen(&texts, 6), texts[..6]);
    }

    #[test]
    fn the_topic_of_the_day_beats_the_latest_remark() {
        let texts = [
            "Acme is the stock",
            "Acme again",
            "*Acme has record earnings",
            "*Earnings set a record at Acme",
            "*Acme is the one for me",
        ];
        assert_eq!(chosen(&texts, 2), texts[2..4]);
    }
}
