//! `expected_step` makes a step safe to send again.

use serde_json::Value;
use stocker_env::Status;
use stocker_schema::routes::EXPECTED_STEP;
use stocker_schema::{Invalid, read};

use super::error::SessionError;

/// The `step_number` of the observation that a step answers.
#[derive(Clone, Copy, Debug)]
pub(super) struct ExpectedStep(u64);

impl ExpectedStep {
    /// Takes it out of a step's body, its action, or its action's `metadata`, since each kind of
    /// client can set only one of those.
    pub fn take_from(step: &mut Value) -> Result<Option<Self>, Invalid> {
        let mut found = Vec::new();
        take(step, &mut found);
        if let Some(action) = step.get_mut("action") {
            take(action, &mut found);
        }
        let read =
            |value| read::integer(0..=u64::MAX)(value).map_err(|why| why.under(EXPECTED_STEP));
        let numbers: Vec<u64> = found.iter().map(read).collect::<Result<_, _>>()?;
        if numbers.iter().any(|number| *number != numbers[0]) {
            return Err(Invalid::field(EXPECTED_STEP, "is given twice, and the two differ", found));
        }
        Ok(numbers.first().copied().map(Self))
    }

    pub fn check(self, Status { steps_taken, done, .. }: Status) -> Result<(), SessionError> {
        let place = match done {
            false if self.0 == steps_taken + 1 => return Ok(()),
            false => format!("is at step {}", steps_taken + 1),
            true => format!("ended with step {steps_taken}"),
        };
        Err(SessionError::Conflict(format!(
            "{EXPECTED_STEP}: is {}, but the episode {place}, so nothing was changed",
            self.0
        )))
    }
}

fn take(holder: &mut Value, found: &mut Vec<Value>) {
    let mut take_own = |holder: &mut Value| {
        let value = holder.as_object_mut().and_then(|fields| fields.shift_remove(EXPECTED_STEP));
        found.extend(value.filter(|value| !value.is_null()));
    };
    take_own(holder);
    holder.get_mut("metadata").map(take_own);
}
