use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

/// A secret of 256 bits, which `Debug` does not show. Stored results hold only this, so it must
/// give the same bits in every release.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Seal([u8; 32]);

#[derive(Debug, thiserror::Error)]
#[error("a secret must be 64 hexadecimal digits")]
pub struct NotASeal;

impl Seal {
    /// `bytes` must come from a generator that is fit for keys.
    pub fn new(bytes: [u8; 32]) -> Self {
        Self(bytes)
    }

    pub fn reveal(self) -> String {
        hex::encode(self.0)
    }

    /// Of the revealed text, so that `sha256sum` can check it.
    pub fn sha256(self) -> String {
        hex::encode(Sha256::digest(self.reveal()))
    }

    /// A secret for one part of the whole. It tells nothing of this one, or of another part's.
    #[must_use]
    pub fn part(self, name: &str) -> Self {
        Self(self.hasher(b"part ", name.as_bytes()).finalize().into())
    }

    pub fn bits(self, purpose: &[u8]) -> SealedBits {
        SealedBits(self.hasher(b"bits ", purpose).finalize_xof())
    }

    fn hasher(self, kind: &[u8], name: &[u8]) -> blake3::Hasher {
        let mut hasher = blake3::Hasher::new_keyed(&self.0);
        hasher.update(kind).update(name);
        hasher
    }
}

/// Keyed BLAKE3's endless output. No draw foretells another.
#[derive(Clone, Debug)]
pub struct SealedBits(blake3::OutputReader);

impl SealedBits {
    pub fn draw(&mut self) -> u64 {
        let mut bytes = [0; 8];
        self.0.fill(&mut bytes);
        u64::from_le_bytes(bytes)
    }

    /// Moves to the start of the `number`th stretch, each of which has billions of draws.
    pub fn go_to_stretch(&mut self, number: u64) {
        self.0.set_position(number << 40);
    }
}

impl fmt::Debug for Seal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("[sealed]")
    }
}

impl FromStr for Seal {
    type Err = NotASeal;

    fn from_str(text: &str) -> Result<Self, NotASeal> {
        let mut bytes = [0; 32];
        hex::decode_to_slice(text, &mut bytes).map_err(|_| NotASeal)?;
        Ok(Self(bytes))
    }
}

impl TryFrom<String> for Seal {
    type Error = NotASeal;

    fn try_from(text: String) -> Result<Self, NotASeal> {
        text.parse()
    }
}

impl From<Seal> for String {
    fn from(seal: Seal) -> Self {
        seal.reveal()
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    #[test]
    fn every_bit_of_the_secret_and_every_name_changes_the_draws() {
        let flipped = (0..256).map(|bit| {
            let mut bytes = [0; 32];
            bytes[bit / 8] = 1 << (bit % 8);
            Seal::new(bytes)
        });
        let zero = Seal::new([0; 32]);
        let seals = flipped.chain([zero, zero.part("a"), zero.part("b")]);
        let draws = seals.flat_map(|seal| [b"a", b"b"].map(|purpose| seal.bits(purpose).draw()));
        assert_eq!(draws.collect::<HashSet<_>>().len(), 2 * 259);
    }

    #[test]
    fn a_secret_reads_back_and_is_not_shown_by_accident() {
        let seal = Seal::new([0xab; 32]);
        assert_eq!(seal.reveal().parse::<Seal>().unwrap(), seal);
        assert!(seal.reveal()[2..].parse::<Seal>().is_err());
        assert_eq!(format!("{seal:?}"), "[sealed]");
    }
}
