//! Random numbers that are the same on every platform and in every release. PCG's output is fixed
//! by its definition, but libraries change their distributions, so those are written out here.

use std::f64::consts::TAU;

use rand_pcg::Pcg64;
use rand_pcg::rand_core::Rng;
use stocker_seed::{Bits, Seed};

use super::Level;

/// Each part of a market draws from its own stream, so a longer market begins as a shorter one does.
#[derive(Clone, Copy)]
pub(super) enum Stream {
    Names,
    Drift,
    Shocks,
    Candles,
    Seasonal,
    Peers,
    News,
    Forum,
    Macro,
    FutureDrift,
    FutureShocks,
    FutureCandles,
    Crashes,
    Reliability,
    Confusion,
}

pub(super) struct Noise {
    bits: Bits<Pcg64>,
    spare_normal: Option<f64>,
}

impl Noise {
    pub fn new(level: Level, seed: Seed, stream: Stream) -> Self {
        Self::of_part(level, seed, 0, stream)
    }

    /// A portfolio's market has many parts, from 1 on, and each has all the streams to itself.
    pub fn of_part(level: Level, seed: Seed, part: u32, stream: Stream) -> Self {
        let purpose = u128::from(part) << 80 | (level as u128) << 8 | stream as u128;
        let bits = seed.bits(&purpose.to_le_bytes(), |seed| {
            // Neighbouring states and streams of PCG are related, so a first generator spreads them out.
            let mut spreader = Pcg64::new(purpose | u128::from(seed) << 16, 0);
            let mut wide =
                || u128::from(spreader.next_u64()) << 64 | u128::from(spreader.next_u64());
            Pcg64::new(wide(), wide())
        });
        Self { bits, spare_normal: None }
    }

    /// A stretch of the stream that no other `step` reaches.
    pub fn for_step(mut self, step: usize) -> Self {
        match &mut self.bits {
            Bits::Public(bits) => bits.advance(step as u128 * 0x9e37_79b9_7f4a_7c15),
            Bits::Sealed(bits) => bits.go_to_stretch(step as u64),
        }
        self
    }

    pub fn bits(&mut self) -> u64 {
        self.bits.draw()
    }

    /// Above 0, and at most 1.
    pub fn uniform(&mut self) -> f64 {
        ((self.bits() >> 11) + 1) as f64 / (1_u64 << 53) as f64
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[(self.bits() % choices.len() as u64) as usize]
    }

    /// A unit normal, by Box and Muller's method.
    pub fn normal(&mut self) -> f64 {
        self.spare_normal.take().unwrap_or_else(|| {
            let radius = (-2.0 * libm::log(self.uniform())).sqrt();
            let (sine, cosine) = libm::sincos(TAU * self.uniform());
            self.spare_normal = Some(radius * sine);
            radius * cosine
        })
    }

    /// Times a unit normal, this gives Student's t with 4 degrees of freedom and unit variance.
    pub fn fat_tail_scale(&mut self) -> f64 {
        1.0 / (-libm::log(self.uniform() * self.uniform())).max(1e-9).sqrt()
    }

    /// A unit normal whose correlation with the unit normal `truth` is `correlation`.
    pub fn view(&mut self, truth: f64, correlation: f64) -> f64 {
        blend(truth, correlation, self.normal())
    }

    /// An endless series of unit normals, each correlated with the one before by `persistence`.
    pub fn persistent(mut self, persistence: f64) -> impl Iterator<Item = f64> {
        std::iter::successors(Some(self.normal()), move |last| Some(self.view(*last, persistence)))
    }
}

pub(super) fn blend(truth: f64, correlation: f64, error: f64) -> f64 {
    correlation * truth + (1.0 - correlation * correlation).sqrt() * error
}
