//! Names a council's abstentions, and stops a run that has almost nothing else.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use stocker_llm::Unreadable;
use stocker_schema::auction::{AuctionDecision, AuctionObservation};
use stocker_schema::portfolio::{PortfolioDecision, PortfolioObservation};
use stocker_schema::text::one_line;
use stocker_schema::{CouncilDecision, MarketView, SpecialistVote};

use crate::allocation::as_market;
use crate::question::{Role, day_of, in_round};
use crate::quoting;
use crate::tool_chat::{CHAT_TOO_LONG, NO_TOOL_CALL};

/// Why a moderator was not asked.
pub(crate) const NO_VOTES: &str = "no specialist voted";

const SPECIALISTS: &str = "the specialists";
const MODERATOR: &str = "the moderator";
const RISK_OFFICER: &str = "the risk officer";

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
/// However well a run began, it ends once no episode has had an answer for this many steps.
const MOST_SILENT_STEPS: usize = 10;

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
        Self::named(decision, market, |_| day_of(market))
    }

    pub fn of_moderator(market: &MarketView, reason: &str) -> Self {
        Self { role: Role::Moderator.to_string(), day: day_of(market), reason: reason.to_owned() }
    }

    pub fn all_in_portfolio(
        decision: &PortfolioDecision,
        seen: &PortfolioObservation,
    ) -> Vec<Self> {
        let market = as_market(seen);
        Self::named(decision, &market, |stock| {
            day_of(&MarketView { ticker: stock.ticker.clone(), ..market.clone() })
        })
    }

    pub fn all_in_auction(decision: &AuctionDecision, seen: &AuctionObservation) -> Vec<Self> {
        let market = quoting::as_market(seen);
        Self::named(decision, &market, |_| day_of(&market))
    }

    fn named<V: AsRef<SpecialistVote>, A>(
        decision: &CouncilDecision<V, A>,
        market: &MarketView,
        day_of_vote: impl Fn(&V) -> String,
    ) -> Vec<Self> {
        let named = |role: Role, day, rationale| Self {
            role: role.to_string(),
            day,
            reason: reason_in(rationale).to_owned(),
        };
        let mut all = Vec::new();
        for (round, answers) in decision.answers().iter().enumerate() {
            for vote in answers.iter().filter(|vote| vote.as_ref().abstained) {
                let (own, day) = (vote.as_ref(), in_round(day_of_vote(vote), round));
                all.push(named(Role::Specialist(own.name), day, &own.rationale));
            }
        }
        all.extend(
            decision.abstained.then(|| named(Role::Moderator, day_of(market), &decision.rationale)),
        );
        let review = decision.risk.as_ref().filter(|review| review.abstained);
        all.extend(
            review.map(|review| named(Role::RiskOfficer, day_of(market), &review.rationale)),
        );
        all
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

/// A council gave almost only abstentions.
#[derive(Debug, thiserror::Error)]
#[error(
    "{who} abstained {abstained} times in {asked}, mostly because {reason}. {remedy}, or pass \
     --allow-abstentions to play on"
)]
pub struct UselessRun {
    who: &'static str,
    abstained: u64,
    asked: u64,
    reason: String,
    remedy: &'static str,
}

/// Watches one council through one run.
#[derive(Debug, Default)]
pub struct AbstentionWatch {
    specialists: Mutex<RoleAbstentions>,
    moderator: Mutex<RoleAbstentions>,
    risk_officer: Mutex<RoleAbstentions>,
}

#[derive(Debug, Default)]
struct RoleAbstentions {
    whole_run: Count,
    /// Since the last answer, and the numbers of those steps in their episodes.
    silence: Count,
    silent_steps: BTreeSet<u64>,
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
        votes: &[impl AsRef<SpecialistVote>],
        step_number: u64,
    ) -> Result<(), UselessRun> {
        // While all of a portfolio is halted, nobody is asked.
        if votes.is_empty() {
            return Ok(());
        }
        let abstained = votes.iter().map(AsRef::as_ref).filter(|vote| vote.abstained);
        let reasons: Vec<_> = abstained.map(|vote| reason_in(&vote.rationale)).collect();
        let mut seat = self.specialists.lock();
        seat.add_step(step_number, votes.len(), &reasons);
        seat.check(SPECIALISTS, step_number >= SPECIALISTS_JUDGED_FROM)
    }

    pub fn check_decision<V: AsRef<SpecialistVote>, A>(
        &self,
        decision: &CouncilDecision<V, A>,
        step_number: u64,
    ) -> Result<(), UselessRun> {
        self.check_votes(&decision.votes, step_number)?;
        if let Some(review) = &decision.risk {
            let reason = review.abstained.then(|| reason_in(&review.rationale));
            self.risk_officer.lock().check_officer(RISK_OFFICER, step_number, reason)?;
        }
        let reason = decision.abstained.then(|| reason_in(&decision.rationale));
        if reason == Some(NO_VOTES) {
            return Ok(());
        }
        self.moderator.lock().check_officer(MODERATOR, step_number, reason)
    }

    /// Counts an episode that a journal holds, in which the specialists gave so many `answers` at each step.
    pub fn add_episode(&self, steps: u64, answers: usize, abstentions: &[Abstention]) {
        // The risk officer is not asked at every step, so it is judged only during play.
        let (of_moderator, of_specialists): (Vec<_>, Vec<_>) = abstentions
            .iter()
            .filter(|one| one.role != Role::RiskOfficer.as_str())
            .partition(|one| one.role == Role::Moderator.as_str());
        let seats =
            [(&self.specialists, answers, of_specialists), (&self.moderator, 1, of_moderator)];
        for (seat, members, abstentions) in seats {
            let reasons: Vec<_> = abstentions.iter().map(|one| one.reason.as_str()).collect();
            seat.lock().whole_run.add(steps, members, &reasons);
        }
    }

    /// Judges a run that was too short to be stopped.
    pub fn check_at_the_end(&self) -> Result<(), UselessRun> {
        self.specialists.lock().check(SPECIALISTS, true)?;
        self.moderator.lock().check(MODERATOR, true)?;
        self.risk_officer.lock().check(RISK_OFFICER, true)
    }
}

impl RoleAbstentions {
    /// Adds and judges the step of one who answers alone. `reason` is why it abstained, if it did.
    fn check_officer(
        &mut self,
        who: &'static str,
        step_number: u64,
        reason: Option<&str>,
    ) -> Result<(), UselessRun> {
        self.add_step(step_number, 1, reason.as_slice());
        self.check(who, step_number >= MODERATOR_JUDGED_FROM)
    }

    /// `reasons` has one for each of the `members` who abstained.
    fn add_step(&mut self, step_number: u64, members: usize, reasons: &[&str]) {
        self.whole_run.add(1, members, reasons);
        if reasons.len() < members {
            (self.silence, self.silent_steps) = Default::default();
        } else {
            self.silence.add(1, members, reasons);
            self.silent_steps.insert(step_number);
        }
    }

    fn check(&self, who: &'static str, is_due: bool) -> Result<(), UselessRun> {
        if self.silent_steps.len() >= MOST_SILENT_STEPS {
            return self.silence.check(who);
        }
        let fewest_steps = if is_due { FEWEST_STEPS } else { STEPS_OF_ANY_EPISODES };
        if self.whole_run.steps >= fewest_steps { self.whole_run.check(who) } else { Ok(()) }
    }
}

impl Count {
    fn add(&mut self, steps: u64, members: usize, reasons: &[&str]) {
        self.steps += steps;
        self.asked = self.asked.saturating_add(steps.saturating_mul(members as u64));
        for reason in reasons {
            *self.abstentions.entry((*reason).to_owned()).or_default() += 1;
        }
    }

    fn check(&self, who: &'static str) -> Result<(), UselessRun> {
        let (asked, abstained) = (self.asked, self.abstentions.values().sum::<u64>());
        match self.abstentions.iter().max_by_key(|(_, times)| **times) {
            Some((reason, _)) if abstained as f64 >= USELESS_SHARE * asked as f64 => {
                let (reason, remedy) = (one_line(reason), remedy(reason));
                Err(UselessRun { who, abstained, asked, reason, remedy })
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
    } else if reason == CHAT_TOO_LONG.0 {
        "Give the server a longer context, or play fewer --steps"
    } else if reason == NO_TOOL_CALL.0 {
        "Read the replies with --trace FILE, and choose a model and a server that can call tools"
    } else {
        "Read the replies with --trace FILE, and choose a model or a server that keeps to a JSON schema"
    }
}
