//! Checks a contest's results by playing its orders again.

use crate::entrant::Entrant;
use crate::error::ContestError;
use crate::store::Record;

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
            let records = entrant.store.read(|tables| tables.episodes(&entrant.name))?;
            let begun = records.len() as u64;
            for (expected, record) in (1..).zip(&records) {
                match check(entrant, record, expected, !is_closed && expected == begun) {
                    Ok(()) => verification.episodes += u64::from(record.ending.is_some()),
                    Err(fault) => verification.faults.push(fault),
                }
            }
            if is_closed && begun < entrant.terms.episodes {
                verification
                    .faults
                    .push(entrant.fault(begun + 1, "is missing, though the contest is closed; if the close was cut short, run it again"));
            }
        }
        Ok(verification)
    }
}

fn check(
    entrant: &Entrant,
    record: &Record,
    expected: u64,
    may_be_under_way: bool,
) -> Result<(), ContestError> {
    let fail = |problem: String| Err(entrant.fault(record.number, problem));
    if record.number != expected || record.number > entrant.terms.episodes {
        return fail("is out of sequence, or beyond the terms".to_owned());
    }
    let replayed = entrant.ending_of(record)?;
    match record.ending {
        None if may_be_under_way => Ok(()),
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
        Some(_) => Ok(()),
    }
}
