//! An episode's stocks on one calendar: their prices, halts, dividends and delistings.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::OnceLock;

use stocker_market::{Date, fictional_date};
use stocker_schema::portfolio::Listing;
use stocker_schema::{Fill, Origin};

use crate::costs::Quote;
use crate::scenario::Scenario;

const TRADING_DAYS: f64 = 252.0;

/// One stock on one day. On a day without a bar, both prices are its last close.
#[derive(Clone, Copy, Debug, Default)]
pub struct Cell {
    pub open: f64,
    pub close: f64,
    turnover: f64,
    /// The step of the stock's own scenario that has its latest bar.
    pub bar: u32,
    pub listing: Listing,
    pub is_recalled: bool,
    /// By how many bars its feed is behind.
    pub lag: u8,
}

impl Cell {
    #[inline]
    pub(super) fn quote(&self, fill: Fill) -> Quote {
        let price = if fill == Fill::Close { self.close } else { self.open };
        Quote { price, turnover: self.turnover }
    }

    #[inline]
    pub fn is_trading(&self) -> bool {
        self.listing == Listing::Trading
    }
}

/// Cash for each share, paid as the clock reaches `day`.
#[derive(Clone, Copy, Debug)]
pub(super) struct Payment {
    day: usize,
    pub stock: usize,
    pub per_share: f64,
    /// It settles a delisting, and takes the shares. Otherwise it is a dividend.
    pub is_final: bool,
}

/// Its prices are those that are shown, so under a mask they are masked. Not for agents.
#[derive(Debug)]
pub struct Panel {
    days: Vec<Date>,
    stocks: Vec<Scenario>,
    /// Day after day, one for each stock.
    cells: Vec<Cell>,
    /// In the order of their days.
    payments: Vec<Payment>,
    has_a_coin: bool,
    /// By the ticker that is shown. The vector environment never asks.
    places: OnceLock<HashMap<String, usize>>,
}

impl Panel {
    /// There is a day and a stock at least. Each stock begins with its last bar up to the first day,
    /// and has no later bar between the days.
    pub(super) fn new(days: Vec<Date>, stocks: Vec<Scenario>) -> Self {
        let (width, mut payments) = (stocks.len(), Vec::new());
        let mut cells = vec![Cell::default(); days.len() * width];
        for (stock, scenario) in stocks.iter().enumerate() {
            let column = cells[stock..].iter_mut().step_by(width);
            let delisted = fill_column(column, scenario, &days);
            payments.extend(dividends(stock, scenario, &days));
            payments.extend(delisted.map(|day| settlement(stock, scenario, day)));
        }
        payments.sort_by_key(|payment| payment.day);
        let has_a_coin = stocks.iter().any(|stock| stock.true_window().0.trades_all_week());
        Self { days, stocks, cells, payments, has_a_coin, places: OnceLock::new() }
    }

    pub(super) fn recall(&mut self, stock: usize, days: Range<usize>) {
        days.for_each(|day| self.cells[day * self.stocks.len() + stock].is_recalled = true);
    }

    /// On `days`, which are few and never the first, the stock's feed shows the day before them.
    pub(super) fn stop_feed(&mut self, stock: usize, days: Range<usize>) {
        let last_shown = self.on(days.start - 1)[stock].bar;
        for day in days {
            let cell = &mut self.cells[day * self.stocks.len() + stock];
            cell.lag = (cell.bar - last_shown) as u8;
        }
    }

    /// The true dates, one for each step.
    pub fn days(&self) -> &[Date] {
        &self.days
    }

    pub fn shown_date(&self, day: usize) -> Date {
        if self.origin() == Origin::Masked { fictional_date(day as i64) } else { self.days[day] }
    }

    pub fn stocks(&self) -> &[Scenario] {
        &self.stocks
    }

    pub fn origin(&self) -> Origin {
        self.stocks[0].origin()
    }

    pub fn days_in_a_year(&self) -> f64 {
        if self.has_a_coin { 365.0 } else { TRADING_DAYS }
    }

    /// Every stock on the `day`th day.
    #[inline]
    pub fn on(&self, day: usize) -> &[Cell] {
        &self.cells[day * self.stocks.len()..][..self.stocks.len()]
    }

    /// Whether only coins trade on that day, beside stocks that do not. That is no halt.
    pub fn is_closed_on(&self, day: usize) -> bool {
        let cells = self.stocks.iter().zip(self.on(day));
        let mut stocks = cells.filter(|(stock, _)| !stock.true_window().0.trades_all_week());
        self.has_a_coin
            && stocks.clone().any(|(_, cell)| cell.listing == Listing::Halted)
            && !stocks.any(|(_, cell)| cell.is_trading())
    }

    pub(super) fn payments_on(&self, day: usize) -> impl Iterator<Item = &Payment> {
        let later = &self.payments[self.payments.partition_point(|payment| payment.day < day)..];
        later.iter().take_while(move |payment| payment.day == day)
    }

    /// The place of the stock that is shown as `ticker`, whatever the case of its letters.
    pub fn find(&self, ticker: &str) -> Option<usize> {
        let tickers = || self.stocks.iter().map(Scenario::ticker);
        let places = self.places.get_or_init(|| {
            let in_any_case = tickers().map(str::to_ascii_uppercase).zip(0..);
            in_any_case.chain(tickers().map(str::to_owned).zip(0..)).collect()
        });
        places.get(ticker).or_else(|| places.get(&ticker.to_ascii_uppercase())).copied()
    }
}

/// Returns the day of the stock's delisting, which is the first after the last of all its bars.
fn fill_column<'a>(
    column: impl Iterator<Item = &'a mut Cell>,
    scenario: &Scenario,
    days: &[Date],
) -> Option<usize> {
    let (bars, last_date, mut at) = (scenario.true_bars(), scenario.true_window().0.last_date(), 0);
    for (cell, day) in column.zip(days) {
        at += usize::from(bars.get(at + 1).is_some_and(|next| next.date <= *day));
        let (bar, close) = (&bars[at], scenario.price(bars[at].close));
        let (listing, open) = match *day {
            day if day == bar.date => (Listing::Trading, scenario.price(bar.open)),
            day if day > last_date => (Listing::Delisted, close),
            _ => (Listing::Halted, close),
        };
        *cell = Cell {
            open,
            close,
            turnover: bar.close * bar.volume,
            bar: at as u32,
            listing,
            ..Cell::default()
        };
    }
    Some(days.partition_point(|day| *day <= last_date)).filter(|day| *day < days.len())
}

/// Each is paid with the first bar that lacks it. During a halt, the last price still holds it.
fn dividends(stock: usize, scenario: &Scenario, days: &[Date]) -> impl Iterator<Item = Payment> {
    let (bars, all) = (scenario.true_bars(), &scenario.true_window().0.dividends);
    let later = &all[all.partition_point(|dividend| dividend.date <= bars[0].date)..];
    later.iter().map_while(move |dividend| {
        let bar = bars.get(bars.partition_point(|bar| bar.date < dividend.date))?;
        let day = days.partition_point(|day| *day < bar.date);
        Some(Payment { day, stock, per_share: scenario.price(dividend.amount), is_final: false })
    })
}

fn settlement(stock: usize, scenario: &Scenario, day: usize) -> Payment {
    let declared = scenario.true_window().0.delisting_price.map(|price| scenario.price(price));
    let per_share = declared.unwrap_or_else(|| scenario.close(usize::MAX));
    Payment { day, stock, per_share, is_final: true }
}
