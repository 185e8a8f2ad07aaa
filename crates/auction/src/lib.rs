//! A continuous double auction on a limit order book. `docs/auction.md` is the manual.
//!
//! It has no I/O and no wall clock, so equal terms, traders and seeds give equal sessions.
//! A [`Session`] is played by robots alone, and a [`Seat`] leaves one place to its caller.

mod book;
mod clock;
mod customers;
mod dice;
mod equilibrium;
mod error;
pub mod features;
mod market;
mod mix;
mod network;
mod outcome;
mod robots;
mod schedule;
mod seat;
mod session;
mod strategy;
mod tape;
mod terms;
mod units;

pub use book::{Book, Quote};
pub use customers::{CustomerOrder, Customers, Round};
pub use dice::{Dice, Stream};
pub use equilibrium::Equilibrium;
pub use error::{BadQuote, Refused};
pub use market::{Market, PublicTrade};
pub use mix::Mix;
pub use network::Network;
pub use outcome::{Deviation, Outcome};
pub use schedule::{Arrivals, Limits, Schedule, Shift, Spacing, scaled_offset};
pub use seat::Seat;
pub use session::{Example, Session};
pub use strategy::Strategy;
pub use tape::{Cancellation, Tape, Trade};
pub use terms::Terms;
pub use units::{Micros, Price, SECOND, Side, seconds};
