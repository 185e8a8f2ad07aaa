//! What the policies did in any game, one episode to a line. It holds nothing that a replay can
//! work out. `M` is a move as it is stored: the game's own, or a shorter form of it.

mod moves;
mod play;

use std::collections::BTreeMap;
use std::io::{self, Read, Write};

use serde::Serialize;
use serde::de::DeserializeOwned;

pub use self::moves::{SignedShares, StoredMove};
pub use self::play::{Play, PlayedEpisode};

/// What a journal holds.
#[derive(Debug)]
pub struct Contents<M = StoredMove> {
    /// By their index in the plan. A later line takes the place of an earlier one.
    pub episodes: BTreeMap<usize, PlayedEpisode<M>>,
    /// The numbers of the lines that could not be read, or that did not fit.
    pub damaged_lines: Vec<usize>,
    /// The length of the whole lines. A kill may have left part of another.
    pub whole_bytes: u64,
}

impl<M> Default for Contents<M> {
    fn default() -> Self {
        Self { episodes: BTreeMap::new(), damaged_lines: Vec::new(), whole_bytes: 0 }
    }
}

/// Adds a line, in one write.
pub fn append<M: Serialize>(
    journal: &mut impl Write,
    episode: &PlayedEpisode<M>,
) -> io::Result<()> {
    let mut line = serde_json::to_vec(episode)?;
    line.push(b'\n');
    journal.write_all(&line)
}

/// A damaged line costs only its own episode. `fits` says whether a line belongs to the run.
pub fn read<M: DeserializeOwned>(
    journal: &mut impl Read,
    fits: impl Fn(&PlayedEpisode<M>) -> bool,
) -> io::Result<Contents<M>> {
    let mut bytes = Vec::new();
    journal.read_to_end(&mut bytes)?;
    bytes.truncate(bytes.iter().rposition(|byte| *byte == b'\n').map_or(0, |last| last + 1));
    let (mut episodes, mut damaged_lines) = (BTreeMap::new(), Vec::new());
    for (line, text) in (1..).zip(bytes.split_inclusive(|byte| *byte == b'\n')) {
        match serde_json::from_slice(text).ok().filter(&fits) {
            Some(played) => drop(episodes.insert(played.episode, played)),
            None => damaged_lines.push(line),
        }
    }
    Ok(Contents { episodes, damaged_lines, whole_bytes: bytes.len() as u64 })
}
