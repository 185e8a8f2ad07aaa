//! Takes names, dates and levels out of text.

use std::sync::Arc;

use stocker_market::{Dataset, Mention, Names, Stock, words};

const MONTHS: [&str; 12] = [
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
];
/// After one of these, a percentage is a change and not a level.
const MOVES: [&str; 14] = [
    "up", "down", "by", "rose", "fell", "jumped", "dropped", "gained", "lost", "rises", "falls",
    "jumps", "drops", "gains",
];

/// After one of these, "May" is the month even in a headline.
const BEFORE_A_MONTH: [&str; 16] = [
    "in", "of", "for", "on", "since", "until", "through", "by", "from", "to", "and", "early",
    "mid", "late", "last", "next",
];

#[derive(Debug, Default)]
pub(super) struct Scrubber {
    names: Names,
    /// What each stock of `names` is called instead.
    aliases: Vec<String>,
}

/// The stock's peers, each with what a mask calls it.
pub(super) fn aliased_peers<'a>(
    dataset: &'a Dataset,
    stock: &'a Stock,
) -> impl Iterator<Item = (String, &'a Arc<Stock>)> {
    let peers = stock.profile.peers.iter().filter_map(|peer| dataset.stocks.get(peer));
    ('A'..='Z').map(|letter| format!("PEER-{letter}")).zip(peers)
}

impl Scrubber {
    /// It hides the stock as `alias`, and its peers too.
    pub fn new(dataset: &Dataset, stock: &Stock, alias: &str) -> Self {
        let mut scrubber = Self::default();
        scrubber.hide(stock, alias.to_owned());
        aliased_peers(dataset, stock).for_each(|(alias, peer)| scrubber.hide(peer, alias));
        scrubber
    }

    pub fn hide(&mut self, stock: &Stock, alias: String) {
        self.names.add(&stock.ticker, &stock.profile);
        self.aliases.push(alias);
    }

    pub fn scrub(&self, text: &str) -> String {
        let text = self.without_names(&without_links(text));
        let chunks: Vec<_> = text.split(' ').collect();
        let scrub_at = |(at, chunk): (usize, &&str)| {
            let (before, after) =
                (at.checked_sub(1).map(|at| chunks[at]), chunks.get(at + 1).copied());
            if tells_no_level(chunk, before, after) || is_the_verb_may(chunk, before, after) {
                (*chunk).to_owned()
            } else {
                self.scrub_words(chunk)
            }
        };
        chunks.iter().enumerate().map(scrub_at).collect::<Vec<_>>().join(" ")
    }

    fn without_names(&self, text: &str) -> String {
        let (mut hidden, mut done, mut last) = (String::new(), 0, None);
        for Mention { at, stock } in self.names.find(text) {
            let between = &text[done..at.start];
            // A company beside its product would otherwise be its alias twice.
            if last != Some(stock) || ![" ", "-"].contains(&between) {
                hidden.extend([between, &self.aliases[stock]]);
            }
            (done, last) = (at.end, Some(stock));
        }
        hidden + &text[done..]
    }

    fn scrub_words(&self, chunk: &str) -> String {
        let (mut text, mut done) = (String::new(), 0);
        for at in words(chunk) {
            text.push_str(&chunk[done..at.start]);
            done = at.end;
            let is_an_alias =
                || self.aliases.iter().any(|alias| chunk[at.start..].starts_with(alias));
            match &chunk[at.clone()] {
                // The parts of 1,234.50 become one mark, whose length says nothing.
                word if word.contains(char::is_numeric) => match text.as_bytes() {
                    [.., b'#', b'.' | b',' | b'-'] => drop(text.pop()),
                    [.., b'#'] => {}
                    _ => text.push('#'),
                },
                _ if text.ends_with('$') && !is_an_alias() => text.push_str("OTHER"),
                word if is_month(word) => text.push_str("[month]"),
                word => text.push_str(word),
            }
        }
        text + &chunk[done..]
    }
}

/// With single spaces, and without what is left of a last word that was cut off, which may be most of a name.
fn without_links(text: &str) -> String {
    let mut chunks: Vec<_> = text.split_whitespace().collect();
    if let Some(last) =
        chunks.last_mut().filter(|last| last.ends_with('…') || last.ends_with("..."))
    {
        *last = "…";
    }
    let is_link = |chunk: &&mut &str| chunk.contains("://") || chunk.starts_with("www.");
    chunks.iter_mut().filter(is_link).for_each(|link| *link = "[link]");
    chunks.join(" ")
}

fn is_month(word: &str) -> bool {
    let is_capitalised = word.starts_with(char::is_uppercase);
    let is_short = |month: &str| {
        is_capitalised
            && (word.eq_ignore_ascii_case(&month[..3]) || word.eq_ignore_ascii_case("sept"))
    };
    // In lower case, "may" and "march" are verbs.
    !["may", "march"].contains(&word)
        && MONTHS.iter().any(|month| month.eq_ignore_ascii_case(word) || is_short(month))
}

/// As in "Why Shares May Rise".
fn is_the_verb_may(chunk: &str, before: Option<&str>, after: Option<&str>) -> bool {
    let leads_a_month = |word: &str| {
        word.ends_with(char::is_numeric)
            || BEFORE_A_MONTH.iter().any(|known| known.eq_ignore_ascii_case(word))
    };
    chunk == "May"
        && before.is_some_and(|word| !leads_a_month(word))
        && after.is_some_and(|word| word.starts_with(char::is_uppercase))
}

/// Whether `chunk` is a change, such as "up 3.1%" and "7 basis points", or a term such as "52-week".
fn tells_no_level(chunk: &str, before: Option<&str>, after: Option<&str>) -> bool {
    let is_small = |text: &str| {
        text.len() <= 5 && text.parse::<f64>().is_ok_and(|number| number.abs() < 1000.0)
    };
    let chunk = chunk.trim_end_matches([',', '.', ';', ':']);
    let follows_a_move =
        before.is_some_and(|word| MOVES.iter().any(|known| known.eq_ignore_ascii_case(word)));
    let is_change = chunk.strip_suffix('%').is_some_and(is_small)
        || (is_small(chunk) && after == Some("basis"));
    let is_term = chunk.split_once('-').is_some_and(|(count, unit)| {
        is_small(count) && ["K", "Q", "day", "week", "month", "year"].contains(&unit)
    });
    (follows_a_move && is_change) || is_term
}

#[cfg(test)]
mod tests {
    use stocker_market::{Bar, Date};

    use super::*;

    #[test]
    fn names_dates_and_levels_go_and_changes_stay() {
        let bar = Bar { date: Date::ZERO, open: 1.0, high: 1.0, low: 1.0, close: 1.0, volume: 0.0 };
        let mut stock = Stock::new("ON".into(), vec![bar]).unwrap();
        (stock.profile.company, stock.profile.aliases) =
            (Some("Intel Widgets, Inc.".into()), vec!["Émile".into(), "FB".into()]);
        let scrubber = Scrubber::new(&Dataset::default(), &stock, "X-Y");
        let cases = [
            ("ON gapped down 3.2% on news", "X-Y gapped down 3.2% on news"),
            ("Intel Widgets beats; INTEL's boss ÉMILE cheers", "X-Y beats; X-Y's boss X-Y cheers"),
            ("$on $AMD #IntelInside intelligence", "$X-Y $OTHER #X-Y intelligence"),
            ("#deleteintelnow #FBDown @intelsupport, fb", "#X-Y #X-Y @X-Y, X-Y"),
            ("Target $1,234.50 by March 2019, FY18 Q3", "Target $# by [month] #, # #"),
            (
                "CPI inflation rose to 8.5% a year, from 7.9%",
                "CPI inflation rose to #% a year, from #%",
            ),
            ("the 2-year yield fell 7 basis points", "the 2-year yield fell 7 basis points"),
            (
                "Why Shares May Rise In May, says Marc in june",
                "Why Shares May Rise In [month], says Marc in [month]",
            ),
            ("a 52-week high, an 8-K, up 2018", "a 52-week high, an 8-K, up #"),
            ("see https://x.example/2018/intel about Int…", "see [link] about …"),
        ];
        for (text, expected) in cases {
            assert_eq!(scrubber.scrub(text), expected);
        }
    }
}
