//! The geometry of Smith's figure: supply and demand, and beside them the prices of a session.

use serde::Serialize;
use stocker_auction::{Side, seconds};

use super::plan::{Plan, PlayedSession};
use crate::page::axis::{Axis, Tick};

pub(super) const MOST_PICTURES: usize = 12;
const MOST_DOTS: usize = 3000;
const MOST_STAIRS: usize = 600;

#[derive(Serialize)]
pub(super) struct Picture {
    mix: String,
    seed: String,
    units: usize,
    seconds: String,
    ticks: Vec<Tick>,
    /// Of the first round: demand, supply, and the height at which they meet.
    curves: [String; 2],
    crossing: f64,
    /// In each round.
    equilibrium: String,
    trades: String,
    /// One trade in this many is drawn.
    thinning: usize,
}

impl Picture {
    pub fn of(PlayedSession { session, tape, .. }: &PlayedSession, plan: &Plan) -> Self {
        let (customers, schedule) = (plan.customers(*session), &plan.terms.schedule);
        let (first, rounds) = (customers.round(0), schedule.rounds as usize);
        let curves =
            Side::BOTH.map(|side| first.curve(side).into_iter().map(f64::from).collect::<Vec<_>>());
        let starts = (0..schedule.length()).step_by(schedule.round_length() as usize);
        let shown_rounds =
            starts.step_by(rounds.div_ceil(MOST_STAIRS)).map(|time| schedule.round_at(time));
        let equilibria: Vec<_> =
            shown_rounds.map(|round| customers.round(round).equilibrium().price).collect();
        let prices = tape.trades.iter().map(|trade| f64::from(trade.price));
        let axis =
            Axis::spanning(curves.iter().flatten().chain(&equilibria).copied().chain(prices));
        let thinning = tape.trades.len().div_ceil(MOST_DOTS).max(1);
        let dots = tape.trades.iter().step_by(thinning).map(|trade| {
            let across = 100.0 * trade.time as f64 / schedule.length() as f64;
            format!("M{across:.2} {:.2}h0", 100.0 - axis.place(trade.price.into()))
        });
        Self {
            mix: plan.trial_of(*session).mix.to_string(),
            seed: customers.seed.number().to_string(),
            units: customers.a_side,
            seconds: seconds(schedule.length()).to_string(),
            ticks: axis.ticks_times(1.0),
            curves: curves.map(|limits| stairs(&limits, &axis)),
            crossing: 100.0 - axis.place(equilibria[0]),
            equilibrium: stairs(&equilibria, &axis),
            trades: dots.collect(),
            thinning,
        }
    }
}

/// The points of a line that gives each price an equal width.
fn stairs(prices: &[f64], axis: &Axis) -> String {
    let across = |edge: usize| 100.0 * edge as f64 / prices.len() as f64;
    let stair = |(at, price): (usize, &f64)| {
        let height = 100.0 - axis.place(*price);
        format!("{:.2},{height:.2} {:.2},{height:.2} ", across(at), across(at + 1))
    };
    prices.iter().enumerate().map(stair).collect()
}
