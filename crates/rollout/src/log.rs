//! The lines that graders parse. Each is one line, whatever text went into it.

use std::fmt::Display;

use serde::Serialize;
use stocker_schema::text::{json_line, one_line};
use stocker_schema::{CouncilDecision, Protocol, RiskReview};

use crate::record::{EpisodeRecord, StepRecord};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, strum::VariantArray, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum LogFormat {
    #[default]
    Stocker,
    /// Fewer decimals, and no `[COUNCIL]` among the other lines.
    Hackathon,
}

stocker_schema::list_variants!(LogFormat);

impl LogFormat {
    pub fn start(self, task_id: &str, model: &str) -> String {
        format!("[START] task={} env=stocker model={}", word(task_id), word(model))
    }

    /// Steps are numbered from 1.
    pub fn step<P: Protocol>(self, number: usize, step: &StepRecord<P>) -> String {
        let abstained = step.council.as_ref().is_some_and(|decision| decision.abstained);
        let error = if abstained { "moderator_abstained" } else { "null" };
        let action = word(&step.facts().played.to_string());
        let (reward, done) = (self.reward(step.reward), step.done());
        format!("[STEP] step={number} action={action} reward={reward} done={done} error={error}")
    }

    pub fn council<V: Serialize, A: Display>(
        self,
        number: usize,
        decision: &CouncilDecision<V, A>,
    ) -> String {
        #[derive(Serialize)]
        struct Payload<'a, V> {
            votes: &'a [V],
            rationale: &'a str,
            #[serde(skip_serializing_if = "std::ops::Not::not")]
            abstained: bool,
            #[serde(skip_serializing_if = "<[_]>::is_empty")]
            rounds: &'a [Vec<V>],
            #[serde(skip_serializing_if = "Option::is_none")]
            proposed: Option<String>,
            #[serde(skip_serializing_if = "Option::is_none")]
            risk: Option<&'a RiskReview>,
        }
        let payload = json_line(&Payload {
            votes: &decision.votes,
            rationale: &decision.rationale,
            abstained: decision.abstained,
            rounds: &decision.rounds,
            proposed: decision.proposed.as_ref().map(A::to_string),
            risk: decision.risk.as_ref(),
        });
        format!("[COUNCIL] step={number} payload={payload}")
    }

    pub fn end<P: Protocol>(self, episode: &EpisodeRecord<P>) -> String {
        let (success, steps) = (episode.success(), episode.steps.len());
        let (score, rewards) = (self.score(episode.score()), self.rewards(episode));
        format!("[END] success={success} steps={steps} score={score} rewards={rewards}")
    }

    pub(crate) fn reward(self, reward: f64) -> String {
        decimal(reward, if self == Self::Hackathon { 2 } else { 4 })
    }

    pub(crate) fn score(self, score: f64) -> String {
        decimal(score, if self == Self::Hackathon { 3 } else { 4 })
    }

    pub(crate) fn rewards<P: Protocol>(self, episode: &EpisodeRecord<P>) -> String {
        episode.steps.iter().map(|step| self.reward(step.reward)).collect::<Vec<_>>().join(",")
    }
}

/// Zero is printed without a sign.
fn decimal(value: f64, places: u8) -> String {
    format!("{:.*}", usize::from(places), stocker_schema::round_to(value, places) + 0.0)
}

/// A field's value, which can neither end the line nor begin another field.
fn word(text: &str) -> String {
    one_line(text).replace(char::is_whitespace, "_")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_cannot_forge_a_line_or_a_field() {
        let line = LogFormat::Stocker.start("a b=c", "m\n[END] success=true\u{2028}");
        assert_eq!(line, r"[START] task=a_b=c env=stocker model=m\u000a[END]_success=true\u2028");
    }

    #[test]
    fn a_loss_too_small_to_show_has_no_sign() {
        assert_eq!(LogFormat::ALL.map(|format| format.reward(-0.001)), ["-0.0010", "0.00"]);
    }
}
