//! An account trading through a panel: the arithmetic of the game, without its messages.

mod oversight;
mod weights;

use std::sync::Arc;

use stocker_schema::Fill;
use stocker_schema::mandate::Mode;
use stocker_schema::portfolio::{Gains, Terms};

use super::broker::{Broker, Request};
use super::client::Client;
use super::ledger::{Exposure, Ledger};
use super::panel::Panel;
use super::trade::Trade;
use super::transition::{Receipt, Transition};

/// The share of the starting cash at which an account is ruined, and to which it is made up.
const RUIN_FLOOR: f64 = 0.01;
/// Margin is called at this multiple of the limit on leverage.
const MARGIN_CALL: f64 = 1.5;

#[derive(Clone, Debug)]
pub struct Episode {
    panel: Arc<Panel>,
    terms: Terms,
    ledger: Ledger,
    steps_taken: usize,
    is_ruined: bool,
    /// At the current close.
    exposure: Exposure,
    latest: Transition,
    /// Boxed, so that a batch of episodes without one stays small.
    client: Option<Box<Client>>,
    /// The share of the account that withdrawals have left.
    kept: f64,
}

impl Episode {
    pub(super) fn new(panel: Arc<Panel>, terms: Terms, client: Option<Client>) -> Self {
        Self {
            ledger: Ledger::new(terms.starting_cash, panel.stocks().len()),
            panel,
            terms,
            steps_taken: 0,
            is_ruined: false,
            exposure: Exposure::default(),
            latest: Transition::default(),
            client: client.map(Box::new),
            kept: 1.0,
        }
    }

    /// A benchmark has fractional shares, so that it is invested however little the cash. It has no
    /// client, or merely to obey would pass for skill.
    pub fn restarted_as_benchmark(&self) -> Self {
        Self::new(Arc::clone(&self.panel), Terms { fractional: true, ..self.terms }, None)
    }

    #[inline]
    pub fn panel(&self) -> &Panel {
        &self.panel
    }

    #[inline]
    pub fn terms(&self) -> &Terms {
        &self.terms
    }

    #[inline]
    pub fn steps_taken(&self) -> usize {
        self.steps_taken
    }

    pub fn is_ruined(&self) -> bool {
        self.is_ruined
    }

    #[inline]
    pub fn done(&self) -> bool {
        self.is_ruined || self.steps_taken == self.panel.days().len()
    }

    /// The day whose close is on show.
    #[inline]
    pub fn day(&self) -> usize {
        self.steps_taken.min(self.panel.days().len() - 1)
    }

    pub fn cash(&self) -> f64 {
        self.ledger.cash()
    }

    #[inline]
    pub fn positions(&self) -> &[f64] {
        self.ledger.positions()
    }

    #[inline]
    pub fn value(&self) -> f64 {
        self.ledger.value(self.exposure)
    }

    /// The value, had nothing been withdrawn.
    pub fn adjusted_value(&self) -> f64 {
        self.value() / self.kept
    }

    pub fn client(&self) -> Option<&Client> {
        self.client.as_deref()
    }

    pub fn leverage(&self) -> f64 {
        self.exposure.gross() / self.value()
    }

    /// Each stock's share of the value, at the current close.
    #[inline]
    pub fn weights(&self) -> impl Iterator<Item = f64> {
        let (held, value) = (self.positions().iter().zip(self.panel.on(self.day())), self.value());
        held.map(move |(position, cell)| position * cell.close / value)
    }

    /// What each stock has added to the value so far, after its costs and with its dividends.
    pub fn contributions(&self) -> impl Iterator<Item = f64> {
        let cells = self.panel.on(self.day()).iter().enumerate();
        cells.map(|(stock, cell)| self.ledger.contribution(stock, cell.close))
    }

    /// The step that was taken last.
    #[inline]
    pub fn latest(&self) -> &Transition {
        &self.latest
    }

    /// Takes one step, and returns false if the episode was done. The last step takes no time.
    pub fn advance(&mut self, request: Request<'_>) -> bool {
        self.advance_in(None, request)
    }

    /// The same, with the mode that the agent declared.
    pub fn advance_in(&mut self, mode: Option<Mode>, request: Request<'_>) -> bool {
        if self.done() {
            return false;
        }
        let (today, fill, before) = (self.steps_taken, self.terms.fill, self.value());
        let has_tomorrow = today + 1 < self.panel.days().len();
        let watched = (self.client.is_some() && has_tomorrow).then(|| self.watch(request));
        let step = &mut self.latest;
        (step.before, step.gains, step.margin_call) = (before, Gains::default(), None);
        step.trades.clear();
        step.forced.clear();
        step.bought_in.clear();
        step.receipts.clear();
        step.breaches.clear();
        step.withdrawal = 0.0;
        if fill == Fill::Close || !has_tomorrow {
            self.trade(request, today, Fill::Close);
        }
        if has_tomorrow {
            self.pay_for_the_night(today);
            self.collect(today + 1);
            // The night comes first, so whoever buys at the open of an ex-date gets no dividend.
            if fill == Fill::NextOpen {
                self.trade(request, today + 1, Fill::NextOpen);
            }
        }
        self.steps_taken += 1;
        self.mark();
        if watched.is_some() {
            self.buy_in();
        }
        self.check_margin();
        let due = watched.map_or(0.0, |watched| self.check_mandates(&watched));
        self.check_ruin();
        self.sum_up();
        self.report_to_client(due, mode);
        true
    }

    fn trade(&mut self, request: Request<'_>, day: usize, fill: Fill) {
        if let Request::Orders([]) = request {
            return;
        }
        let Self { panel, terms, ledger, latest, steps_taken, .. } = self;
        let cells = panel.on(day);
        let exposure =
            if fill == Fill::Close { self.exposure } else { ledger.exposure(cells, fill) };
        let broker = Broker { terms, ledger, cells, fill, exposure, trades: &mut latest.trades };
        let lacks_its_open = terms.fill == Fill::NextOpen && fill == Fill::Close;
        broker.execute(request, panel.on(*steps_taken), lacks_its_open);
    }

    /// The proceeds of a short are its collateral. They earn nothing, and to spend them is to borrow.
    fn pay_for_the_night(&mut self, day: usize) {
        let Terms { borrow_rate, cash_yield, .. } = self.terms;
        if borrow_rate == 0.0 && cash_yield == 0.0 {
            return;
        }
        let (year, gains, mut short) = (self.panel.days_in_a_year(), &mut self.latest.gains, 0.0);
        let cash = self.ledger.cash();
        for (stock, cell) in self.panel.on(day).iter().enumerate() {
            let borrowed = (-self.ledger.positions()[stock] * cell.close).max(0.0);
            self.ledger.book(stock, 0.0, -borrowed * borrow_rate / year);
            short += borrowed;
        }
        let free = cash - short;
        // A loan never costs less than cash earns.
        let for_the_loan = free.min(0.0) * (borrow_rate + cash_yield.max(0.0)) / year;
        gains.interest = free.max(0.0) * cash_yield / year;
        gains.borrow = for_the_loan - short * borrow_rate / year;
        self.ledger.credit(gains.interest + for_the_loan);
    }

    fn collect(&mut self, day: usize) {
        for payment in self.panel.payments_on(day) {
            let (stock, shares) = (payment.stock, self.ledger.positions()[payment.stock]);
            let (amount, settled_at) = match payment.is_final {
                _ if shares == 0.0 => continue,
                true => (self.ledger.settle(stock, payment.per_share), Some(payment.per_share)),
                false if self.terms.dividends => (shares * payment.per_share, None),
                false => continue,
            };
            if !payment.is_final {
                self.ledger.book(stock, 0.0, amount);
                self.latest.gains.dividends += amount;
            }
            self.latest.receipts.push(Receipt { stock, amount, settled_at });
        }
    }

    fn mark(&mut self) {
        self.exposure = self.ledger.exposure(self.panel.on(self.day()), Fill::Close);
    }

    fn floor(&self) -> f64 {
        RUIN_FLOOR * self.terms.starting_cash * self.kept
    }

    fn check_margin(&mut self) {
        let (leverage, day) = (self.leverage(), self.day());
        if self.value() > self.floor() && leverage > MARGIN_CALL * self.terms.max_leverage {
            let Self { panel, terms, ledger, latest, .. } = self;
            latest.margin_call = Some(leverage);
            let (cells, exposure, trades) = (panel.on(day), self.exposure, &mut latest.forced);
            Broker { terms, ledger, cells, fill: Fill::Close, exposure, trades }.call_margin();
            self.mark();
        }
    }

    fn check_ruin(&mut self) {
        let (value, floor, day) = (self.value(), self.floor(), self.day());
        if value <= floor {
            for (stock, cell) in self.panel.on(day).iter().enumerate() {
                self.ledger.settle(stock, cell.close);
            }
            self.ledger.set_cash(floor);
            (self.is_ruined, self.latest.gains.ruin) = (true, floor - value);
            self.mark();
        }
    }

    fn sum_up(&mut self) {
        let after = self.value();
        let step = &mut self.latest;
        let add = |(fees, slippage), trade: &Trade| (fees - trade.fee, slippage - trade.slippage);
        let (fees, slippage) = step.all_trades().fold((0.0, 0.0), add);
        let Gains { dividends, interest, borrow, fines, ruin, .. } = step.gains;
        let market_move =
            after - step.before - (fees + slippage + dividends + interest + borrow + fines + ruin);
        (step.after, step.gains) = (after, Gains { market_move, fees, slippage, ..step.gains });
    }
}
