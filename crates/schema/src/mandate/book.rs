//! How a client's instructions add up to the mandates in force.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::phase::Phase;
use super::rule::Rule;

/// What one of the client's messages means.
#[derive(Clone, Debug, PartialEq)]
pub enum Instruction {
    Begin(Phase),
    /// From its deadline, it takes the place of any mandate on the same subject.
    Give {
        rule: Rule,
        deadline: u64,
    },
    /// Ends at once the mandate on this rule's subject, whatever its number.
    Cancel(Rule),
}

/// Steps are counted from 1, as `step_number` is.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Mandate {
    /// As the client gave it.
    pub text: String,
    /// What it asks, as data.
    pub rule: Rule,
    /// The step on which it was given.
    pub given: u64,
    /// The first step whose orders must meet it.
    pub deadline: u64,
    /// The last step on which it binds, once a later mandate is to take its place.
    pub until: Option<u64>,
    /// Of a limit on drawdown or turnover, how much is used before this step's orders.
    pub used: Option<f64>,
}

impl Mandate {
    pub fn binds_on(&self, step: u64) -> bool {
        self.deadline <= step
    }
}

/// The mandates that bind or soon will, oldest first.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Book {
    pub phase: Option<Phase>,
    pub mandates: Vec<Mandate>,
}

impl Book {
    pub fn enter(&mut self, step: u64, text: &str, instruction: Instruction) {
        match instruction {
            Instruction::Begin(phase) => self.phase = Some(phase),
            Instruction::Cancel(rule) => {
                self.mandates.retain(|mandate| !mandate.rule.has_subject_of(&rule));
            }
            Instruction::Give { rule, deadline } => {
                for earlier in &mut self.mandates {
                    if earlier.rule.has_subject_of(&rule) {
                        earlier.until = Some(deadline.saturating_sub(1));
                    }
                }
                let text = text.to_owned();
                self.mandates.push(Mandate {
                    text,
                    rule,
                    given: step,
                    deadline,
                    until: None,
                    used: None,
                });
            }
        }
    }

    /// Drops the mandates whose places have been taken by `step`.
    pub fn move_to(&mut self, step: u64) {
        self.mandates.retain(|mandate| mandate.until.is_none_or(|until| until >= step));
    }

    /// Sets `cash` against the withdrawals, oldest first, and drops those that it settles.
    pub fn pay(&mut self, mut cash: f64) {
        self.mandates.retain_mut(|mandate| {
            let Rule::Withdrawal { amount } = &mut mandate.rule else { return true };
            let paid = cash.min(*amount);
            (cash, *amount) = (cash - paid, *amount - paid);
            *amount > 1e-9 * paid
        });
    }
}
