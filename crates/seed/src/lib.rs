//! What a simulated market is drawn from: a number that anyone may know, or a secret.

mod seal;

use rand_pcg::rand_core::Rng;

pub use seal::{NotASeal, Seal, SealedBits};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Seed {
    Public(u64),
    Sealed(Seal),
}

impl From<u64> for Seed {
    fn from(number: u64) -> Self {
        Self::Public(number)
    }
}

impl Seed {
    /// A public seed's own number. A sealed one's tells nothing of its seal, but 64 bits can be
    /// searched for, so a market draws from [`bits`](Self::bits) instead.
    pub fn number(self) -> u64 {
        match self {
            Self::Public(number) => number,
            Self::Sealed(seal) => seal.bits(b"number").draw(),
        }
    }

    /// The random bits for one `purpose`. A public seed's come from the caller's own generator.
    pub fn bits<R>(self, purpose: &[u8], public: impl FnOnce(u64) -> R) -> Bits<R> {
        match self {
            Self::Public(number) => Bits::Public(public(number)),
            Self::Sealed(seal) => Bits::Sealed(Box::new(seal.bits(purpose))),
        }
    }
}

/// The state of a quick generator can be worked out from its draws, so a sealed seed never feeds one.
#[derive(Clone, Debug)]
pub enum Bits<R> {
    Public(R),
    Sealed(Box<SealedBits>),
}

impl<R: Rng> Bits<R> {
    #[inline]
    pub fn draw(&mut self) -> u64 {
        match self {
            Self::Public(generator) => generator.next_u64(),
            Self::Sealed(bits) => bits.draw(),
        }
    }
}
