//! What a request will cost, which decides where it runs and whether there is room for it.

use serde_json::Value;
use stocker_env::Footprint;
use stocker_schema::ResetOptions;

/// How much of a market is made, and of a reply written, in a microsecond.
const MARKET_BYTES_A_MICRO: u64 = 600;
const REPLY_BYTES_A_MICRO: u64 = 400;

#[derive(Clone, Copy, Debug)]
pub(crate) enum Work<'a> {
    Reset(&'a ResetOptions),
    Restore(&'a Value),
    /// A step, or a look at the current one.
    Step,
    /// Something of every step so far.
    Report,
    /// The same, made by playing the episode again, perhaps beside its benchmark.
    History,
    /// The latest reply, which is made by playing the episode again.
    Replay,
}

impl Work<'_> {
    /// `footprint` is of the episode that it begins, or else of the present one.
    pub(super) fn reply_bytes(self, footprint: Footprint) -> u64 {
        match self {
            Self::Restore(_) => 0,
            Self::Reset(_) | Self::Step | Self::Replay => footprint.reply,
            Self::Report | Self::History => {
                footprint.reply + footprint.kept.max(400 * footprint.steps)
            }
        }
    }

    pub(super) fn micros(self, footprint: Footprint) -> u64 {
        let playing = match self {
            Self::Reset(_) => footprint.market / MARKET_BYTES_A_MICRO + footprint.micros_a_step,
            Self::Restore(_) | Self::Replay => micros_to_replay(footprint),
            Self::Step => footprint.micros_a_step,
            Self::Report => 4 * footprint.steps,
            Self::History => 2 * footprint.steps * footprint.micros_a_step,
        };
        playing + self.reply_bytes(footprint) / REPLY_BYTES_A_MICRO
    }
}

pub(crate) fn micros_to_replay(footprint: Footprint) -> u64 {
    footprint.market / MARKET_BYTES_A_MICRO + footprint.steps * footprint.micros_a_step
}
