//! The forms in which a ticker, a company and its aliases may be written.

use std::collections::HashSet;
use std::sync::LazyLock;

use super::words;
use crate::profile::Profile;

/// The endings of a legal name.
const LEGAL: &str = "inc incorporated corp corporation co cos company companies com ltd limited plc group \
    holding holdings sa ag nv se lp llc simulated";

/// So many names begin with one of these that it does not stand for any.
const COMMON_OPENINGS: &str = "advanced air all american applied bank banco best big british canadian capital \
    central china digital dollar eastern electronic energy equity extra fair federal first general global health \
    home international live national new north northern old on pacific public real royal southern standard state \
    steel super taiwan texas trade union united universal us western world";

/// English words that are common in names and tickers. Alone, they do not name a company.
static ORDINARY: LazyLock<HashSet<&str>> =
    LazyLock::new(|| include_str!("ordinary.txt").split_whitespace().collect());

#[derive(Clone, Copy, Debug)]
pub(super) struct Form {
    pub words: usize,
    pub case: Case,
    pub is_ordinary: bool,
}

/// How a form must be written to be the name, and not some other word.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Case {
    Any,
    /// With a capital somewhere, as in "iOS".
    Capitalised,
    Upper,
}

impl Case {
    pub fn allows(self, written: &str) -> bool {
        match self {
            Self::Any => true,
            Self::Capitalised => {
                written.contains(char::is_uppercase) || Self::Upper.allows(written)
            }
            Self::Upper => !written.contains(char::is_lowercase),
        }
    }
}

/// Each form, with its letters and digits in lower case.
pub(super) fn forms_of(ticker: &str, profile: &Profile) -> Vec<(String, Form)> {
    let mut forms = vec![whole(&parts(ticker), true)];
    // "SAP.DE" is written "SAP".
    forms.extend(parts(ticker).get(..1).map(|first| whole(first, true)));
    if let Some(company) = &profile.company {
        forms.extend(of_company(company));
    }
    for alias in &profile.aliases {
        let parts = parts(alias);
        forms.push(whole(&parts, !alias.contains(char::is_lowercase)));
        // A person is known by the surname.
        if let [_, .., last] = parts[..] {
            forms.extend(short(last).filter(|_| last.starts_with(char::is_uppercase)));
        }
    }
    forms.retain(|(key, _)| !key.is_empty());
    forms
}

fn of_company(company: &str) -> Vec<(String, Form)> {
    let all = parts(company);
    let is_legal = |word: &&str| is_in(word, LEGAL);
    let first = usize::from(all.len() > 1 && all[0].eq_ignore_ascii_case("the"));
    // Single letters are what is left of "S.A." and of "'s".
    let core = all.iter().rposition(|word| word.len() > 1 && !is_legal(word)).unwrap_or(first);
    let ends = core.max(first) + 1..=all.len();
    let mut forms: Vec<_> =
        ends.flat_map(|end| [0, first].map(|start| whole(&all[start..end], false))).collect();
    let core = all.get(first..=core).unwrap_or_default();
    forms.extend(core.iter().filter(|word| !is_legal(word)).filter_map(|word| short(word)));
    // "Carrier" and "Marathon" are ordinary words, and yet what those companies are called.
    if let Some(opening) =
        core.first().filter(|word| word.len() > 3 && !is_in(word, COMMON_OPENINGS))
    {
        forms.push(whole(&[opening], false));
    }
    if let ([one, other], true) = (core, company.contains('&')) {
        let initials: String = [one, other].iter().filter_map(|word| word.chars().next()).collect();
        forms.push((
            initials.to_lowercase(),
            Form { words: 2, case: Case::Upper, is_ordinary: true },
        ));
    }
    forms
}

fn is_in(word: &str, list: &str) -> bool {
    list.split_whitespace().any(|known| known.eq_ignore_ascii_case(word))
}

fn parts(name: &str) -> Vec<&str> {
    words(name).map(|word| &name[word]).filter(|word| !word.eq_ignore_ascii_case("and")).collect()
}

fn whole(parts: &[&str], is_symbol: bool) -> (String, Form) {
    let key = parts.concat().to_lowercase();
    // In lower case a short symbol such as ALL may be a word, but FB cannot.
    let could_be_a_word =
        key.len() == 1 || key.len() < 4 && key.contains(['a', 'e', 'i', 'o', 'u', 'y']);
    let is_ordinary = ORDINARY.contains(key.as_str());
    let case = match (is_ordinary || could_be_a_word, is_symbol || parts.len() > 1 && key.len() < 4)
    {
        (false, _) => Case::Any,
        (true, false) => Case::Capitalised,
        (true, true) => Case::Upper,
    };
    (key, Form { words: parts.len(), case, is_ordinary })
}

/// One word of a longer name, if it could stand for the whole.
fn short(word: &str) -> Option<(String, Form)> {
    let key = word.to_lowercase();
    let is_distinct =
        key.len() > 3 && !ORDINARY.contains(key.as_str()) && !key.contains(char::is_numeric);
    // Many names of four letters are words too, as Cook is.
    let case = if key.len() > 4 { Case::Any } else { Case::Capitalised };
    is_distinct.then_some((key, Form { words: 1, case, is_ordinary: false }))
}
