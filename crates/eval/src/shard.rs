use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// Every `count`th episode or session. Shards may be numbered from 0 or from 1: `count` is the same as 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shard {
    pub index: usize,
    pub count: usize,
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parse = |(index, count): (&str, &str)| {
            Some(Self { index: index.parse().ok()?, count: count.parse().ok()? })
        };
        let shard = text
            .split_once('/')
            .and_then(parse)
            .filter(|shard| shard.count > 0 && shard.index <= shard.count);
        shard.ok_or("must be I/N, such as 2/4")
    }
}

impl Shard {
    pub(crate) fn warning(shard: Option<Self>) -> Option<String> {
        shard.map(|_| {
            "These are the figures of one shard. Merge the shards for the run's.".to_owned()
        })
    }

    /// `number` is counted from 0.
    pub(crate) fn covers(self, number: usize) -> bool {
        (number + 1).checked_rem(self.count) == self.index.checked_rem(self.count)
    }
}
