//! A session in which one trader is played from outside, a turn at a time.

use std::sync::Arc;

use stocker_seed::Seed;

use crate::dice::{Dice, Stream};
use crate::error::{BadQuote, Refused};
use crate::market::Market;
use crate::mix::Mix;
use crate::schedule::{Arrivals, Schedule};
use crate::session::Session;
use crate::strategy::Strategy;
use crate::tape::Trade;
use crate::terms::Terms;
use crate::units::{Micros, Price, SECOND, Side};

const TURN_SECONDS: u32 = 3;
const TURN: Micros = TURN_SECONDS as Micros * SECOND;
/// Into a round. A robot first looks after as long, on average.
const FIRST_TURN: Micros = SECOND;

/// It has a turn every three seconds while it has an order to fill. A trade ends its turns for
/// that round, so every turn is a choice, and none plays more than a round of the market.
#[derive(Clone, Debug)]
pub struct Seat {
    session: Session,
    mix: Mix,
    /// Its number among the traders.
    trader: usize,
    profit: u64,
    equilibrium_profit: f64,
    most_profit: u64,
}

impl Seat {
    pub const TURNS_IN_A_ROUND: u32 = 10;

    /// It takes the place of one of the robots on `side`. The session lasts for `turns`, in
    /// rounds of periodic orders, whatever `schedule` says of those.
    pub fn new(
        schedule: Schedule,
        mix: &Mix,
        seed: impl Into<Seed>,
        side: Side,
        turns: u32,
    ) -> Result<Self, Refused> {
        let schedule = Schedule {
            rounds: turns.div_ceil(Self::TURNS_IN_A_ROUND),
            interval: Self::TURNS_IN_A_ROUND * TURN_SECONDS,
            arrivals: Arrivals::Periodic,
            ..schedule
        };
        Self::open(
            &Arc::new(Terms { schedule, ..Terms::default() }),
            mix,
            seed.into(),
            side,
            turns,
            None,
        )
    }

    /// The quotes that a robot would make in this seat, from the session's start.
    pub fn quotes_of(&self, strategy: Strategy) -> Result<Vec<Option<Price>>, Refused> {
        let mut seat = self.reopened(Some(strategy))?;
        let mut quotes = Vec::new();
        while !seat.is_over() {
            let quote = seat.session.robots_quote(seat.trader);
            seat.play(quote).map_err(|why| Refused(format!("the price of {strategy} {why}")))?;
            quotes.push(quote);
        }
        Ok(quotes)
    }

    /// The same seat before its first turn.
    pub fn restarted(&self) -> Result<Self, Refused> {
        self.reopened(None)
    }

    fn reopened(&self, robot: Option<Strategy>) -> Result<Self, Refused> {
        let (terms, seed) = (self.session.terms(), self.session.customers().seed);
        let turns = (self.market().close / TURN) as u32;
        Self::open(terms, &self.mix, seed, self.side(), turns, robot)
    }

    fn open(
        terms: &Arc<Terms>,
        mix: &Mix,
        seed: Seed,
        side: Side,
        turns: u32,
        robot: Option<Strategy>,
    ) -> Result<Self, Refused> {
        let mut session = Session::new(terms, mix, seed)?;
        let place = Dice::new(seed, Stream::Places, 1).whole(0, mix.a_side() as u32 - 1);
        let trader = side as usize * mix.a_side() + place as usize;
        session.vacate(trader, robot, TURN);
        session.close_at(Micros::from(turns) * TURN);
        let mut seat = Self {
            session,
            mix: mix.clone(),
            trader,
            profit: 0,
            equilibrium_profit: 0.0,
            most_profit: 0,
        };
        seat.begin_round();
        Ok(seat)
    }

    /// Quotes, or with `None` leaves any earlier quote as it is, and plays on to its next turn.
    /// Returns the price at which it traded, if it did. A refusal changes nothing.
    pub fn play(&mut self, quote: Option<Price>) -> Result<Option<Price>, BadQuote> {
        self.play_with_tape(quote).map(|(price, _)| price)
    }

    /// The same, with everyone's trades since the turn before. They hold private limits.
    pub fn play_with_tape(
        &mut self,
        quote: Option<Price>,
    ) -> Result<(Option<Price>, Vec<Trade>), BadQuote> {
        if self.is_over() {
            return Err(BadQuote::NoOrder);
        }
        quote.map_or(Ok(()), |price| self.session.submit(self.trader, price))?;
        let (side, round_ends) = (self.side(), self.round_ends());
        let next_turn = round_ends.min(self.market().now + TURN);
        self.session.run_until(next_turn);
        if next_turn == round_ends || !self.session.desk(self.trader).is_active {
            self.session.run_until(round_ends);
            if !self.is_over() {
                self.begin_round();
            }
        }
        let trades = self.session.take_tape().trades;
        let own = trades.iter().find(|trade| trade.traders[side as usize] as usize == self.trader);
        self.profit += own.map_or(0, |trade| trade.profit(side).unsigned_abs());
        Ok((own.map(|trade| trade.price), trades))
    }

    /// Plays from a round's start to the seat's first turn.
    fn begin_round(&mut self) {
        self.session.run_until(self.market().now + FIRST_TURN);
        let (side, limit, round) =
            (self.side(), self.limit(), self.session.customers().round(self.round()));
        let above_equilibrium = f64::from(limit) - round.equilibrium().price;
        let gain = if side == Side::Buyer { above_equilibrium } else { -above_equilibrium };
        self.equilibrium_profit += gain.max(0.0);
        self.most_profit += side.surplus(limit, round.curve(side.other())[0]).max(0).unsigned_abs();
    }

    /// On each side, the seat's place included.
    pub fn mix(&self) -> &Mix {
        &self.mix
    }

    pub fn market(&self) -> &Market {
        self.session.market()
    }

    pub fn is_over(&self) -> bool {
        self.market().now >= self.market().close
    }

    pub fn side(&self) -> Side {
        self.session.desk(self.trader).side
    }

    pub fn limit(&self) -> Price {
        self.session.desk(self.trader).limit
    }

    /// Its own quote on the book.
    pub fn quote(&self) -> Option<Price> {
        let mut quotes = self.market().book.quotes(self.side());
        quotes.find(|quote| quote.trader as usize == self.trader).map(|quote| quote.price)
    }

    /// Counted from 0. Once the session is over, it stays the last.
    pub fn round(&self) -> usize {
        self.session.customers().schedule.round_at(self.market().now.min(self.market().close - 1))
    }

    pub fn rounds(&self) -> u32 {
        self.session.customers().schedule.rounds
    }

    /// In this round, with the present one.
    pub fn turns_left(&self) -> u64 {
        (self.round_ends() - self.market().now).div_ceil(TURN)
    }

    fn round_ends(&self) -> Micros {
        self.session.desk(self.trader).deadline.min(self.market().close)
    }

    pub fn profit(&self) -> u64 {
        self.profit
    }

    /// What its orders so far would have earned at their rounds' equilibrium prices. It depends on
    /// the others' private limits, so it must not be shown before the end.
    pub fn equilibrium_profit(&self) -> f64 {
        self.equilibrium_profit
    }

    /// Each round's. For the same reason, they must not be shown before the end either.
    pub fn equilibrium_prices(&self) -> Vec<f64> {
        let customers = self.session.customers();
        (0..self.rounds() as usize)
            .map(|round| customers.round(round).equilibrium().price)
            .collect()
    }

    /// What its orders would have earned at the other side's keenest limits. No play earns more.
    pub fn most_profit(&self) -> u64 {
        self.most_profit
    }
}
