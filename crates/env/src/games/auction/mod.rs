//! One seat in a continuous double auction. `stocker_auction` has the exchange and the robots, and
//! [`Auction`] adds the tasks, the messages and the score.

mod history;
mod tasks;
mod view;

use serde_json::{Value, json};
use stocker_auction::{Seat, Side, Trade};
use stocker_schema::auction::{
    AuctionAction, AuctionInfo, AuctionObservation, AuctionProtocol, SeatSide,
};
use stocker_schema::text::counted;
use stocker_schema::{HistoryQuery, Invalid};

use crate::error::EnvError;
use crate::footprint::Footprint;
use crate::game::{Account, Game, Progress};
use crate::score::MIN_SCORE;
use crate::setup::Setup;
use crate::task::ListedTask;
use crate::toolbox::Toolbox;

#[derive(Clone, Debug)]
pub struct Auction {
    task_id: String,
    seat: Seat,
    steps_taken: u64,
    total_steps: u64,
    trades: u64,
}

impl Game for Auction {
    type Protocol = AuctionProtocol;

    const NAME: &'static str = "auction";
    const TASKS: &'static [ListedTask] = &tasks::TASKS;
    const OPTIONS: &'static [&'static str] = &["traders", "seat"];

    fn open(setup: &mut Setup<'_>) -> Result<Self, EnvError> {
        let (traders, turns) = (tasks::traders(setup)?, setup.steps as u32);
        let side = match setup.options.seat.get_or_insert_default() {
            SeatSide::Buyer => Side::Buyer,
            SeatSide::Seller => Side::Seller,
        };
        let schedule = tasks::schedule(setup, turns.div_ceil(Seat::TURNS_IN_A_ROUND));
        let seat = Seat::new(schedule, &traders, tasks::market_seed(setup), side, turns)
            .map_err(|why| Invalid::field("steps", why.to_string(), turns))?;
        let (task_id, total_steps) = (setup.task.to_string(), turns.into());
        Ok(Self { task_id, seat, steps_taken: 0, total_steps, trades: 0 })
    }

    fn footprint(setup: &Setup<'_>) -> Footprint {
        let (small, a_side) = (Footprint::small(setup.steps as u64), tasks::most_a_side(setup));
        // Each robot hears of every other's quotes.
        Footprint { kept: small.kept + 2048 * a_side, micros_a_step: a_side * a_side, ..small }
    }

    fn describe(&self) -> String {
        let (verb, earning) = match self.seat.side() {
            Side::Buyer => ("Buy", "your limit less the price"),
            Side::Seller => ("Sell", "the price less your limit"),
        };
        format!(
            "{verb} one unit in each of {} of a simulated auction, and earn {earning}. Each side has the robots {}, and you take the place of one.",
            counted(self.seat.rounds() as usize, "round"),
            self.seat.mix(),
        )
    }

    fn observe(&self) -> AuctionObservation {
        AuctionObservation {
            task_id: self.task_id.clone(),
            step_number: self.steps_taken + u64::from(!self.seat.is_over()),
            total_steps: self.total_steps,
            ..view::observe(&self.seat)
        }
    }

    fn advance(&mut self, action: AuctionAction) -> Result<(f64, AuctionInfo), Invalid> {
        self.play(action).map(|(reward, info, _)| (reward, info))
    }

    fn idle_action() -> AuctionAction {
        AuctionAction::PASS
    }

    fn progress(&self) -> Progress {
        Progress {
            steps_taken: self.steps_taken,
            total_steps: self.total_steps,
            done: self.seat.is_over(),
        }
    }

    fn account(&self) -> Account<u64> {
        let profit = self.seat.profit() as f64;
        Account { cash: profit, position: self.trades, value: profit }
    }

    fn toolbox() -> Toolbox<AuctionObservation> {
        view::toolbox()
    }

    fn history_report(&self, actions: &[AuctionAction], query: HistoryQuery) -> Option<Value> {
        history::retrace(self, actions, query).map(|history| json!(history))
    }
}

impl Auction {
    pub fn seat(&self) -> &Seat {
        &self.seat
    }

    /// Once it has ended: the profit, over itself and the equilibrium's profit together.
    pub fn score(&self) -> Option<f64> {
        self.seat.is_over().then(|| self.score_of(self.seat.profit() as f64))
    }

    fn score_of(&self, profit: f64) -> f64 {
        // At least a tick a round, or with unlucky limits one tick would be a perfect score.
        let due = self.seat.equilibrium_profit().max(self.seat.rounds().into());
        (profit / (profit + due)).clamp(MIN_SCORE, 1.0 - MIN_SCORE)
    }

    /// A step's reward and info, and everyone's trades during it.
    fn play(&mut self, action: AuctionAction) -> Result<(f64, AuctionInfo, Vec<Trade>), Invalid> {
        let (limit, before) = (self.seat.limit(), self.seat.profit());
        let played = self.seat.play_with_tape(action.price);
        let (trade_price, tape) =
            played.map_err(|why| Invalid::field("price", why.to_string(), action.price))?;
        self.steps_taken += 1;
        self.trades += u64::from(trade_price.is_some());
        let (profit, score) = (self.seat.profit(), self.score());
        let equilibrium_profit = score.map(|_| self.seat.equilibrium_profit());
        let info = AuctionInfo { action, limit, trade_price, profit, equilibrium_profit, score };
        Ok(((profit - before) as f64, info, tape))
    }
}
