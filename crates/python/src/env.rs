use std::path::PathBuf;
use std::sync::Arc;

use pyo3::prelude::*;
use pyo3::types::{PyDict, PyType};
use stocker_data::Files;
use stocker_env::{Catalog, JsonEnv, Settings, Step, ToolError};

use crate::convert::{env_error, json, refusal, reset_options, to_python};

/// The dataset in a folder, or the bundled one. Environments may share one.
#[pyclass(frozen, module = "stocker._native")]
pub(crate) struct Dataset {
    pub catalog: Arc<Catalog>,
    #[pyo3(get)]
    folder: Option<PathBuf>,
    sha256: String,
}

#[pymethods]
impl Dataset {
    #[new]
    #[pyo3(signature = (folder=None))]
    fn new(py: Python<'_>, folder: Option<PathBuf>) -> PyResult<Self> {
        let folder = folder.map(std::path::absolute).transpose()?;
        let open = || {
            let files = Files::read_or_bundle(folder.as_deref())?;
            files.dataset().map(|dataset| (dataset, files.digest()))
        };
        let (dataset, sha256) = py.detach(open).map_err(refusal)?;
        Ok(Self { catalog: Arc::new(Catalog::new(dataset, Settings::default())), folder, sha256 })
    }

    /// The SHA-256 of its files, as an evaluation's manifest holds it.
    fn sha256(&self) -> &str {
        &self.sha256
    }

    fn __reduce__<'py>(this: &Bound<'py, Self>) -> (Bound<'py, PyType>, (Option<PathBuf>,)) {
        (this.get_type(), (this.get().folder.clone(),))
    }
}

/// The environment, in this process. It takes and gives what the server's routes do.
#[pyclass(module = "stocker._native")]
pub(crate) struct Env(JsonEnv);

#[pymethods]
impl Env {
    #[new]
    #[pyo3(signature = (dataset=None))]
    fn new(py: Python<'_>, dataset: Option<&Dataset>) -> PyResult<Self> {
        let catalog = match dataset {
            Some(dataset) => Arc::clone(&dataset.catalog),
            None => Dataset::new(py, None)?.catalog,
        };
        Ok(Self(JsonEnv::new(catalog)))
    }

    #[pyo3(signature = (**options))]
    fn reset<'py>(
        &mut self,
        py: Python<'py>,
        options: Option<&Bound<'py, PyDict>>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let options =
            options.map(|options| reset_options(options)).transpose()?.unwrap_or_default();
        to_python(py, &self.0.reset(&options).map_err(env_error)?)
    }

    fn step<'py>(&mut self, action: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
        let reply = self.0.step(Step::Action(&json(action)?)).map_err(env_error)?;
        to_python(action.py(), &reply)
    }

    /// Takes a step with the game's action for an agent that has stopped playing.
    fn idle<'py>(&mut self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        to_python(py, &self.0.step(Step::Idle).map_err(env_error)?)
    }

    /// The game's tools as MCP lists them, each with a name, a description and an input_schema.
    fn tools<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        to_python(py, &self.0.tools())
    }

    /// The text that an MCP client gets for the same call.
    fn call_tool(&mut self, name: &str, arguments: &Bound<'_, PyAny>) -> PyResult<String> {
        match self.0.call_tool(name, &json(arguments)?) {
            Ok(result) => Ok(result.to_string()),
            Err(ToolError::Env(error)) => Err(env_error(error)),
            Err(unknown) => Err(refusal(unknown)),
        }
    }

    /// Whether there is no step left to take, as before the first reset.
    fn is_done(&self) -> bool {
        self.0.status().ok().is_none_or(|status| status.done)
    }

    /// Whether the episode's market is one that nothing may be trained on.
    fn is_held_out(&self) -> PyResult<bool> {
        let status = self.0.status().map_err(env_error)?;
        Ok(status.task.is_held_out(status.seed))
    }

    fn state<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        to_python(py, &self.0.state())
    }

    fn load_snapshot(&mut self, snapshot: &Bound<'_, PyAny>) -> PyResult<()> {
        self.0.restore(&json(snapshot)?).map_err(env_error)
    }
}
