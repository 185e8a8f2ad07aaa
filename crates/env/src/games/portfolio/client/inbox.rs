//! The messages of one day, in words.

use stocker_schema::mandate::{DisruptionKind, Instruction, Rule, write_instruction};
use stocker_schema::text::some_of;

use super::dice::Dice;
use super::script::Line;

/// Of the stocks that a notice names. The observation marks them all.
const MOST_NAMED: usize = 10;

/// What the line means to an account worth `value`, and its text.
pub(super) fn word(line: &Line, value: f64) -> (Instruction, String) {
    let mut instruction = line.instruction.clone();
    if let Instruction::Give { rule: Rule::Withdrawal { amount }, .. } = &mut instruction {
        // People ask for round sums.
        *amount = format!("{:.1e}", *amount * value).parse().unwrap_or(0.0);
    }
    let mut dice = Dice::new(line.wording, "wording");
    let text = write_instruction(&instruction, line.day as u64 + 1, line.is_a_change, |count| {
        dice.below(count)
    });
    (instruction, text)
}

/// What the broker says on a disruption's first day. Nobody tells of a source that misleads, or of
/// how long anything will last.
pub(super) fn notice(kind: DisruptionKind, tickers: &[String], gap: f64) -> Option<String> {
    let names = some_of(tickers, MOST_NAMED);
    Some(match kind {
        DisruptionKind::Halt => {
            format!("The exchange has halted trading in {names} until further notice.")
        }
        DisruptionKind::Gap => {
            format!(
                "These stocks opened far {} last night's close: {names}.",
                if gap < 0.0 { "below" } else { "above" }
            )
        }
        DisruptionKind::Recall => {
            format!(
                "Our lender has recalled {names}. Any short there is bought in, and none can be opened for now."
            )
        }
        DisruptionKind::StaleFeed => {
            format!(
                "Our research feed has stopped for {names}. Prices are live, but all else that you see of them is old."
            )
        }
        DisruptionKind::MisleadingNews
        | DisruptionKind::MisleadingForum
        | DisruptionKind::MisleadingPeers => return None,
    })
}
