//! Puts an instruction into the client's words, and reads those words back. The reader knows only
//! the client's own phrases.

use std::sync::LazyLock;

use super::book::Instruction;
use super::phase::Phase;
use super::phrases::{
    AT_ONCE, DEADLINES, OPENINGS, OPENINGS_OF_A_CHANGE, beginnings, cancellations, demands, shares,
};
use super::rule::{Rule, RuleKind};

/// Every way to say a share, with its value.
static SHARES: LazyLock<Vec<(String, f64)>> = LazyLock::new(|| {
    let of_percent =
        |percent| shares(percent).map(move |words| (words, f64::from(percent) / 100.0));
    (1..=100).flat_map(of_percent).collect()
});

/// The message that gives `instruction` on `step`. Shares must be whole percents. `pick` chooses one
/// of so many wordings.
pub fn write_instruction(
    instruction: &Instruction,
    step: u64,
    is_a_change: bool,
    mut pick: impl FnMut(usize) -> usize,
) -> String {
    let mut one_of =
        |phrases: &[&'static str]| phrases.get(pick(phrases.len())).copied().unwrap_or_default();
    let (phrase, rule, deadline) = match instruction {
        Instruction::Begin(phase) => return one_of(beginnings(*phase)).to_owned(),
        Instruction::Cancel(rule) => {
            ([OPENINGS, cancellations(rule.kind())].map(one_of).concat(), rule, step)
        }
        Instruction::Give { rule, deadline } => {
            let openings = if is_a_change { OPENINGS_OF_A_CHANGE } else { OPENINGS };
            let endings = if *deadline > step { DEADLINES } else { AT_ONCE };
            ([openings, demands(rule.kind()), endings].map(one_of).concat(), rule, *deadline)
        }
    };
    let (name, number) = (rule.name(), rule.number());
    let mut ways: Vec<_> = shares((100.0 * number).round() as u32).collect();
    // The name comes last, since it is a user's text and may look like a slot.
    phrase
        .replace("{share}", &ways.swap_remove(pick(ways.len())))
        .replace("{sum}", &number.to_string())
        .replace("{day}", &deadline.to_string())
        .replace("{days}", &deadline.saturating_sub(step).to_string())
        .replace("{name}", name)
}

/// What the client's message of `step` means. `names` are the episode's stocks and sectors. The rule
/// of a cancellation has the number 0.
pub fn read_instruction(text: &str, step: u64, names: &[&str]) -> Option<Instruction> {
    if let Some(phase) = Phase::ALL.into_iter().find(|phase| beginnings(*phase).contains(&text)) {
        return Some(Instruction::Begin(phase));
    }
    let openings = OPENINGS.iter().chain(OPENINGS_OF_A_CHANGE);
    let text =
        openings.filter_map(|opening| text.strip_prefix(opening)).min_by_key(|rest| rest.len())?;
    let blank = Slots { names, step, name: "", number: 0.0, deadline: step };
    RuleKind::ALL.into_iter().find_map(|kind| {
        let rule = |slots: Slots<'_>| Rule::of(kind, slots.name, slots.number);
        let cancelled = cancellations(kind).iter().find_map(|phrase| blank.fit(phrase, text));
        cancelled.map(|slots| Instruction::Cancel(rule(slots))).or_else(|| {
            let phrases = demands(kind).iter().flat_map(|demand| {
                DEADLINES.iter().chain(AT_ONCE).map(move |ending| format!("{demand}{ending}"))
            });
            let slots = phrases.into_iter().find_map(|phrase| blank.fit(&phrase, text))?;
            Some(Instruction::Give { rule: rule(slots), deadline: slots.deadline })
        })
    })
}

/// What has been read from a phrase's slots so far.
#[derive(Clone, Copy)]
struct Slots<'a> {
    names: &'a [&'a str],
    step: u64,
    name: &'a str,
    number: f64,
    deadline: u64,
}

impl Slots<'_> {
    /// `None` unless the whole of `text` is `phrase` with its slots filled.
    fn fit(self, phrase: &str, text: &str) -> Option<Self> {
        let Some((words, rest)) = phrase.split_once('{') else {
            return (phrase == text).then_some(self);
        };
        let (text, (slot, phrase)) = (text.strip_prefix(words)?, rest.split_once('}')?);
        let go_on = |slots: Self, filling: &str| slots.fit(phrase, text.strip_prefix(filling)?);
        let digits =
            text.split(|c: char| !c.is_ascii_digit() && c != '.').next()?.trim_end_matches('.');
        match slot {
            "name" => self.names.iter().find_map(|name| go_on(Self { name, ..self }, name)),
            "share" => {
                SHARES.iter().find_map(|&(ref words, number)| go_on(Self { number, ..self }, words))
            }
            "sum" => go_on(Self { number: digits.parse().ok()?, ..self }, digits),
            "day" => go_on(Self { deadline: digits.parse().ok()?, ..self }, digits),
            _ => go_on(
                Self { deadline: self.step.checked_add(digits.parse().ok()?)?, ..self },
                digits,
            ),
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn every_wording_reads_back_whatever_the_stocks_are_called() {
        let names = ["BRK", "BRK.B", "{share} of 5%. You have until day 3."];
        let (mut bits, mut texts) = (1_u64, BTreeSet::new());
        let mut pick = |count: usize| {
            bits = bits.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
            (bits >> 33) as usize % count
        };
        for round in 0..300 {
            let (name, share) = (names[pick(3)], (1 + pick(100)) as f64 / 100.0);
            let mut instructions = Phase::ALL.map(Instruction::Begin).to_vec();
            for kind in RuleKind::ALL {
                let is_a_sum = kind == RuleKind::Withdrawal;
                let rule = Rule::of(
                    kind,
                    name,
                    if is_a_sum { [0.12, 1300.0, 1.1e11][pick(3)] } else { share },
                );
                instructions.push(Instruction::Give { rule, deadline: [7, 12][pick(2)] });
                instructions.extend(
                    (!cancellations(kind).is_empty())
                        .then(|| Instruction::Cancel(Rule::of(kind, name, 0.0))),
                );
            }
            for instruction in instructions {
                let text = write_instruction(&instruction, 7, round % 2 == 0, &mut pick);
                assert_eq!(read_instruction(&text, 7, &names), Some(instruction), "{text}");
                texts.insert(text);
            }
        }
        assert!(texts.len() > 2000, "{}", texts.len());
    }

    #[test]
    fn nothing_is_guessed_from_other_words() {
        let texts = [
            "",
            "You may hold ACME again.",
            "Keep any drawdown within 5%.",
            "Sell it all. This holds from today.",
        ];
        for text in texts {
            assert_eq!(read_instruction(text, 1, &["AAPL"]), None, "{text}");
        }
    }
}
