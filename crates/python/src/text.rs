use pyo3::prelude::*;
use pyo3::types::PyString;

use crate::convert::{json, refusal, to_python};

/// One episode of `game` as text. With `stands_alone`, each step's text needs no earlier one.
#[pyclass(module = "stocker._native")]
pub(crate) struct TextView(stocker_train::text::TextView);

#[pymethods]
impl TextView {
    #[new]
    #[pyo3(signature = (game, *, stands_alone=false))]
    fn new(game: &str, stands_alone: bool) -> PyResult<Self> {
        stocker_train::text::TextView::new(game, stands_alone).map(Self).map_err(refusal)
    }

    /// The rules and the form of a reply. They are the same at every step.
    fn instructions(&self, observation: &Bound<'_, PyAny>) -> PyResult<String> {
        self.0.instructions(&json(observation)?).map_err(refusal)
    }

    /// It must be given every step, in order.
    fn show(&mut self, observation: &Bound<'_, PyAny>) -> PyResult<String> {
        self.0.show(&json(observation)?).map_err(refusal)
    }

    /// The feasible action that `reply` asks for. Raises `ValueError` if it holds none.
    fn read<'py>(
        &self,
        reply: &Bound<'py, PyString>,
        observation: &Bound<'py, PyAny>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let action = self.0.read(&reply.to_string_lossy(), &json(observation)?);
        to_python(observation.py(), &action.map_err(refusal)?)
    }
}
