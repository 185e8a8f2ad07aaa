//! Who trades in a session.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use stocker_seed::Seed;

use crate::dice::{Dice, Stream};
use crate::error::{Refused, quoted, require};
use crate::strategy::Strategy;

/// How many robots of each strategy there are on each side. Its text is `zic:10,zip:10`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Mix(Vec<(Strategy, usize)>);

impl Mix {
    pub const MOST_A_SIDE: usize = 1000;

    /// A strategy with a count of 0 is left out.
    pub fn new(counts: impl IntoIterator<Item = (Strategy, usize)>) -> Result<Self, Refused> {
        let mut mix = Self(Vec::new());
        for (strategy, count) in counts.into_iter().filter(|(_, count)| *count > 0) {
            require(!mix.has(strategy), || format!("{strategy} is named twice"))?;
            mix.0.push((strategy, count));
        }
        require((1..=Self::MOST_A_SIDE).contains(&mix.a_side()), || {
            format!("there must be from 1 to {} traders a side", Self::MOST_A_SIDE)
        })?;
        Ok(mix)
    }

    /// `zic:10,zip:10`.
    pub fn usual() -> Self {
        Self(vec![(Strategy::Zic, 10), (Strategy::Zip, 10)])
    }

    /// In the order in which they were named.
    pub fn counts(&self) -> &[(Strategy, usize)] {
        &self.0
    }

    pub fn has(&self, strategy: Strategy) -> bool {
        self.0.iter().any(|(other, _)| *other == strategy)
    }

    pub fn a_side(&self) -> usize {
        self.0.iter().fold(0, |sum, (_, count)| count.saturating_add(sum))
    }

    /// Each trader's strategy: the buyers', and then the sellers'.
    ///
    /// A place decides a fixed limit, so each session deals them anew. The deal depends on the seed
    /// and the size alone, so `zip:11,zic:9` differs from `zic:10,zip:10` in one place a side.
    pub fn places(&self, seed: impl Into<Seed>) -> Vec<Strategy> {
        let mut dice = Dice::new(seed, Stream::Places, 0);
        let mut deal = || {
            let mut side: Vec<_> =
                self.0.iter().flat_map(|&(strategy, count)| vec![strategy; count]).collect();
            side.sort_unstable();
            dice.shuffle(&mut side);
            side
        };
        [deal(), deal()].concat()
    }
}

impl fmt::Display for Mix {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parts = self.0.iter().map(|(strategy, count)| format!("{strategy}:{count}"));
        f.write_str(&parts.collect::<Vec<_>>().join(","))
    }
}

/// Semicolons and tabs part the strategies too, as a spreadsheet may write them.
impl FromStr for Mix {
    type Err = Refused;

    fn from_str(text: &str) -> Result<Self, Refused> {
        let read = |part: &str| {
            let malformed = || {
                Refused(format!("{} is not a robot and its count, such as zic:10", quoted(part)))
            };
            let (name, count) = part.split_once(':').ok_or_else(malformed)?;
            Ok((name.parse()?, count.trim().parse().map_err(|_| malformed())?))
        };
        let parts = text.split([',', ';', '\t']).filter(|part| !part.trim().is_empty());
        Self::new(parts.map(read).collect::<Result<Vec<_>, Refused>>()?)
    }
}

impl TryFrom<String> for Mix {
    type Error = Refused;

    fn try_from(text: String) -> Result<Self, Refused> {
        text.parse()
    }
}

impl From<Mix> for String {
    fn from(mix: Mix) -> Self {
        mix.to_string()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mix_reads_back_and_a_bad_one_is_refused_for_its_cause() {
        assert_eq!(" ZIC : 10; aa:0,zip:3,".parse::<Mix>().unwrap().to_string(), "zic:10,zip:3");
        let cases = [
            ("", "from 1 to 1000"),
            ("zic:0", "from 1 to 1000"),
            ("zic:18446744073709551615,zip:2", "from 1 to 1000"),
            ("zic", "such as"),
            ("zic:-1", "such as"),
            ("zic:1.5", "such as"),
            ("zap:1", "no robot \"zap\""),
            ("zic:1,ZIC:2", "zic is named twice"),
        ];
        for (text, cause) in cases {
            assert!(text.parse::<Mix>().unwrap_err().0.contains(cause), "{text}");
        }
    }

    #[test]
    fn one_more_of_a_strategy_changes_one_place_a_side() {
        let [first, second] =
            ["zic:10,zip:10", "zip:11,zic:9"].map(|text| text.parse::<Mix>().unwrap().places(3));
        assert_eq!(first.iter().zip(&second).filter(|(a, b)| a != b).count(), 2);
    }
}
