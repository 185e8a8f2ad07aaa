use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use pyo3::exceptions::PyIndexError;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;
use serde_json::json;
use stocker_council::{CachedVotes, Prompts, explain_omission};
use stocker_train::examples::{Example, Sampler, Votes};

use crate::convert::{from_python, refusal, to_python};
use crate::env::Dataset;

/// Decisions for a moderator to train on, and their scorer.
#[pyclass(module = "stocker._native")]
pub(crate) struct Examples {
    sampler: Sampler,
    examples: Vec<Example>,
}

#[pymethods]
impl Examples {
    /// The votes are the rules', or with `votes_of` those that this model left in the cache.
    #[new]
    #[pyo3(signature = (dataset, *, prompts=None, votes_of=None, cache_dir=None, text_only=false, reasoning_effort=None))]
    fn new(
        dataset: &Dataset,
        prompts: Option<PathBuf>,
        votes_of: Option<String>,
        cache_dir: Option<PathBuf>,
        text_only: bool,
        reasoning_effort: Option<String>,
    ) -> PyResult<Self> {
        let folder = cache_dir.unwrap_or_default().join(stocker_council::CACHE_FOLDER);
        let cached = |model| Votes::Cached {
            cache: CachedVotes::new(folder, model).with_reasoning_effort(reasoning_effort),
            with_chart: !text_only,
        };
        let sampler = Sampler {
            catalog: Arc::clone(&dataset.catalog),
            prompts: Prompts::load(prompts.as_deref()).map_err(refusal)?,
            votes: votes_of.map_or(Votes::Rules, cached),
        };
        Ok(Self { sampler, examples: Vec::new() })
    }

    /// Makes the examples of a recipe, and returns their numbers.
    fn add(&mut self, recipe: &Bound<'_, PyAny>) -> PyResult<Vec<usize>> {
        let (py, recipe) = (recipe.py(), from_python(recipe)?);
        let runtime = tokio::runtime::Builder::new_current_thread().build()?;
        let made =
            py.detach(|| runtime.block_on(self.sampler.examples(&recipe))).map_err(refusal)?;
        let first = self.examples.len();
        self.examples.extend(made);
        Ok((first..self.examples.len()).collect())
    }

    fn __len__(&self) -> usize {
        self.examples.len()
    }

    fn __getitem__<'py>(&self, py: Python<'py>, number: usize) -> PyResult<Bound<'py, PyAny>> {
        let Example { seed, observation, votes, question, teachers, judge: _ } =
            self.get(number)?;
        let shown = json!({
            "seed": seed,
            "observation": observation,
            "votes": votes,
            "messages": question.messages(None),
            "max_tokens": question.max_tokens,
            "teachers": teachers,
        });
        to_python(py, &shown)
    }

    /// The SHA-256 of each prompt file.
    fn prompt_sha256<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        to_python(py, self.sampler.prompts.hashes())
    }

    /// What any of the cached votes was made without, and what each such name means.
    fn left_out<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        let mut meanings = BTreeMap::new();
        if let Votes::Cached { cache, .. } = &self.sampler.votes {
            meanings.extend(cache.left_out().into_iter().map(|one| (one, explain_omission(one))));
        }
        to_python(py, &meanings)
    }

    /// The format, feasibility and outcome rewards of each reply to its example. It releases the GIL.
    fn score(
        &self,
        py: Python<'_>,
        numbers: Vec<usize>,
        replies: Vec<PyBackedStr>,
    ) -> PyResult<(Vec<f64>, Vec<f64>, Vec<f64>)> {
        if numbers.len() != replies.len() {
            return Err(refusal(format!(
                "there are {} replies to {} examples",
                replies.len(),
                numbers.len()
            )));
        }
        let score = |(number, reply): (&usize, &PyBackedStr)| {
            let rewards = self.get(*number)?.judge.reward(reply);
            Ok((rewards.format, rewards.feasibility, rewards.outcome))
        };
        py.detach(|| numbers.iter().zip(&replies).map(score).collect())
    }
}

impl Examples {
    fn get(&self, number: usize) -> PyResult<&Example> {
        let missing = || PyIndexError::new_err(format!("there is no example {number}"));
        self.examples.get(number).ok_or_else(missing)
    }
}
