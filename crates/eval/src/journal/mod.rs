//! What the policies did in any game, one episode to a line. It holds nothing that a replay can
//! work out. `M` is a move as it is stored: the game's own, or a shorter form of it.

mod moves;
mod play;

use std::collections::BTreeMap;
use std::io::{self, BufRead, BufReader, Read, Write};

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
    append_line(journal, episode)
}

pub(crate) fn append_line(journal: &mut impl Write, line: &impl Serialize) -> io::Result<()> {
    let mut line = serde_json::to_vec(line)?;
    line.push(b'\n');
    journal.write_all(&line)
}

/// A damaged line costs only its own episode. `fits` says whether a line belongs to the run.
pub fn read<M: DeserializeOwned>(
    journal: &mut impl Read,
    fits: impl Fn(&PlayedEpisode<M>) -> bool,
) -> io::Result<Contents<M>> {
    let mut episodes = BTreeMap::new();
    let (damaged_lines, whole_bytes) =
        scan(journal, fits, |played, _| drop(episodes.insert(played.episode, played)))?;
    Ok(Contents { episodes, damaged_lines, whole_bytes })
}

/// Hands `take` each line that can be read and `fits`, with the byte at which it begins. Returns
/// the numbers of the other lines, and the length of all the whole ones.
pub(crate) fn scan<T: DeserializeOwned>(
    journal: impl Read,
    fits: impl Fn(&T) -> bool,
    mut take: impl FnMut(T, u64),
) -> io::Result<(Vec<usize>, u64)> {
    let (mut journal, mut text) = (BufReader::new(journal), Vec::new());
    let (mut damaged_lines, mut whole_bytes) = (Vec::new(), 0);
    for line in 1.. {
        text.clear();
        journal.read_until(b'\n', &mut text)?;
        if !text.ends_with(b"\n") {
            break;
        }
        match serde_json::from_slice(&text).ok().filter(&fits) {
            Some(value) => take(value, whole_bytes),
            None => damaged_lines.push(line),
        }
        whole_bytes += text.len() as u64;
    }
    Ok((damaged_lines, whole_bytes))
}
