//! Findings, and how many of them are put into words.

use stocker_market::Date;
use stocker_schema::text::one_line;

use crate::error::{MOST_LISTED, some_of};

/// An import of more tickers than this with findings gives only examples.
const FEW_TICKERS: usize = 3;

#[derive(Debug)]
pub(crate) struct Finding {
    pub(super) kind: Kind,
    pub(super) day: Date,
    pub(super) what: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Kind {
    Jump,
    Impossible,
    Gap,
    Calendar,
    Shares,
}

/// Findings in words: for each ticker and kind, how many there are and the first few.
#[derive(Default)]
pub(crate) struct Warnings(Vec<Alike>);

struct Alike {
    ticker: String,
    kind: Kind,
    count: usize,
    first: Vec<String>,
}

impl Warnings {
    pub fn add(
        &mut self,
        ticker: &str,
        mut findings: Vec<Finding>,
        place: impl Fn(Date) -> Option<String>,
    ) {
        let ticker = one_line(ticker);
        findings.sort_by_key(|finding| (finding.kind, finding.day));
        for alike in findings.chunk_by(|a, b| a.kind == b.kind) {
            let first = alike.iter().take(MOST_LISTED).map(|Finding { day, what, .. }| {
                let place = place(*day).map(|place| format!(" ({place})")).unwrap_or_default();
                format!("{ticker} on {day}{place}: {what}")
            });
            self.0.push(Alike {
                first: first.collect(),
                ticker: ticker.clone(),
                kind: alike[0].kind,
                count: alike.len(),
            });
        }
    }

    /// Many of one kind cannot hide another.
    pub(super) fn in_full(self) -> Vec<String> {
        let lines = |Alike { ticker, count, first, .. }| {
            let more = (count > MOST_LISTED)
                .then(|| format!("{ticker}: {} more like that", count - MOST_LISTED));
            Vec::into_iter(first).chain(more)
        };
        self.0.into_iter().flat_map(lines).collect()
    }

    /// In full for a few tickers. For more, it is an example and a count of each kind.
    pub fn briefly(mut self) -> Vec<String> {
        if self.0.chunk_by(|a, b| a.ticker == b.ticker).count() <= FEW_TICKERS {
            return self.in_full();
        }
        self.0.sort_by_key(|alike| alike.kind);
        let line = |kind: &[Alike]| {
            let more = kind.iter().map(|alike| alike.count).sum::<usize>() - 1;
            let tickers = some_of(kind.iter().map(|alike| &alike.ticker), 5);
            let more = (more > 0).then(|| {
                format!("; `stocker data check` lists {more} more like that, of {tickers}")
            });
            format!("{}{}", kind[0].first[0], more.unwrap_or_default())
        };
        self.0.chunk_by(|a, b| a.kind == b.kind).map(line).collect()
    }
}
