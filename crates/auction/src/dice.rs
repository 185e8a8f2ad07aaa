//! Random numbers that are the same in every release. Libraries change their distributions, so those are written out.

use rand_pcg::rand_core::Rng;
use rand_pcg::{Pcg64, Pcg64Mcg};
use stocker_seed::{Bits, Seed};

/// What a stream is for. No draw from one moves another.
#[derive(Clone, Copy, Debug)]
pub enum Stream {
    /// Which strategy has which place. With the number 1, which place a seat takes.
    Places,
    /// The session's range of limits, if it is drawn.
    Limits,
    /// One for each round.
    Customers,
    /// One for each trader: when it looks at the book.
    Pace,
    /// One for each trader: its strategy's own draws.
    Strategy,
    /// For whoever draws a session's terms.
    Terms,
}

#[derive(Clone, Debug)]
pub struct Dice(Bits<Pcg64Mcg>);

impl Dice {
    /// `number` tells apart the streams of one kind, such as each trader's.
    pub fn new(seed: impl Into<Seed>, stream: Stream, number: usize) -> Self {
        let purpose = (number as u128) << 72 | stream as u128;
        Self(seed.into().bits(&purpose.to_le_bytes(), |seed| {
            // Neighbouring states of PCG are related, so a first generator spreads them out.
            let mut spreader = Pcg64::new(purpose | u128::from(seed) << 8, 1);
            Pcg64Mcg::new(u128::from(spreader.next_u64()) << 64 | u128::from(spreader.next_u64()))
        }))
    }

    /// Above `low`, and at most `high`.
    pub fn real(&mut self, low: f64, high: f64) -> f64 {
        let unit = ((self.0.draw() >> 11) + 1) as f64 / (1_u64 << 53) as f64;
        low + unit * (high - low)
    }

    /// From `low` to `high`, both included.
    pub fn whole(&mut self, low: u32, high: u32) -> u32 {
        let choices = u128::from(high - low) + 1;
        low + ((u128::from(self.0.draw()) * choices) >> 64) as u32
    }

    /// Exponential, with a mean of 1. The platform's logarithm is several times quicker than `libm`'s.
    /// Its last bit may differ, which would move about one wait in ten billion by a microsecond.
    pub fn wait(&mut self) -> f64 {
        -self.real(0.0, 1.0).ln()
    }

    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        for last in (1..items.len()).rev() {
            items.swap(last, self.whole(0, last as u32) as usize);
        }
    }
}
