//! One session: a queue of events on a seeded clock.
//!
//! Each trader waits a random time, looks at the book, and perhaps sends a quote, which arrives after
//! its strategy's latency. Then it waits again. So a slow one has fewer turns, and older prices.

use std::cmp::Reverse;
use std::sync::Arc;

use stocker_seed::Seed;

use crate::book::Quote;
use crate::clock::Queue;
use crate::customers::{CustomerOrder, Customers};
use crate::dice::{Dice, Stream};
use crate::error::{BadQuote, Refused};
use crate::features::{Features, features};
use crate::market::Market;
use crate::mix::Mix;
use crate::robots::{Desk, News, Robot};
use crate::strategy::Strategy;
use crate::tape::{Cancellation, Tape, Trade};
use crate::terms::Terms;
use crate::units::{Micros, Price, Side};

/// What a trader knew when it chose a quote that went on to trade, and the price of that trade.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Example {
    pub features: Features,
    pub price: Price,
}

#[derive(Clone, Debug)]
pub struct Session {
    terms: Arc<Terms>,
    seed: Seed,
    market: Market,
    /// The buyers, and then the sellers.
    traders: Vec<Trader>,
    /// Those whose robots learn from news.
    learners: Vec<usize>,
    queue: Queue,
    /// The orders of the latest round that are yet to be issued, the next one last.
    coming: Vec<CustomerOrder>,
    rounds_drawn: usize,
    tape: Tape,
    recording: Option<Recording>,
}

#[derive(Clone, Debug)]
struct Trader {
    robot: Robot,
    desk: Desk,
    /// Apart from the desk's, so that when it looks does not depend on what it does.
    pacing: Dice,
    /// While it has no order it is out of the queue, and this is when it would have looked next.
    next_idle_look: Option<Micros>,
    latency: Micros,
    /// How many customers' orders it has had.
    orders: u32,
    /// A quote on its way, and the number of the order that it is for.
    sent: Option<(Price, u32)>,
}

#[derive(Clone, Debug)]
struct Recording {
    /// What each trader knew at its latest quote.
    known: Vec<Features>,
    examples: Vec<Example>,
}

impl Session {
    pub fn new(terms: &Arc<Terms>, mix: &Mix, seed: impl Into<Seed>) -> Result<Self, Refused> {
        let seed = seed.into();
        terms.check(mix)?;
        let mut session = Self {
            terms: Arc::clone(terms),
            seed,
            market: Market::new(
                terms.schedule.max_price,
                terms.schedule.length(),
                terms.schedule.round_length(),
            ),
            traders: Vec::new(),
            learners: Vec::new(),
            queue: Queue::default(),
            coming: Vec::new(),
            rounds_drawn: 0,
            tape: Tape::default(),
            recording: None,
        };
        for (number, strategy) in mix.places(seed).into_iter().enumerate() {
            let mut trader = session.trader(number, Side::BOTH[number / mix.a_side()], strategy);
            session.queue.add(trader.wait(terms.poll_micros()), number);
            session.learners.extend(trader.robot.learns().then_some(number));
            session.traders.push(trader);
        }
        Ok(session)
    }

    pub fn play(mut self) -> Tape {
        self.run_until(self.market.close);
        self.tape
    }

    /// Plays it for the examples that `dtx` learns from: two for each trade.
    pub fn record(mut self) -> Vec<Example> {
        let known = vec![Features::default(); self.traders.len()];
        self.recording = Some(Recording { known, examples: Vec::new() });
        self.run_until(self.market.close);
        self.recording.map(|recording| recording.examples).unwrap_or_default()
    }

    fn trader(&self, number: usize, side: Side, strategy: Strategy) -> Trader {
        let latency = self.terms.latency_of(strategy);
        let mut desk = Desk {
            side,
            limit: self.market.as_bid(side, 1),
            is_active: false,
            deadline: 0,
            pace: self.terms.poll_micros() + latency,
            dice: Dice::new(self.seed, Stream::Strategy, number),
        };
        let robot = Robot::new(strategy, &mut desk, self.terms.network.as_ref());
        let pacing = Dice::new(self.seed, Stream::Pace, number);
        Trader { robot, desk, pacing, next_idle_look: None, latency, orders: 0, sent: None }
    }

    /// Takes a trader off the clock, for the caller to play at its own `pace`. A robot of `strategy`
    /// follows the market from its desk. The session must not have begun.
    pub(crate) fn vacate(&mut self, number: usize, strategy: Option<Strategy>, pace: Micros) {
        self.queue.remove(number);
        self.learners.retain(|other| *other != number);
        if let Some(strategy) = strategy {
            let mut trader = self.trader(number, self.desk(number).side, strategy);
            trader.desk.pace = pace;
            self.learners.extend(trader.robot.learns().then_some(number));
            self.traders[number] = trader;
        }
    }

    pub(crate) fn terms(&self) -> &Arc<Terms> {
        &self.terms
    }

    pub(crate) fn close_at(&mut self, time: Micros) {
        self.market.close = time;
    }

    pub(crate) fn market(&self) -> &Market {
        &self.market
    }

    pub(crate) fn customers(&self) -> Customers<'_> {
        Customers {
            schedule: &self.terms.schedule,
            a_side: self.traders.len() / 2,
            seed: self.seed,
        }
    }

    pub(crate) fn desk(&self, number: usize) -> &Desk {
        &self.traders[number].desk
    }

    /// The tape since it was last taken.
    pub(crate) fn take_tape(&mut self) -> Tape {
        std::mem::take(&mut self.tape)
    }

    /// Customers' orders that are due at `time` are issued, and no trader acts at it yet.
    pub(crate) fn run_until(&mut self, time: Micros) {
        while let Some(order) = self.next_order(time) {
            self.run_traders_until(order.time);
            self.issue(order);
        }
        self.run_traders_until(time);
    }

    fn next_order(&mut self, by: Micros) -> Option<CustomerOrder> {
        if self.coming.is_empty() && self.rounds_drawn < self.terms.schedule.rounds as usize {
            self.coming = self.customers().round(self.rounds_drawn).0;
            self.coming.sort_by_key(|order| Reverse((order.time, order.trader)));
            self.rounds_drawn += 1;
        }
        self.coming.pop_if(|order| order.time <= by && order.time < self.market.close)
    }

    fn issue(&mut self, CustomerOrder { time, trader: number, limit }: CustomerOrder) {
        let Trader { desk, orders, .. } = &mut self.traders[number];
        let trader = number as u32;
        let cancelled = self.market.book.cancel(desk.side, trader);
        self.tape.cancellations.extend(cancelled.map(|price| Cancellation { time, price, trader }));
        (desk.limit, desk.is_active) = (limit, true);
        desk.deadline = time + self.market.round_length;
        *orders += 1;
        let (trader, pace) = (&mut self.traders[number], self.terms.poll_micros());
        if let Some(mut look) = trader.next_idle_look.take() {
            while look < time {
                look += trader.wait(pace);
            }
            self.queue.add(look, number);
        }
    }

    fn run_traders_until(&mut self, time: Micros) {
        let pace = self.terms.poll_micros();
        while let Some((now, number)) = self.queue.first().filter(|(next, _)| *next < time) {
            self.market.now = now;
            let (delay, trader) = (self.take_turn(number, pace), &mut self.traders[number]);
            if trader.desk.is_active {
                self.queue.postpone_first(delay);
            } else {
                trader.next_idle_look = Some(now + delay);
                self.queue.remove_first();
            }
        }
        self.market.now = time;
    }

    /// Returns the time until its next event.
    fn take_turn(&mut self, number: usize, pace: Micros) -> Micros {
        if self.traders[number].sent.is_none()
            && let Some(price) = self.robots_quote(number)
        {
            let trader = &mut self.traders[number];
            trader.sent = Some((price, trader.orders));
            if let Some(recording) = &mut self.recording {
                recording.known[number] =
                    features(&self.market, trader.desk.side, trader.desk.limit);
            }
            if trader.latency > 0 {
                return trader.latency;
            }
        }
        if let Some((price, order)) = self.traders[number].sent.take() {
            let is_late =
                order != self.traders[number].orders || self.submit(number, price).is_err();
            self.tape.late_quotes += u64::from(is_late);
        }
        self.traders[number].wait(pace)
    }

    /// `None` if it passes, or has no order.
    pub(crate) fn robots_quote(&mut self, number: usize) -> Option<Price> {
        let Trader { robot, desk, .. } = &mut self.traders[number];
        if desk.is_active { robot.quote(desk, &self.market) } else { None }
    }

    /// Every quote comes through here, so nobody can trade beyond a limit. A refusal changes nothing.
    pub(crate) fn submit(&mut self, number: usize, price: Price) -> Result<(), BadQuote> {
        let &Desk { side, limit, is_active, .. } = self.desk(number);
        match side {
            _ if !is_active => Err(BadQuote::NoOrder),
            _ if !(1..=self.market.max_price).contains(&price) => {
                Err(BadQuote::OffTheScale(self.market.max_price))
            }
            Side::Buyer if price > limit => Err(BadQuote::AboveLimit(limit)),
            Side::Seller if price < limit => Err(BadQuote::BelowLimit(limit)),
            _ => Ok(()),
        }?;
        self.tape.quotes += 1;
        let (book, trader) = (&mut self.market.book, number as u32);
        let news = match book.submit(side, Quote { trader, price }) {
            Some(taken) => self.settle(side, trader, taken),
            None if book.best(side) == Some(price) => {
                self.market.record_untaken(side, price);
                News::BestQuote { price, side }
            }
            None => return Ok(()),
        };
        for &learner in &self.learners {
            let Trader { robot, desk, .. } = &mut self.traders[learner];
            robot.learn(news, desk, &self.market);
        }
        Ok(())
    }

    fn settle(&mut self, taker: Side, trader: u32, Quote { trader: maker, price }: Quote) -> News {
        let traders = if taker == Side::Buyer { [trader, maker] } else { [maker, trader] };
        let limits = traders.map(|trader| {
            let desk = &mut self.traders[trader as usize].desk;
            desk.is_active = false;
            desk.limit
        });
        if let Some(Recording { known, examples }) = &mut self.recording {
            examples
                .extend(traders.map(|trader| Example { features: known[trader as usize], price }));
        }
        self.tape.trades.push(Trade { time: self.market.now, price, taker, traders, limits });
        self.market.record_trade(price, taker);
        News::Trade { price, taker }
    }
}

impl Trader {
    /// It is never 0, so that the clock always moves on.
    fn wait(&mut self, pace: Micros) -> Micros {
        1 + (self.pacing.wait() * pace as f64) as Micros
    }
}
