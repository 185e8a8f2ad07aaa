//! Chooses the days and the stocks of a portfolio of the dataset.

use std::collections::HashSet;
use std::sync::Arc;

use stocker_market::{Dataset, Date, Stock};
use stocker_schema::text::some_of;
use stocker_schema::{Invalid, ResetOptions, Split};

use crate::calendar::{Calendar, Span};
use crate::dates::parse_date;
use crate::hash::scramble;
use crate::setup::Setup;

/// An episode's stocks, and its days. Neither is empty.
pub(super) struct Universe {
    pub stocks: Vec<Arc<Stock>>,
    pub days: Vec<Date>,
}

pub(super) fn choose(setup: &Setup<'_>) -> Result<Universe, Invalid> {
    let Setup { markets, options, .. } = setup;
    let mut stocks = named_stocks(markets.dataset(), options)?;
    let calendar = markets.calendar_like(&stocks);
    let span = match options.split {
        Some(split) => drawn_span(setup, split, calendar)?,
        None => asked_span(options, &stocks)?,
    };
    let later = calendar.days_in(Span { last: Date::MAX, ..span });
    let first = later.first().copied().unwrap_or(span.first);
    if first > span.last {
        let msg = format!("must be a date on or after {first}, the first day");
        return Err(Invalid::field("until", msg, options.until.clone()));
    }
    let trades_first = |stock: &Stock| {
        stock.bars().get(stock.index_from(first)).is_some_and(|bar| bar.date == first)
    };
    match &options.tickers {
        None => stocks.retain(|stock| trades_first(stock)),
        // The day was drawn, so the caller could not know which stocks it has.
        Some(_) if options.split.is_some() => stocks.retain(|stock| stock.is_listed_on(first)),
        Some(_) => {
            if let Some(stock) = stocks.iter().find(|stock| !stock.is_listed_on(first)) {
                let (ticker, from, to) = (&stock.ticker, stock.first_date(), stock.last_date());
                let msg = format!(
                    "{ticker:?} is not listed on {first}, the first day; its bars are from {from} to {to}"
                );
                return Err(Invalid::field("tickers", msg, ticker.as_str()));
            }
        }
    }
    if stocks.is_empty() {
        return Err(Invalid::field(
            "tickers",
            format!("none of the stocks trades on {first}, the first day"),
            options.tickers.clone(),
        ));
    }
    let most =
        if options.until.is_some() && !setup.steps_were_asked { usize::MAX } else { setup.steps };
    // Were a coin's weekends taken from its bars, the episode's length would foretell its end.
    let calendar = markets.calendar_of(stocks.iter().any(|stock| stock.trades_all_week()));
    let days = days(Span { first, ..span }, most, calendar, &stocks);
    if setup.steps_were_asked && options.until.is_none() && days.len() < setup.steps {
        let msg = format!("must be at most {}, the days left from the start", days.len());
        return Err(Invalid::field("steps", msg, setup.steps));
    }
    Ok(Universe { stocks, days })
}

/// The stocks that an episode may have, whatever its days: in the order of `tickers`, or all of the dataset's.
pub fn named_stocks(dataset: &Dataset, options: &ResetOptions) -> Result<Vec<Arc<Stock>>, Invalid> {
    let Some(tickers) = &options.tickers else {
        return Ok(dataset.stocks.values().cloned().collect());
    };
    if tickers.is_empty() {
        return Err(Invalid::field(
            "tickers",
            "must name a stock; leave it out for all of them",
            tickers.clone(),
        ));
    }
    let mut named = HashSet::new();
    let find = |ticker: &String| {
        let refuse = |problem: String| {
            Invalid::field("tickers", format!("{ticker:?} {problem}"), ticker.as_str())
        };
        let stock = dataset.find(ticker.trim()).ok_or_else(|| {
            refuse(format!("is not a stock in the dataset: {}", some_of(dataset.stocks.keys(), 20)))
        })?;
        named
            .insert(&stock.ticker)
            .then(|| Arc::clone(stock))
            .ok_or_else(|| refuse("is named twice".to_owned()))
    };
    tickers.iter().map(find).collect()
}

/// Named stocks begin by default on the first day that has them all.
fn asked_span(options: &ResetOptions, stocks: &[Arc<Stock>]) -> Result<Span, Invalid> {
    let all = Span::of(stocks.iter()).ok_or_else(|| Invalid::missing("tickers"))?;
    let latest_listing =
        stocks.iter().map(|stock| stock.first_date()).max().filter(|_| options.tickers.is_some());
    let first = options.start.as_deref().map_or(latest_listing.or(Some(all.first)), parse_date);
    let first = first.filter(|first| (all.first..=all.last).contains(first)).ok_or_else(|| {
        let msg =
            format!("must be a date from {} to {}, the range of the stocks", all.first, all.last);
        Invalid::field("start", msg, options.start.clone())
    })?;
    let last = options.until.as_deref().map_or(Some(Date::MAX), parse_date);
    last.and_then(|last| Span::new(first, last)).ok_or_else(|| {
        let msg = format!("must be a date on or after {first}, the first day");
        Invalid::field("until", msg, options.until.clone())
    })
}

/// Training episodes begin on any day. Held-out ones follow one another, and seeds count through them.
fn drawn_span(setup: &Setup<'_>, split: Split, calendar: &Calendar) -> Result<Span, Invalid> {
    let refusal = |msg: String| Invalid::field("split", msg, split.as_str());
    if setup.options.has_window() {
        return Err(refusal("draws its own start; leave that out, and until too".to_owned()));
    }
    let (splits, steps) = (setup.markets.splits(), setup.steps);
    let days = splits.of(split).span.map_or(&[][..], |span| calendar.days_in(span));
    let first = match split {
        Split::Train => {
            let warm = calendar.days().get(splits.warm_up).copied().unwrap_or(Date::MAX);
            let warm = days.partition_point(|day| *day < warm);
            let starts = (days.len() - warm + 1).saturating_sub(steps);
            scramble(setup.seed.number())
                .checked_rem(starts as u64)
                .map(|start| warm + start as usize)
        }
        Split::Validation | Split::Test => setup
            .seed
            .number()
            .checked_rem((days.len() / steps) as u64)
            .map(|period| period as usize * steps),
    };
    let first = first.ok_or_else(|| {
        refusal(format!("is too short for an episode of {steps} days; lower steps"))
    })?;
    Ok(Span { first: days[first], last: days[first + steps - 1] })
}

/// The first `most` days of `span`. A stock that trades while the market is closed adds that day.
fn days(span: Span, most: usize, calendar: &Calendar, stocks: &[Arc<Stock>]) -> Vec<Date> {
    let open = calendar.days_in(span);
    let open = &open[..open.len().min(most)];
    let mut days = [&[span.first], open].concat();
    for stock in stocks {
        let dates = stock.bars()[stock.index_from(span.first)..].iter().map(|bar| bar.date);
        let dates = dates.take(most).take_while(|date| *date <= span.last).enumerate();
        // Most stocks keep to the calendar, and need no search.
        let is_other = |(at, date): &(usize, Date)| {
            open.get(*at) != Some(date) && open.binary_search(date).is_err()
        };
        days.extend(dates.filter(is_other).map(|(_, date)| date));
    }
    days.sort();
    days.dedup();
    days.truncate(most);
    days
}
