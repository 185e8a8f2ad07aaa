//! Arrays cross as bytes, so that the module needs no particular NumPy.

use std::sync::Arc;

use pyo3::prelude::*;
use pyo3::types::PyByteArray;
use stocker_schema::ResetOptions;
use stocker_train::vector::{self, Lane, Outputs};

use crate::convert::{env_error, from_python, refusal, reset_options, to_python};
use crate::env::Dataset;

const MOST_ENVIRONMENTS: usize = 1 << 20;

type Bytes<'py> = Bound<'py, PyByteArray>;

/// Environments that step together. `stocker.gym` wraps it for Gymnasium.
#[pyclass(module = "stocker._native")]
pub(crate) struct VectorEnv {
    env: vector::VectorEnv,
}

#[pymethods]
impl VectorEnv {
    #[new]
    fn new(dataset: &Dataset, count: usize) -> PyResult<Self> {
        if !(1..=MOST_ENVIRONMENTS).contains(&count) {
            return Err(refusal(format!("num_envs must be from 1 to {MOST_ENVIRONMENTS}")));
        }
        Ok(Self { env: vector::VectorEnv::new(Arc::clone(&dataset.catalog), count) })
    }

    /// Returns every environment's features, as float32.
    fn reset<'py>(
        &mut self,
        chosen: Vec<bool>,
        seeds: Vec<Option<u64>>,
        options: &Bound<'py, PyAny>,
    ) -> PyResult<Bytes<'py>> {
        let (py, options): (_, ResetOptions) = (options.py(), reset_options(options)?);
        py.detach(|| self.env.reset(&chosen, &seeds, &options)).map_err(env_error)?;
        Ok(bytes(py, self.env.outputs().features.as_flattened()))
    }

    /// Takes float64 weights. Returns float32 features, float64 rewards, and whose episode has ended.
    fn step<'py>(
        &mut self,
        py: Python<'py>,
        weights: &[u8],
    ) -> PyResult<(Bytes<'py>, Bytes<'py>, Bytes<'py>)> {
        let weights: Vec<_> =
            weights.as_chunks().0.iter().copied().map(f64::from_ne_bytes).collect();
        py.detach(|| self.env.step(&weights)).map_err(env_error)?;
        let Outputs { features, rewards, ended } = self.env.outputs();
        Ok((bytes(py, features.as_flattened()), bytes(py, rewards), bytes(py, ended)))
    }

    /// `step` for a single environment, without the arrays.
    fn step_one<'py>(&mut self, py: Python<'py>, weight: f64) -> PyResult<(Bytes<'py>, f64, bool)> {
        self.env.step(&[weight]).map_err(env_error)?;
        let Outputs { features, rewards, ended } = self.env.outputs();
        Ok((bytes(py, features.as_flattened()), rewards[0], ended[0] != 0))
    }

    /// Each environment's score and simple return, as float64. Both are 0 until its episode ends.
    fn results<'py>(&self, py: Python<'py>) -> PyResult<(Bytes<'py>, Bytes<'py>)> {
        let result = |lane: &Lane| {
            let episode = lane.episode();
            let gain = || episode.value() / episode.rules().starting_cash - 1.0;
            episode.score().map_or((0.0, 0.0), |score| (score, gain()))
        };
        let (scores, returns): (Vec<_>, Vec<_>) = py
            .detach(|| self.env.lanes().map(|lanes| lanes.map(result).unzip()))
            .map_err(env_error)?;
        Ok((bytes(py, &scores), bytes(py, &returns)))
    }

    /// Where each environment is, for `go_to`.
    fn places<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        to_python(py, &self.env.places())
    }

    fn go_to(&mut self, places: &Bound<'_, PyAny>) -> PyResult<()> {
        self.env.go_to(from_python(places)?).map_err(env_error)
    }
}

fn bytes<'py, T: bytemuck::Pod>(py: Python<'py>, values: &[T]) -> Bytes<'py> {
    PyByteArray::new(py, bytemuck::cast_slice(values))
}
