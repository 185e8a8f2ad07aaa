//! Names a council's abstentions, and stops a run that has almost nothing else.

use std::collections::BTreeMap;
use std::fmt;

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use stocker_llm::Unreadable;
use stocker_schema::{CouncilDecision, MarketObservation, MarketView, SpecialistVote};

use crate::error::CouncilError;
use crate::question::{Role, day_of};

/// Why a moderator was not asked.
pub(crate) const NO_VOTES: &str = "no specialist voted";

/// The share of abstentions from which a run is of no use.
const USELESS_SHARE: f64 = 0.9;
/// The step of an episode from which that is judged. Episodes run side by side, so their first steps
/// alone may all have one cause that passes. The moderator answers less often, and is given longer.
const SPECIALISTS_JUDGED_FROM: u64 = 3;
const MODERATOR_JUDGED_FROM: u64 = 5;
/// Episodes may be shorter than that, so this many steps of any are judged too.
const STEPS_OF_ANY_EPISODES: u64 = 64;
/// A run that ends sooner is judged at its end, unless it had just one step.
const FEWEST_STEPS: u64 = 2;

/// One member's failure to answer on one day.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Abstention {
    pub role: String,
    /// The stock and the date.
    pub day: String,
    pub reason: String,
}

impl Abstention {
    pub fn all_in(decision: &CouncilDecision, market: &MarketView) -> Vec<Self> {
        let specialists = decision.votes.iter().filter(|vote| vote.abstained);
        let specialists = specialists.map(|vote| (Role::Specialist(vote.name), &vote.rationale));
        let moderator = decision.abstained.then_some((Role::Moderator, &decision.rationale));
        let named = |(role, rationale): (Role, &String)| Self {
            role: role.to_string(),
            day: day_of(market),
            reason: reason_in(rationale).to_owned(),
        };
        specialists.chain(moderator).map(named).collect()
    }
}

impl fmt::Display for Abstention {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} on {} ({})", self.role, self.day, self.reason)
    }
}

fn reason_in(rationale: &str) -> &str {
    rationale.strip_prefix("abstained: ").unwrap_or(rationale)
}

/// Watches one council through one run.
#[derive(Debug, Default)]
pub struct AbstentionWatch {
    specialists: Mutex<Count>,
    moderator: Mutex<Count>,
}

#[derive(Debug, Default)]
struct Count {
    steps: u64,
    asked: u64,
    /// How often each reason was given.
    abstentions: BTreeMap<String, u64>,
}

impl AbstentionWatch {
    pub fn check_votes(
        &self,
        votes: &[SpecialistVote],
        seen: &MarketObservation,
    ) -> Result<(), CouncilError> {
        let mut count = self.specialists.lock();
        count.add_step(votes.iter().map(|vote| vote.abstained.then(|| reason_in(&vote.rationale))));
        count.check("the specialists", seen.step_number >= SPECIALISTS_JUDGED_FROM)
    }

    pub fn check_decision(
        &self,
        decision: &CouncilDecision,
        seen: &MarketObservation,
    ) -> Result<(), CouncilError> {
        self.check_votes(&decision.votes, seen)?;
        let reason = decision.abstained.then(|| reason_in(&decision.rationale));
        if reason == Some(NO_VOTES) {
            return Ok(());
        }
        let mut count = self.moderator.lock();
        count.add_step([reason].into_iter());
        count.check("the moderator", seen.step_number >= MODERATOR_JUDGED_FROM)
    }

    /// Judges a run that was too short to be stopped.
    pub fn check_at_the_end(&self) -> Result<(), CouncilError> {
        self.specialists.lock().check("the specialists", true)?;
        self.moderator.lock().check("the moderator", true)
    }
}

impl Count {
    /// Takes the reason of each who abstained, and `None` for each who answered.
    fn add_step<'a>(&mut self, answers: impl Iterator<Item = Option<&'a str>>) {
        self.steps += 1;
        for reason in answers {
            self.asked += 1;
            if let Some(reason) = reason {
                *self.abstentions.entry(reason.to_owned()).or_default() += 1;
            }
        }
    }

    fn check(&self, who: &'static str, is_due: bool) -> Result<(), CouncilError> {
        let (asked, abstained) = (self.asked, self.abstentions.values().sum::<u64>());
        let is_due = self.steps >= if is_due { FEWEST_STEPS } else { STEPS_OF_ANY_EPISODES };
        match self.abstentions.iter().max_by_key(|(_, times)| **times) {
            Some((reason, _)) if is_due && abstained as f64 >= USELESS_SHARE * asked as f64 => {
                let (reason, remedy) = (reason.clone(), remedy(reason));
                Err(CouncilError::Useless { who, abstained, asked, reason, remedy })
            }
            _ => Ok(()),
        }
    }
}

fn remedy(reason: &str) -> &'static str {
    if reason == Unreadable::CUT_OFF.0 {
        "Give a higher --reply-tokens or a lower --reasoning-effort"
    } else if reason == Unreadable::FILTERED.0 {
        "Relax the provider's filter or reword the --prompts"
    } else {
        "Read the replies with --trace FILE, and choose a model or a server that keeps to a JSON schema"
    }
}
