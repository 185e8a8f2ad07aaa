//! Finds a company's names in text: as phrases, however they are spaced, and in their short forms.

mod forms;

use std::collections::HashMap;
use std::ops::Range;

use self::forms::{Case, Form, forms_of};
use crate::profile::Profile;

/// What may stand between the words of one name, as in "J.P. Morgan" and "Procter & Gamble".
const JOINERS: &str = " -‑.,&'’+®™";
/// A shorter name is too often the chance beginning, end or sum of other words.
const DISTINCT_LETTERS: usize = 6;
const MOST_WORDS: usize = 16;
const LONGEST_WORD: usize = 64;

/// The names of one or more stocks. Each stock is known by its number in the order of adding.
#[derive(Debug, Default)]
pub struct Names {
    /// By their letters and digits, in lower case.
    forms: HashMap<String, Vec<(Form, usize)>>,
    longest: usize,
    stocks: usize,
}

/// Where a text names a stock.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mention {
    pub at: Range<usize>,
    pub stock: usize,
}

impl Names {
    pub fn of(ticker: &str, profile: &Profile) -> Self {
        let mut names = Self::default();
        names.add(ticker, profile);
        names
    }

    pub fn add(&mut self, ticker: &str, profile: &Profile) {
        for (key, form) in forms_of(ticker, profile) {
            self.longest = self.longest.max(key.len());
            self.forms.entry(key).or_default().push((form, self.stocks));
        }
        self.stocks += 1;
    }

    /// In order, and without overlap. The longest name wins, and then the stock that was added first.
    pub fn find(&self, text: &str) -> Vec<Mention> {
        let words: Vec<_> = words(text).collect();
        let (mut mentions, mut next) = (Vec::new(), 0);
        while let Some(word) = words.get(next) {
            let found = self.phrase(text, &words[next..]).or_else(|| {
                self.within(&text[word.clone()], is_tag(text, word)).map(|stock| (1, stock))
            });
            mentions.extend(found.map(|(count, stock)| Mention {
                at: word.start..words[next + count - 1].end,
                stock,
            }));
            next += found.map_or(1, |(count, _)| count);
        }
        mentions
    }

    /// How many of the first `words` make the longest name, and whose it is.
    fn phrase(&self, text: &str, words: &[Range<usize>]) -> Option<(usize, usize)> {
        let (mut key, mut longest) = (String::new(), None);
        for (at, word) in words.iter().enumerate().take(MOST_WORDS) {
            let gap = at.checked_sub(1).map_or("", |before| &text[words[before].end..word.start]);
            if key.len() >= self.longest
                || gap.len() > 6
                || !gap.chars().all(|c| JOINERS.contains(c))
            {
                break;
            }
            let letters = text[word.clone()].to_lowercase();
            if at > 0 && letters == "and" {
                continue;
            }
            key += &letters;
            let written = &text[words[0].start..word.end];
            let fits = |form: &Form| {
                // "JP Morgan" is JPMorgan, but "service now" is not ServiceNow.
                let is_parted = key.len() >= DISTINCT_LETTERS && Case::Capitalised.allows(written);
                let is_whole = at == 0 || form.words > 1 || is_parted;
                is_whole && (is_tag(text, &words[0]) || form.case.allows(written))
            };
            // "iPhones" and "Boeings". The s after an apostrophe is left for the reader.
            let singular = key.strip_suffix('s').filter(|stem| stem.len() > 3 && letters != "s");
            let plural = || self.stock_of(singular?, |form| form.case == Case::Any && fits(form));
            longest =
                self.stock_of(&key, fits).or_else(plural).map(|stock| (at + 1, stock)).or(longest);
        }
        longest
    }

    /// The stock whose name is run into a longer word, as in "#BuyAcme", "AcmeCare" and "Boeingsaid".
    fn within(&self, word: &str, is_tag: bool) -> Option<usize> {
        let lower = word.to_ascii_lowercase();
        let is_seam = |at: usize| match word.as_bytes().get(at.wrapping_sub(1)..) {
            Some([before, after, rest @ ..]) => {
                let is_a_new_word =
                    before.is_ascii_lowercase() || rest.first().is_some_and(u8::is_ascii_lowercase);
                (after.is_ascii_uppercase() && is_a_new_word)
                    || before.is_ascii_digit() != after.is_ascii_digit()
            }
            _ => true,
        };
        let holds = |part: Range<usize>| {
            let seams = usize::from(is_seam(part.start)) + usize::from(is_seam(part.end));
            let least = match (seams, is_tag) {
                (2, true) => 2,
                (2, false) | (_, true) => 4,
                (1, false) => DISTINCT_LETTERS,
                _ => return None,
            };
            let key = lower.get(part.clone()).filter(|key| key.len() >= least)?;
            self.stock_of(key, |form| {
                !form.is_ordinary && (is_tag || form.case.allows(&word[part.clone()]))
            })
        };
        let length = Some(word.len()).filter(|length| *length <= LONGEST_WORD)?;
        (0..length)
            .flat_map(|start| (start + 1..=length).map(move |end| start..end))
            .find_map(holds)
    }

    fn stock_of(&self, key: &str, fits: impl Fn(&Form) -> bool) -> Option<usize> {
        self.forms.get(key)?.iter().find(|(form, _)| fits(form)).map(|(_, stock)| *stock)
    }
}

/// Where each run of letters and digits is.
pub fn words(text: &str) -> impl Iterator<Item = Range<usize>> {
    let runs = text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    runs.map(|word| {
        let start = word.as_ptr().addr() - text.as_ptr().addr();
        start..start + word.len()
    })
}

/// Cashtags, hashtags and handles are written in any case, and run words together.
fn is_tag(text: &str, word: &Range<usize>) -> bool {
    text[..word.start].ends_with(['$', '#', '@'])
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each case has its names in brackets.
    fn assert_found(ticker: &str, company: &str, aliases: &[&str], cases: &[&str]) {
        let aliases = aliases.iter().map(|alias| (*alias).to_owned()).collect();
        let profile = Profile { company: Some(company.into()), aliases, ..Profile::default() };
        for expected in cases {
            let mut text = expected.replace(['[', ']'], "");
            for Mention { at, .. } in Names::of(ticker, &profile).find(&text).into_iter().rev() {
                text.insert(at.end, ']');
                text.insert(at.start, '[');
            }
            assert_eq!(text, *expected);
        }
    }

    #[test]
    fn a_name_is_a_phrase_and_its_ordinary_words_are_left_alone() {
        let cases = [
            "[The Home Depot, Inc]. is a Home Improvement Company",
            "[home depot]'s site is [HomeDepot].com; [HD] and $[hd]",
        ];
        assert_found("HD", "The Home Depot, Inc.", &[], &cases);
        let cases = ["[American Express] and American Airlines express doubt", "[AmEx] or [amex]"];
        assert_found("AXP", "AMERICAN EXPRESS CO", &["Amex"], &cases);
        assert_found("TGT", "Target Corporation", &[], &["[Target] misses its target"]);
        assert_found("ON", "ON Semiconductor", &[], &["[ON] Is On The Rise, says $[on]"]);
        assert_found(
            "INTC",
            "Intel Corp",
            &[],
            &["[Intel]'s Artificial Intelligence, in tel aviv"],
        );
    }

    #[test]
    fn short_forms_and_other_spellings_are_found() {
        let cases = ["[Procter and Gamble], [P&G], [Procter] or a gamble"];
        assert_found("PG", "The Procter & Gamble Company", &[], &cases);
        let cases = ["[J.P. Morgan], [JPMorganChase], [Dimon]’s and [Jamie Dimon], not Jamie Lee"];
        assert_found("JPM", "JPMorgan Chase & Co.", &["Jamie Dimon"], &cases);
        assert_found(
            "MCD",
            "McDonald's Corporation",
            &[],
            &["[McDonalds], [McDonald’s], [McDonald]"],
        );
        let cases =
            ["[iPhones], [iPhone16], [AppleCare], #[buyapple], not pineapple; [Cook] can cook"];
        assert_found("AAPL", "Apple Inc.", &["iPhone", "Tim Cook"], &cases);
        assert_found(
            "BA",
            "Boeing",
            &["737 MAX"],
            &["[Boeingsaid] its [737 Max] is at max [Boeing]"],
        );
        assert_found(
            "PLTR",
            "Palantir Technologies Inc.",
            &[],
            &["[palantir] has new technologies"],
        );
        assert_found(
            "DIS",
            "The Walt Disney Company",
            &["Bob Chapek"],
            &["[disney] drops [chapek]"],
        );
        assert_found(
            "CARR",
            "Carrier Global Corporation",
            &[],
            &["[Carrier] is no Global carrier"],
        );
        assert_found("NOW", "ServiceNow, Inc.", &[], &["[Service Now] has service now"]);
        assert_found("T", "AT&T Inc.", &[], &["[AT&T], [ATT], or at Tesco"]);
        assert_found("BRK-B", "Émile S.A.", &[], &["[BRK.B], [ÉMILE], plan B"]);
    }
}
