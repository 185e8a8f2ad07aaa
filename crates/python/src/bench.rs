use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::pin::pin;
use std::time::Duration;

use pyo3::create_exception;
use pyo3::exceptions::{PyException, PyIndexError, PyValueError};
use pyo3::prelude::*;
use serde_json::json;
use stocker_council::{Council, RoleUsage};
use stocker_env::{Auction, Game, Portfolio, Stock};
use stocker_llm::Omissions;
use stocker_rollout::RolloutError;
use stocker_schema::{ResetOptions, Split};
use stocker_train::cases::Case;
use stocker_train::examples::Recipe;
use tokio::runtime::Runtime;
use tokio::time::timeout;

use crate::convert::{refusal, to_python};

/// So many make the luck in a simulated outcome small beside the differences between decisions.
const FUTURES: usize = 64;
/// With the step itself, the five days that the specialists are asked about.
const HOLDS: usize = 4;
const BETWEEN_LOOKS_FOR_A_SIGNAL: Duration = Duration::from_millis(100);

create_exception!(
    stocker._native,
    BudgetSpent,
    PyException,
    "The calls that were allowed have been made."
);

create_exception!(
    stocker._native,
    BadPrompt,
    PyValueError,
    "A prompt is invalid, or is too long for the model."
);

/// Tries folders of prompts on a council. `flags` are those of the data, the terms and the model.
#[pyclass(module = "stocker._native")]
pub(crate) struct Bench {
    bench: stocker::Bench,
    /// With the prompts that the flags give it.
    council: Council,
    runtime: Runtime,
    cases: Vec<Case>,
    /// Those of the councils that have been tried.
    calls: u64,
    left_out: Omissions,
}

#[pymethods]
impl Bench {
    #[new]
    fn new(flags: Vec<OsString>) -> PyResult<Self> {
        let bench = stocker::Bench::new(flags).map_err(with_causes)?;
        let council = bench.council(None).map_err(with_causes)?;
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        Ok(Self {
            bench,
            council,
            runtime,
            cases: Vec::new(),
            calls: 0,
            left_out: Omissions::new(),
        })
    }

    /// Checks the endpoints, and says all that decides a result on `task`, or on the dataset.
    fn describe<'py>(&self, py: Python<'py>, task: Option<&str>) -> PyResult<Bound<'py, PyAny>> {
        let simulated = |id| {
            let task = self.bench.catalog.games().task(id).filter(|task| task.is_simulated());
            task.ok_or_else(|| {
                refusal(format!("{id:?} is no simulated task; `stocker tasks` lists them"))
            })
        };
        let (game, council) = (
            task.map(simulated).transpose()?.map_or(Stock::NAME, |task| task.game()),
            &self.council,
        );
        let identity = self.wait(py, async {
            Ok(match game {
                Portfolio::NAME => council.portfolio_identity().await?,
                Auction::NAME => council.auction_identity().await?,
                _ => council.identity().await?,
            })
        })?;
        let (terms, data) = (&self.bench.terms, &self.bench.data_sha256);
        let about = json!({"game": game, "council": identity, "procedure": council.procedure(), "terms": terms, "data_sha256": data});
        to_python(py, &about)
    }

    fn council_file(&self) -> Option<&Path> {
        self.bench.council_file()
    }

    /// The `front_matter` and the `body` of each of the council's own prompts, by name.
    fn prompts<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        to_python(py, &self.council.prompt_texts())
    }

    /// Makes `count` cases of train or of validation, and returns their numbers.
    #[pyo3(signature = (task, count, *, held_out, whole_episodes))]
    fn add(
        &mut self,
        py: Python<'_>,
        task: Option<String>,
        count: usize,
        held_out: bool,
        whole_episodes: bool,
    ) -> PyResult<Vec<usize>> {
        let split = if held_out { Split::Validation } else { Split::Train };
        let terms = self.bench.terms.clone();
        if terms.split.is_some() || terms.has_window() {
            return Err(refusal(
                "a search chooses its own markets, so it takes no --split, stock or date",
            ));
        }
        let options = ResetOptions {
            seed: None,
            split: (held_out && task.is_some()).then_some(split),
            ..terms
        };
        let source = task.unwrap_or_else(|| split.as_str().to_owned());
        let recipe = Recipe {
            source,
            held_out,
            count,
            per_episode: 1,
            seed: 0,
            futures: FUTURES,
            holds: HOLDS,
            options,
        };
        let catalog = &self.bench.catalog;
        let made = match whole_episodes {
            true => Case::episodes(catalog, &recipe).map_err(refusal)?,
            false => self.wait(py, Case::decisions(catalog, &recipe))?,
        };
        let first = self.cases.len();
        self.cases.extend(made);
        Ok((first..self.cases.len()).collect())
    }

    /// The most steps that a case has, and how many stocks are voted on at each.
    fn size(&self, py: Python<'_>, number: usize) -> PyResult<(u64, usize)> {
        self.wait(py, self.case(number)?.size(&self.bench.catalog))
    }

    fn try_on<'py>(
        &mut self,
        py: Python<'py>,
        prompts: PathBuf,
        numbers: Vec<usize>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let council = self.bench.council(Some(&prompts));
        let council = council.map_err(|error| BadPrompt::new_err(format!("{error:#}")))?;
        let cases =
            numbers.into_iter().map(|number| self.case(number)).collect::<PyResult<Vec<_>>>()?;
        let outcomes = self.wait(py, self.bench.try_on(&council, &cases));
        self.calls += calls_of(&council);
        self.left_out.extend(council.left_out());
        to_python(py, &outcomes?)
    }

    /// What `model`, or else the moderator's, writes in answer to `text`.
    fn reflect(
        &self,
        py: Python<'_>,
        text: String,
        model: Option<&str>,
    ) -> PyResult<Option<String>> {
        self.wait(py, async { Ok(self.council.reflect(text, model).await?) })
    }

    /// How many it has made, refused and repeated ones too.
    fn calls(&self) -> u64 {
        self.calls + calls_of(&self.council)
    }

    /// What any answer was made without.
    fn left_out<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        to_python(py, &self.left_out.iter().collect::<Vec<_>>())
    }
}

impl Bench {
    fn case(&self, number: usize) -> PyResult<&Case> {
        self.cases
            .get(number)
            .ok_or_else(|| PyIndexError::new_err(format!("there is no case {number}")))
    }

    /// Without the GIL, and until Ctrl-C.
    fn wait<T: Send>(
        &self,
        py: Python<'_>,
        work: impl Future<Output = Result<T, RolloutError>> + Send,
    ) -> PyResult<T> {
        let mut work = pin!(work);
        loop {
            let a_while = async { timeout(BETWEEN_LOOKS_FOR_A_SIGNAL, &mut work).await };
            match py.detach(|| self.runtime.block_on(a_while)) {
                Ok(Ok(value)) => return Ok(value),
                Ok(Err(error)) if error.is_budget_spent() => return Err(BudgetSpent::new_err(())),
                Ok(Err(RolloutError::Council(error))) if error.is_of_a_prompt() => {
                    return Err(BadPrompt::new_err(error.to_string()));
                }
                Ok(Err(error)) => return Err(with_causes(self.bench.explain(error))),
                Err(_) => py.check_signals()?,
            }
        }
    }
}

/// The text of a council's file, once it is known to hold no mistake.
#[pyfunction]
pub(crate) fn council_text(path: PathBuf) -> PyResult<String> {
    stocker::read_council(&path).map(|(_, text)| text).map_err(with_causes)
}

fn calls_of(council: &Council) -> u64 {
    council.usage().into_values().sum::<RoleUsage>().calls
}

fn with_causes(error: anyhow::Error) -> PyErr {
    refusal(format!("{error:#}"))
}
