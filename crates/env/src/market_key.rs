use stocker_market::sim::Level;
use stocker_seed::Seed;

/// Names an episode's market.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum MarketKey {
    /// The fingerprint of a ticker, and the index of the episode's first bar.
    Stock {
        ticker: u64,
        first: u32,
    },
    Simulated {
        level: Level,
        seed: u64,
    },
    /// A name from which nothing of the market can be worked out.
    Sealed {
        name: u64,
    },
}

impl MarketKey {
    pub fn simulated(level: Level, seed: Seed) -> Self {
        match seed {
            Seed::Public(seed) => Self::Simulated { level, seed },
            Seed::Sealed(_) => Self::Sealed { name: seed.number() },
        }
    }
}
