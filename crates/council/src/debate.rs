//! A debate: what a seat is told of the others, and which votes stand at its end.

use stocker_schema::{Confidence, Specialist, SpecialistVote};

use crate::evidence::{Placeholders, vote_list};

/// The opening votes, and then each round's answers. Every round has the same seats in the same order.
pub type Rounds<V = SpecialistVote> = Vec<Vec<V>>;

/// Made from votes alone, so a debate cannot show a specialist the portfolio. It leaves out how many
/// rounds there will be, so that a longer debate finds a shorter one in the cache.
pub(crate) fn placeholders(
    seat: Specialist,
    standing: &[SpecialistVote],
    round: usize,
) -> Placeholders {
    let (own, others): (Vec<_>, Vec<_>) =
        standing.iter().cloned().partition(|vote| vote.name == seat);
    Placeholders::from([
        ("round", round.to_string()),
        ("own_vote", vote_list(&own, true)),
        ("other_votes", vote_list(&others, true)),
    ])
}

/// Each seat's latest vote. One that abstains in a round has not revised the vote that it gave before.
pub(crate) fn standing<V: Clone + AsRef<SpecialistVote>>(rounds: &[Vec<V>]) -> Vec<V> {
    let mut votes = rounds.first().cloned().unwrap_or_default();
    for round in rounds.iter().skip(1) {
        for (vote, answer) in votes.iter_mut().zip(round) {
            if !answer.as_ref().abstained {
                vote.clone_from(answer);
            }
        }
    }
    votes
}

/// The standing votes, as the moderator is given them, and the rounds if there was a debate.
pub(crate) fn outcome<V>(mut rounds: Rounds<V>, max_confidence: Option<f64>) -> (Vec<V>, Rounds<V>)
where
    V: Clone + AsRef<SpecialistVote> + AsMut<SpecialistVote>,
{
    let mut votes =
        if rounds.len() > 1 { standing(&rounds) } else { rounds.pop().unwrap_or_default() };
    if let Some(most) = max_confidence {
        for vote in votes.iter_mut().map(AsMut::as_mut) {
            vote.confidence = Confidence::clamped(vote.confidence.get().min(most));
        }
    }
    (votes, rounds)
}
