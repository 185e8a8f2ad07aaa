use std::ops::{Range, RangeInclusive};

use stocker_seed::{Bits, Seed};

use crate::hash::{fingerprint, scramble};

/// Draws that are the same in every release, since a snapshot holds only their seed.
#[derive(Clone, Debug)]
pub(in crate::games::portfolio) struct Dice(Bits<u64>);

impl Dice {
    pub fn new(seed: impl Into<Seed>, purpose: &str) -> Self {
        Self(seed.into().bits(purpose.as_bytes(), |seed| scramble(seed) ^ fingerprint(purpose)))
    }

    pub fn bits(&mut self) -> u64 {
        match &mut self.0 {
            Bits::Public(state) => {
                *state = scramble(*state);
                *state
            }
            Bits::Sealed(bits) => bits.draw(),
        }
    }

    pub fn below(&mut self, count: usize) -> usize {
        (self.bits() % count.max(1) as u64) as usize
    }

    pub fn among(&mut self, range: RangeInclusive<usize>) -> usize {
        range.start() + self.below(range.end() - range.start() + 1)
    }

    pub fn coin(&mut self) -> bool {
        self.below(2) == 0
    }

    /// A day that lies so many percent of the way through `days`.
    pub fn day_in(&mut self, days: &Range<usize>, percent: RangeInclusive<usize>) -> usize {
        days.start + days.len() * self.among(percent) / 100
    }

    /// Different numbers below `count`: as many as are `wanted`, or all of them.
    pub fn sample(&mut self, wanted: usize, count: usize) -> Vec<usize> {
        let mut left: Vec<_> = (0..count).collect();
        (0..wanted.min(count)).map(|_| left.swap_remove(self.below(left.len()))).collect()
    }
}
