//! Checks a contest's results by playing its orders again.

use crate::entrant::Entrant;
use crate::error::ContestError;

#[derive(Debug, Default)]
pub struct Verification {
    /// Those whose results are what their orders lead to.
    pub episodes: u64,
    /// Each way in which the record is untrue or incomplete.
    pub faults: Vec<ContestError>,
}

impl Verification {
    pub(crate) fn new(is_closed: bool, entrants: &[Entrant]) -> Result<Self, ContestError> {
        let mut verification = Self::default();
        for entrant in entrants {
            let numbers = entrant.store.read(|tables| tables.episode_numbers(&entrant.name))?;
            let latest = numbers.last().copied().unwrap_or_default();
            for &number in &numbers {
                match check(entrant, number, !is_closed && number == latest) {
                    Ok(has_ended) => verification.episodes += u64::from(has_ended),
                    Err(fault) => verification.faults.push(fault),
                }
            }
            let due = entrant.terms.episodes.min(if is_closed { u64::MAX } else { latest });
            verification.faults.extend(first_missing(entrant, &numbers, due));
        }
        Ok(verification)
    }
}

/// `numbers` are those stored, in their order, and should reach `due`.
fn first_missing(entrant: &Entrant, numbers: &[u64], due: u64) -> Option<ContestError> {
    let mut missing = (1..=due).filter(|number| numbers.binary_search(number).is_err());
    let first = missing.next()?;
    let others = match missing.count() {
        0 => String::new(),
        count => format!(", with {count} after it"),
    };
    let advice = match numbers.last() < Some(&first) {
        true => "; if the close was cut short, run it again",
        false => "",
    };
    Some(entrant.fault(first, format!("is missing{others}{advice}")))
}

/// Returns whether the episode has ended.
fn check(entrant: &Entrant, number: u64, may_be_under_way: bool) -> Result<bool, ContestError> {
    let fail = |problem: String| Err(entrant.fault(number, problem));
    if !(1..=entrant.terms.episodes).contains(&number) {
        return fail("is beyond the terms".to_owned());
    }
    let record = match entrant.store.read(|tables| tables.episode(&entrant.name, number)) {
        Ok(record) => record,
        Err(why) => return fail(format!("cannot be read: {why}")),
    };
    let replayed = match entrant.ending_of(&record) {
        Err(ContestError::Env(why)) => return fail(format!("cannot be played: {why}")),
        ending => ending?,
    };
    match record.ending {
        None if may_be_under_way => Ok(false),
        None => fail("has no result".to_owned()),
        Some(stored) if stored.idle_steps != replayed.idle_steps => fail(format!(
            "is stored with {} idle steps, but its orders leave {}",
            stored.idle_steps, replayed.idle_steps
        )),
        Some(stored) if !stored.outcome.agrees_with(&replayed.outcome) => fail(format!(
            "has a stored result that its orders do not lead to: the gains are {} and {}",
            stored.outcome.gain(),
            replayed.outcome.gain(),
        )),
        Some(_) => Ok(true),
    }
}
