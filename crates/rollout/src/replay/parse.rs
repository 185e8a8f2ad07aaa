//! Reads a log back into episodes. Figures stay text, since they are checked as they were printed.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use stocker_schema::replay::LoggedTurn;
use stocker_schema::{Protocol, StockProtocol};

use super::error::ReplayError;

#[derive(Clone, Debug, PartialEq)]
pub struct LoggedEpisode<P: Protocol = StockProtocol> {
    pub task_id: String,
    /// Empty if the log names none.
    pub model: String,
    /// The number of its `[START]` line, counted from 1.
    pub line: usize,
    pub(super) steps: Vec<LoggedStep<P::Move>>,
    pub(super) end: LoggedEnd,
    /// Whether a line shows that some member of the council gave no answer.
    pub(super) abstained: bool,
    pub(super) council_lines: usize,
}

impl<P: Protocol> Default for LoggedEpisode<P> {
    fn default() -> Self {
        Self {
            task_id: String::new(),
            model: String::new(),
            line: 0,
            steps: Vec::new(),
            end: LoggedEnd::default(),
            abstained: false,
            council_lines: 0,
        }
    }
}

impl<P: Protocol> LoggedEpisode<P> {
    pub fn steps(&self) -> usize {
        self.steps.len()
    }

    /// Whether it claims to have reached its last step.
    pub fn is_finished(&self) -> bool {
        self.steps.last().is_some_and(|step| step.done == "true")
    }

    /// Each action with its council's answer. Those are most of `log`, so they are read only now.
    pub fn turns(&self, log: &str) -> Result<Vec<LoggedTurn>, ReplayError> {
        let turn = |step: &LoggedStep<P::Move>| {
            let action: P::Action = step.played.clone().into();
            LoggedTurn { action: json!(action), council: None }
        };
        let mut turns: Vec<_> = self.steps.iter().map(turn).collect();
        let own = lines(log).filter(|(.., line)| (self.line..self.end.line).contains(&line.number));
        for (_, rest, line) in own.filter(|(tag, ..)| *tag == "[COUNCIL]") {
            let index =
                line.get("step")?.parse::<usize>().ok().and_then(|step| step.checked_sub(1));
            let turn = index.and_then(|index| turns.get_mut(index));
            let turn = turn.ok_or_else(|| line.malformed("the episode has no such step"))?;
            let payload = rest.split_once("payload=").unwrap_or_default().1;
            turn.council = serde_json::from_str(payload)
                .map_err(|error| line.malformed(format!("the votes cannot be read: {error}")))?;
        }
        Ok(turns)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct LoggedStep<M> {
    pub line: usize,
    pub played: M,
    pub reward: String,
    pub done: String,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct LoggedEnd {
    pub line: usize,
    pub success: String,
    pub steps: String,
    pub score: String,
    pub rewards: String,
}

/// The task of each episode, which says in what game the log must be read.
pub fn logged_tasks(log: &str) -> Vec<String> {
    let starts = lines(log).filter(|(tag, ..)| *tag == "[START]");
    starts.filter_map(|(_, _, fields)| fields.get("task").ok()).collect()
}

/// Each line's tag, the rest of it, and its fields.
fn lines(log: &str) -> impl Iterator<Item = (&str, &str, Line<'_>)> {
    (1..).zip(log.trim_start_matches('\u{feff}').lines()).filter_map(|(number, text)| {
        let (tag, rest) = text.trim().split_once(' ')?;
        let fields = rest.split(' ').rev().filter_map(|field| field.split_once('=')).collect();
        Some((tag, rest, Line { number, fields }))
    })
}

/// Lines that are not Stocker's are passed over, so standard error may be mixed in.
pub fn parse_log<P: Protocol>(log: &str) -> Result<Vec<LoggedEpisode<P>>, ReplayError> {
    let (mut episodes, mut open) = (Vec::new(), None::<LoggedEpisode<P>>);
    for (tag, rest, fields) in lines(log) {
        let line = fields.number;
        match (tag, open.as_mut()) {
            ("[START]", None) => {
                let (task_id, model) =
                    (fields.get("task")?, fields.get("model").unwrap_or_default());
                open = Some(LoggedEpisode { task_id, model, line, ..LoggedEpisode::default() });
            }
            ("[START]", Some(episode)) => return Err(unfinished(episode)),
            ("[STEP]", Some(episode)) => {
                episode.steps.push(fields.step::<P>(episode.steps.len() + 1)?);
                episode.abstained |= fields.get("error")? != "null";
            }
            ("[COUNCIL]", Some(episode)) => {
                episode.abstained |= fields.shows_abstention(rest)?;
                episode.council_lines += 1;
            }
            ("[END]", Some(episode)) => {
                let [success, steps, score, rewards] =
                    ["success", "steps", "score", "rewards"].map(|name| fields.get(name));
                episode.end = LoggedEnd {
                    line,
                    success: success?,
                    steps: steps?,
                    score: score?,
                    rewards: rewards?,
                };
                episodes.extend(open.take());
            }
            ("[STEP]" | "[END]", None) => {
                return Err(fields.malformed("no [START] comes before it"));
            }
            _ => {}
        }
    }
    match open {
        Some(episode) => Err(unfinished(&episode)),
        None if episodes.is_empty() => Err(ReplayError::Empty),
        None => Ok(episodes),
    }
}

fn unfinished<P: Protocol>(episode: &LoggedEpisode<P>) -> ReplayError {
    ReplayError::Malformed { line: episode.line, problem: "this episode has no [END]".to_owned() }
}

struct Line<'a> {
    number: usize,
    fields: BTreeMap<&'a str, &'a str>,
}

impl Line<'_> {
    fn malformed(&self, problem: impl Into<String>) -> ReplayError {
        ReplayError::Malformed { line: self.number, problem: problem.into() }
    }

    fn get(&self, name: &str) -> Result<String, ReplayError> {
        let value =
            self.fields.get(name).ok_or_else(|| self.malformed(format!("{name}= is missing")));
        value.map(|value| (*value).to_owned())
    }

    fn step<P: Protocol>(&self, expected: usize) -> Result<LoggedStep<P::Move>, ReplayError> {
        if self.get("step")? != expected.to_string() {
            return Err(self.malformed(format!("step {expected} should come here")));
        }
        let played = self
            .get("action")?
            .parse::<P::Move>()
            .map_err(|error| self.malformed(error.to_string()))?;
        Ok(LoggedStep {
            line: self.number,
            played,
            reward: self.get("reward")?,
            done: self.get("done")?,
        })
    }

    fn shows_abstention(&self, rest: &str) -> Result<bool, ReplayError> {
        let payload = rest
            .split_once("payload=")
            .and_then(|(_, json)| serde_json::from_str::<Value>(json).ok());
        let payload = payload.ok_or_else(|| self.malformed("the payload is not JSON"))?;
        let rounds = payload["rounds"].as_array().into_iter().flatten().chain([&payload["votes"]]);
        let members = rounds.filter_map(Value::as_array).flatten();
        Ok(members.chain([&payload, &payload["risk"]]).any(|member| member["abstained"] == true))
    }
}
