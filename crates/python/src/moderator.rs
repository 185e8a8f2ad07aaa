use std::path::PathBuf;

use pyo3::prelude::*;
use serde_json::json;
use stocker_council::Prompts;
use stocker_policy::rule_votes;
use stocker_schema::{MarketObservation, SpecialistVote};

use crate::convert::{from_python, refusal, to_python};

/// What the council asks its moderator, and what it makes of the reply, for a model in this process.
#[pyclass(frozen, module = "stocker._native")]
pub(crate) struct Moderator {
    prompts: Prompts,
}

#[pymethods]
impl Moderator {
    #[new]
    #[pyo3(signature = (prompts=None))]
    fn new(prompts: Option<PathBuf>) -> PyResult<Self> {
        Ok(Self { prompts: Prompts::load(prompts.as_deref()).map_err(refusal)? })
    }

    /// `order`, `weight` or `in-or-out`.
    #[getter]
    fn answer_form<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        to_python(py, &self.prompts.answer_form())
    }

    /// The messages, and the room for a reply. Without `votes`, the offline rules vote.
    #[pyo3(signature = (observation, votes=None))]
    fn question<'py>(
        &self,
        observation: &Bound<'py, PyAny>,
        votes: Option<&Bound<'py, PyAny>>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let seen: MarketObservation = from_python(observation)?;
        let votes: Vec<SpecialistVote> =
            votes.map_or_else(|| Ok(rule_votes(&seen.market)), from_python)?;
        let question = self.prompts.for_moderator(&votes, &seen).map_err(refusal)?;
        let asked = json!({"messages": question.messages(None), "max_tokens": question.max_tokens});
        to_python(observation.py(), &asked)
    }
}
