use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use stocker_council::{Abstention, Role};
use stocker_llm::Omissions;
use stocker_rollout::{Observer, Turn};
use stocker_schema::{Protocol, SpecialistVote};

use super::moves::StoredMove;

/// One line of a journal.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PlayedEpisode<M = StoredMove> {
    /// Its index in the plan.
    pub episode: usize,
    /// The mean of each input that is watched for drift; empty for a simulated market.
    pub inputs: Vec<Option<f64>>,
    /// One for each entrant.
    pub plays: Vec<Play<M>>,
}

/// What one entrant did in one episode. As the observer of a rollout, it fills itself in.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default = "Play::default")]
pub struct Play<M = StoredMove> {
    /// The move of each step.
    pub orders: Vec<M>,
    /// At each step, each seat's signal and confidence, in thousandths. A portfolio has a
    /// row for each of its stocks, of zeros for one that is not trading.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub votes: Vec<Vec<[i16; 2]>>,
    #[serde(skip_serializing_if = "is_zero")]
    pub abstentions: u64,
    /// Each of those by name. An older journal has only their number.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub abstained: Vec<Abstention>,
    /// How many orders were put to a risk officer.
    #[serde(skip_serializing_if = "is_zero")]
    pub reviews: u64,
    /// What any of the council's answers had been made without, by the end of this play.
    #[serde(skip_serializing_if = "Omissions::is_empty")]
    pub left_out: Omissions,
    /// Spent since the line before, so that the sum over a run is right.
    #[serde(skip_serializing_if = "is_zero")]
    pub tokens: u64,
    /// Of the answers that this play used, those from the cache too.
    #[serde(skip_serializing_if = "is_zero")]
    pub tokens_used: u64,
    /// What the agent said of its moves, by step, counted from 1.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub notes: BTreeMap<u64, String>,
    /// Why a user's agent did not finish the episode, or was not asked to. The orders are then those that it had given.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub failed: Option<String>,
}

impl<M> PlayedEpisode<M> {
    pub fn is_complete(&self) -> bool {
        self.plays.iter().all(|play| play.failed.is_none())
    }
}

fn is_zero(count: &u64) -> bool {
    *count == 0
}

impl<M> Default for Play<M> {
    fn default() -> Self {
        Self {
            orders: Vec::new(),
            votes: Vec::new(),
            abstentions: 0,
            abstained: Vec::new(),
            reviews: 0,
            left_out: Omissions::new(),
            tokens: 0,
            tokens_used: 0,
            notes: BTreeMap::new(),
            failed: None,
        }
    }
}

impl<M> Play<M> {
    /// `votes` are those of all the `seats` in their order, or none.
    pub fn push_votes(&mut self, seats: usize, votes: &[impl AsRef<SpecialistVote>]) {
        let mut row = vec![[0; 2]; seats];
        for (cell, vote) in row.iter_mut().zip(votes.iter().map(AsRef::as_ref)) {
            *cell = [vote.signal.get(), vote.confidence.get()]
                .map(|value| (1000.0 * value).round() as i16);
        }
        self.votes.push(row);
    }

    /// How many stocks had a row of votes at each step.
    pub fn stocks_voted_on(&self) -> usize {
        (self.votes.len() / self.orders.len().max(1)).max(1)
    }

    /// If the abstentions have no names, the least that it can be: a specialist's left a vote of 0.
    pub fn moderator_abstentions(&self) -> u64 {
        if self.abstained.is_empty() {
            let zeros = self.votes.iter().flatten().filter(|vote| **vote == [0, 0]).count();
            return self.abstentions.saturating_sub(zeros as u64);
        }
        self.abstained.iter().filter(|one| one.role == Role::Moderator.as_str()).count() as u64
    }
}

impl<P: Protocol<Move: Into<M>>, M> Observer<P> for Play<M> {
    fn stepped(&mut self, _: &P::Observation, turn: Turn<P>, _: f64, info: P::Info) {
        self.orders.push(P::facts(&info).played.into());
        if let Some(decision) = turn.council {
            self.abstentions += decision.abstentions() as u64;
            self.reviews += u64::from(decision.risk.is_some());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_without_names_still_shows_the_moderators_abstentions() {
        let votes = r#""votes": [[[0, 0], [0, 5], [1, 1], [1, 1], [1, 1], [1, 1], [1, 1]]]"#;
        for (abstentions, of_moderator) in [(0, 0), (1, 0), (2, 1)] {
            let line = format!(r#"{{"orders": [0], {votes}, "abstentions": {abstentions}}}"#);
            let play: Play = serde_json::from_str(&line).unwrap();
            assert_eq!(play.moderator_abstentions(), of_moderator);
        }
    }
}
