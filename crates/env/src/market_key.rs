use stocker_market::sim::Level;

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
}
