//! What the policies did in any game, one episode to a line. It holds nothing that a replay can
//! work out. `M` is a move as it is stored: the game's own, or a shorter form of it.

mod play;
mod shares;

use std::collections::BTreeMap;
use std::io::{self, Read, Write};

use serde::Serialize;
use serde::de::DeserializeOwned;

pub use self::play::{Play, PlayedEpisode};
pub use self::shares::SignedShares;

#[derive(Debug, thiserror::Error)]
pub enum JournalError {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error("line {line} is damaged: {cause}")]
    Damaged { line: usize, cause: serde_json::Error },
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

/// Each episode once, and the length of the whole lines. A kill may have left part of another.
pub fn read<M: DeserializeOwned>(
    journal: &mut impl Read,
) -> Result<(Vec<PlayedEpisode<M>>, u64), JournalError> {
    let mut bytes = Vec::new();
    journal.read_to_end(&mut bytes)?;
    bytes.truncate(bytes.iter().rposition(|byte| *byte == b'\n').map_or(0, |last| last + 1));
    let mut episodes = BTreeMap::new();
    for (line, text) in (1..).zip(bytes.split_inclusive(|byte| *byte == b'\n')) {
        let played: PlayedEpisode<M> =
            serde_json::from_slice(text).map_err(|cause| JournalError::Damaged { line, cause })?;
        episodes.insert(played.episode, played);
    }
    Ok((episodes.into_values().collect(), bytes.len() as u64))
}
