use std::path::PathBuf;
use std::sync::Arc;

use pyo3::prelude::*;
use pyo3::types::{PyDict, PyTuple, PyType};
use stocker_data::Files;
use stocker_env::{Catalog, JsonEnv, Settings, Step, Stock, ToolError};

use crate::convert::{env_error, json, refusal, reset_options, to_python};

/// The dataset in a folder, or the bundled one. Environments may share one.
#[pyclass(frozen, module = "stocker._native")]
pub(crate) struct Dataset {
    pub catalog: Arc<Catalog>,
    #[pyo3(get)]
    folder: Option<PathBuf>,
    pub files: Files,
}

#[pymethods]
impl Dataset {
    #[new]
    #[pyo3(signature = (folder=None))]
    fn new(py: Python<'_>, folder: Option<PathBuf>) -> PyResult<Self> {
        let folder = folder.map(std::path::absolute).transpose()?;
        let open = || {
            let files = Files::read_or_bundle(folder.as_deref())?;
            files.dataset().map(|dataset| (dataset, files))
        };
        let (dataset, files) = py.detach(open).map_err(refusal)?;
        Ok(Self { catalog: Arc::new(Catalog::new(dataset, Settings::default())), folder, files })
    }

    /// The SHA-256 of its files, as an evaluation's manifest holds it.
    fn sha256(&self) -> String {
        self.files.digest()
    }

    /// A pickle names the folder, and is refused if that holds other data by then.
    fn __reduce__<'py>(
        this: &Bound<'py, Self>,
    ) -> (Bound<'py, PyType>, (Option<PathBuf>,), String) {
        (this.get_type(), (this.get().folder.clone(),), this.get().sha256())
    }

    fn __setstate__(&self, sha256: &str) -> PyResult<()> {
        let place =
            self.folder.as_ref().map_or("the bundle".into(), |folder| folder.to_string_lossy());
        let changed =
            || refusal(format!("this was pickled with other data than {place} holds now"));
        (sha256 == self.sha256()).then_some(()).ok_or_else(changed)
    }

    /// It never changes, so its copies may be itself.
    fn __copy__(this: Py<Self>) -> Py<Self> {
        this
    }

    fn __deepcopy__(this: Py<Self>, _memo: &Bound<'_, PyAny>) -> Py<Self> {
        this
    }
}

/// The environment, in this process. It takes and gives what the server's routes do.
#[pyclass(module = "stocker._native")]
pub(crate) struct Env {
    env: JsonEnv,
    dataset: Py<Dataset>,
}

#[pymethods]
impl Env {
    #[new]
    #[pyo3(signature = (dataset=None))]
    fn new(py: Python<'_>, dataset: Option<Py<Dataset>>) -> PyResult<Self> {
        let dataset = dataset.map_or_else(|| Py::new(py, Dataset::new(py, None)?), Ok)?;
        Ok(Self { env: JsonEnv::new(Arc::clone(&dataset.get().catalog)), dataset })
    }

    #[pyo3(signature = (**options))]
    fn reset<'py>(
        &mut self,
        py: Python<'py>,
        options: Option<&Bound<'py, PyDict>>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let options =
            options.map(|options| reset_options(options)).transpose()?.unwrap_or_default();
        let result = to_python(py, &self.env.reset(&options).map_err(env_error)?)?;
        result.set_item("reward", py.None())?;
        result.set_item("done", false)?;
        Ok(result)
    }

    fn step<'py>(&mut self, action: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
        let reply = self.env.step(Step::Action(&json(action)?)).map_err(env_error)?;
        to_python(action.py(), &reply)
    }

    /// Takes a step with the game's action for an agent that has stopped playing.
    fn idle<'py>(&mut self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        to_python(py, &self.env.step(Step::Idle).map_err(env_error)?)
    }

    /// The game's tools as MCP lists them, each with a name, a description and an input_schema.
    fn tools<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        to_python(py, &self.env.tools())
    }

    /// The text that an MCP client gets for the same call.
    fn call_tool(&mut self, name: &str, arguments: &Bound<'_, PyAny>) -> PyResult<String> {
        match self.env.call_tool(name, &json(arguments)?) {
            Ok(result) => Ok(result.to_string()),
            Err(ToolError::Env(error)) => Err(env_error(error)),
            Err(unknown) => Err(refusal(unknown)),
        }
    }

    /// Whether there is no step left to take, as before the first reset.
    fn is_done(&self) -> bool {
        self.env.status().ok().is_none_or(|status| status.done)
    }

    /// Whether the episode's market is one that nothing may be trained on.
    fn is_held_out(&self) -> PyResult<bool> {
        let status = self.env.status().map_err(env_error)?;
        Ok(status.task.is_held_out(status.seed))
    }

    fn state<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        to_python(py, &self.env.state())
    }

    fn load_snapshot(&mut self, snapshot: &Bound<'_, PyAny>) -> PyResult<()> {
        self.env.restore(&json(snapshot)?).map_err(env_error)
    }

    /// The PNG that the latest observation's `chart_path` names.
    fn chart(&self) -> PyResult<Vec<u8>> {
        let run = self.env.run_of::<Stock>().map_err(env_error)?;
        let data = run.ok_or_else(|| refusal("this game has no chart"))?.game().chart_data();
        stocker_chart::render(&data.ticker, &data.bars).map_err(refusal)
    }

    /// A copy or a pickle is the dataset and a snapshot, or no snapshot before the first reset.
    fn __reduce__<'py>(this: &Bound<'py, Self>) -> PyResult<Bound<'py, PyTuple>> {
        let (py, own) = (this.py(), this.try_borrow()?);
        let snapshot = own.env.status().is_ok().then(|| own.state(py)).transpose()?;
        (this.get_type(), (&own.dataset,), snapshot).into_pyobject(py)
    }

    fn __setstate__(&mut self, snapshot: &Bound<'_, PyAny>) -> PyResult<()> {
        self.load_snapshot(snapshot)
    }
}
