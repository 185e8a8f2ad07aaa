//! Finds what a mask leaves in a dataset's text that tells one stock's from the others'.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap, HashSet};

use stocker_market::{Dataset, NewsItem, Stock, words};
use stocker_schema::text::some_of;

use super::text::Scrubber;

/// A term must be in this many different texts of a stock to tell of it, and in more if there are many.
const FEWEST_TEXTS: usize = 3;
/// And this many times likelier there than in the texts of the other stocks.
const LIKELIER: usize = 30;
/// What the mask itself writes.
const MARKS: [&str; 5] = ["STOCK", "PEER", "OTHER", "link", "month"];

/// What is left in one stock's masked text.
#[derive(Debug)]
pub struct Leaks {
    pub ticker: String,
    /// Telling terms that are written like names, the commonest first. They could be aliases.
    pub names: Vec<String>,
    /// The other telling words, which are its trade's more than its own.
    pub topics: Vec<String>,
    /// The closes at which it has published text to show.
    pub observations: usize,
    /// Those that show one of `names`.
    pub leaking: usize,
}

/// `None` unless one of `stocks` has text, and no name for a mask to hide.
pub fn unnamed_text_warning<'a>(stocks: impl IntoIterator<Item = &'a Stock>) -> Option<String> {
    let unnamed = stocks.into_iter().filter(|stock| stock.has_text_but_no_names());
    let tickers: BTreeSet<_> = unnamed.map(|stock| &stock.ticker).collect();
    (!tickers.is_empty()).then(|| {
        format!(
            "The mask hides only the ticker in the text of {}, since manifest.toml gives no company or aliases. `stocker data check --mask` offers some.",
            some_of(tickers, 10)
        )
    })
}

/// One for each stock that has published text.
pub fn find_leaks(dataset: &Dataset) -> Vec<Leaks> {
    let texts: Vec<_> =
        dataset.stocks.values().map(|stock| MaskedTexts::of(dataset, stock)).collect();
    let mut everywhere = Counts::default();
    texts.iter().flat_map(MaskedTexts::distinct).for_each(|text| everywhere.add(text));
    let leaks = |texts: &MaskedTexts<'_>| {
        let mut own = Counts::default();
        texts.distinct().into_iter().for_each(|text| own.add(text));
        let (names, topics): (Vec<_>, _) =
            own.telling(&everywhere).into_iter().partition(|term| everywhere.is_a_name(term));
        let (observations, leaking) =
            texts.count_closes(dataset, &names.iter().map(String::as_str).collect());
        let names = names.iter().map(|name| own.terms[name].written.clone()).collect();
        Leaks { ticker: texts.stock.ticker.clone(), names, topics, observations, leaking }
    };
    texts.iter().filter(|texts| !texts.masked.is_empty()).map(leaks).collect()
}

struct MaskedTexts<'a> {
    stock: &'a Stock,
    /// By the text as it was published.
    masked: HashMap<&'a str, String>,
}

impl<'a> MaskedTexts<'a> {
    fn of(dataset: &Dataset, stock: &'a Stock) -> Self {
        let scrubber = Scrubber::new(dataset, stock, MARKS[0]);
        let news = stock.news.all().iter().filter(|row| row.item.source != NewsItem::FILING);
        let all = news.map(|row| &row.item.headline).chain(&stock.summaries);
        let all = all
            .chain(stock.posts.all().iter().map(|row| &row.item.text))
            .filter(|text| !text.is_empty());
        Self { stock, masked: all.map(|text| (text.as_str(), scrubber.scrub(text))).collect() }
    }

    fn distinct(&self) -> BTreeSet<&str> {
        self.masked.values().map(String::as_str).collect()
    }

    /// How many closes show published text, and how many of those show one of `names`.
    fn count_closes(&self, dataset: &Dataset, names: &HashSet<&str>) -> (usize, usize) {
        let leaks =
            |text: &String| terms(text).iter().any(|term| names.contains(&*term.to_lowercase()));
        let at_close = |index| {
            let seen = self.stock.at(index);
            let news = seen.shown_news(&dataset.text).into_iter();
            let news = news.flat_map(|shown| [shown.row.item.headline.as_str(), shown.summary]);
            let posts = seen
                .shown_posts(&dataset.text)
                .into_iter()
                .map(|shown| shown.row.item.text.as_str());
            let masked: Vec<_> =
                news.chain(posts).filter_map(|text| self.masked.get(text)).collect();
            (!masked.is_empty()).then(|| masked.into_iter().any(leaks))
        };
        let closes: Vec<_> = (0..self.stock.bars().len()).filter_map(at_close).collect();
        (closes.len(), closes.iter().filter(|leaks| **leaks).count())
    }
}

/// Its words, and its pairs of capitalised words.
fn terms(text: &str) -> Vec<&str> {
    let is_own = |word: &str| word.chars().count() > 2 && !MARKS.contains(&word);
    let words: Vec<_> = words(text).filter(|word| is_own(&text[word.clone()])).collect();
    let pairs = words.array_windows().filter(|[first, second]| {
        &text[first.end..second.start] == " "
            && [first, second].iter().all(|word| text[word.start..].starts_with(char::is_uppercase))
    });
    let pairs = pairs.map(|[first, second]| first.start..second.end);
    words.iter().cloned().chain(pairs).map(|term| &text[term]).collect()
}

#[derive(Default)]
struct Counts {
    texts: usize,
    /// By the term in lower case.
    terms: HashMap<String, Term>,
}

#[derive(Default)]
struct Term {
    /// How many texts have it, and how many have it in lower case.
    texts: usize,
    in_lower_case: usize,
    /// With a capital, if it ever has one.
    written: String,
}

impl Counts {
    fn add(&mut self, text: &str) {
        self.texts += 1;
        let distinct: HashMap<_, _> =
            terms(text).into_iter().map(|term| (term.to_lowercase(), term)).collect();
        for (key, written) in distinct {
            let is_lower = key == written;
            let term = self.terms.entry(key).or_default();
            term.texts += 1;
            term.in_lower_case += usize::from(is_lower);
            if !is_lower && term.written.is_empty() {
                written.clone_into(&mut term.written);
            }
        }
    }

    /// A headline gives any word a capital, so a pair is a name only if one of its words is.
    fn is_a_name(&self, term: &str) -> bool {
        term.split(' ')
            .filter_map(|word| self.terms.get(word))
            .any(|word| 10 * word.in_lower_case < word.texts)
    }

    /// The commonest first. A word gives way to a pair that it is nearly always part of.
    fn telling(&self, everywhere: &Self) -> Vec<String> {
        let other_texts = everywhere.texts - self.texts;
        let tells = |(key, term): &(&String, &Term)| {
            let elsewhere = everywhere.terms[*key].texts - term.texts;
            term.texts >= FEWEST_TEXTS.max(self.texts.isqrt() / 4)
                && term.texts * other_texts >= LIKELIER * elsewhere * self.texts
                && (!key.contains(' ') || everywhere.is_a_name(key))
        };
        let mut telling: Vec<_> = self
            .terms
            .iter()
            .filter(tells)
            .map(|(key, term)| (Reverse(term.texts), key.as_str()))
            .collect();
        telling.sort_unstable();
        let mut outdone = HashSet::new();
        for (Reverse(texts), pair) in telling.iter().filter(|(_, key)| key.contains(' ')) {
            let is_mostly_paired =
                |word: &&str| self.terms.get(*word).is_some_and(|word| 4 * texts >= 3 * word.texts);
            let parts: Vec<_> = pair.split(' ').filter(is_mostly_paired).collect();
            outdone.extend(if parts.is_empty() { vec![*pair] } else { parts });
        }
        telling
            .into_iter()
            .filter(|(_, key)| !outdone.contains(key))
            .map(|(_, key)| key.to_owned())
            .collect()
    }
}
