//! The opaque token in `chart_path`: one AES block that names a market and a bar.
//!
//! A token needs no session and no memory, and is the same on every server with the same data.
//! The key is public, so code can decrypt a token to the seed, or to the stock and the bar. It only
//! keeps a model from reading those, or from counting on to the next token. A sealed market's
//! token holds no seed, so only its own episode can draw that chart.

use std::sync::LazyLock;

use aes::Aes128;
use aes::cipher::{Array, BlockCipherDecrypt, BlockCipherEncrypt, KeyInit};
use stocker_market::sim::Level;
use stocker_market::{code_bits, push_code_letters};

use crate::market_key::MarketKey;

/// What every `chart_path` begins with.
const CHART_ROUTE: &str = "/charts/";

static CIPHER: LazyLock<Aes128> = LazyLock::new(|| Aes128::new(&Array::from(*b"stocker-chart-v1")));

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct ChartToken {
    pub market: MarketKey,
    pub masked: bool,
    pub step: u16,
}

impl ChartToken {
    pub fn path(self) -> String {
        let (id, first, kind) = match self.market {
            MarketKey::Stock { ticker, first } => (ticker, first, 0),
            MarketKey::Simulated { level, seed } => (seed, 0, level as u8 + 1),
            MarketKey::Sealed { name } => (name, 0, u8::MAX),
        };
        // The first bar gets 24 bits, which is more than there are dates.
        let plain = u128::from(id)
            | u128::from(first) << 64
            | u128::from(self.step) << 88
            | u128::from(kind) << 104
            | u128::from(self.masked) << 112;
        let mut block = Array::from(plain.to_le_bytes());
        CIPHER.encrypt_block(&mut block);
        let mut path = String::with_capacity(48);
        path.push_str(CHART_ROUTE);
        push_code_letters(&mut path, u128::from_le_bytes(block.into()), 32);
        path + ".png"
    }

    pub fn from_path(path: &str) -> Option<Self> {
        let letters = path.strip_prefix(CHART_ROUTE)?.strip_suffix(".png")?;
        let mut block = Array::from(code_bits(letters)?.to_le_bytes());
        CIPHER.decrypt_block(&mut block);
        let plain = u128::from_le_bytes(block.into());
        let market = match (plain >> 104) as u8 {
            0 => MarketKey::Stock { ticker: plain as u64, first: (plain >> 64) as u32 & 0xff_ffff },
            u8::MAX => MarketKey::Sealed { name: plain as u64 },
            kind => MarketKey::Simulated {
                level: *Level::ALL.get(usize::from(kind) - 1)?,
                seed: plain as u64,
            },
        };
        let token = Self { market, masked: plain >> 112 == 1, step: (plain >> 88) as u16 };
        // The spare bits are zero in a real token, and so almost never in a guessed one.
        (token.path() == path).then_some(token)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_token_reads_back_and_an_altered_one_does_not() {
        let stock = MarketKey::Stock { ticker: u64::MAX, first: 1384 };
        let simulated = MarketKey::Simulated { level: Level::Null, seed: u64::MAX };
        for (market, masked) in [(stock, true), (simulated, false)] {
            let token = ChartToken { market, masked, step: 49_999 };
            let path = token.path();
            assert_eq!(ChartToken::from_path(&path), Some(token));
            for at in CHART_ROUTE.len()..CHART_ROUTE.len() + 32 {
                let mut altered = path.clone();
                altered.replace_range(at..=at, if &path[at..=at] == "B" { "C" } else { "B" });
                assert_eq!(ChartToken::from_path(&altered), None);
            }
        }
    }
}
