//! The queue of events: when each trader next looks at the book, or its quote arrives.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::mix::Mix;
use crate::schedule::LONGEST_SESSION;
use crate::units::Micros;

const TRADER_BITS: u32 = 11;
// The largest mix and the longest session must fit, with room for a wait that runs past its end.
const _: () = assert!(2 * Mix::MOST_A_SIDE <= 1 << TRADER_BITS);
const _: () = assert!(LONGEST_SESSION / 100 * 101 < u64::MAX >> TRADER_BITS);

/// A trader has at most one event. Its time and its number share one word, which compares far
/// quicker than a pair.
#[derive(Clone, Debug, Default)]
pub(crate) struct Queue(BinaryHeap<Reverse<u64>>);

fn event(time: Micros, trader: usize) -> Reverse<u64> {
    Reverse(time << TRADER_BITS | trader as u64)
}

fn unpack(&Reverse(event): &Reverse<u64>) -> (Micros, usize) {
    (event >> TRADER_BITS, event as usize % (1 << TRADER_BITS))
}

impl Queue {
    pub fn add(&mut self, time: Micros, trader: usize) {
        self.0.push(event(time, trader));
    }

    pub fn remove(&mut self, trader: usize) {
        self.0.retain(|event| unpack(event).1 != trader);
    }

    /// The earliest event's time and trader. Of two at one time, it is the lower trader's.
    pub fn first(&self) -> Option<(Micros, usize)> {
        self.0.peek().map(unpack)
    }

    pub fn remove_first(&mut self) {
        self.0.pop();
    }

    pub fn postpone_first(&mut self, delay: Micros) {
        if let Some(mut first) = self.0.peek_mut() {
            first.0 += delay << TRADER_BITS;
        }
    }
}
