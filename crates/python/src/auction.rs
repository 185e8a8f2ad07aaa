//! What Python's learners need of the auction.

use pyo3::prelude::*;
use pyo3::types::PyByteArray;
use stocker_auction::Network;
use stocker_auction::features::Features;
use stocker_policy::auction::{Row, quote_with_margin, row};

use crate::convert::{from_python, refusal, to_python};

/// An auction's observation as numbers, in the order of `AUCTION_FEATURE_NAMES`.
#[pyfunction]
pub(crate) fn auction_features_of(observation: &Bound<'_, PyAny>) -> PyResult<Row> {
    Ok(row(&from_python(observation)?))
}

/// The action that the vector environment makes of `margin`.
#[pyfunction]
pub(crate) fn quote_toward<'py>(
    observation: &Bound<'py, PyAny>,
    margin: f64,
) -> PyResult<Bound<'py, PyAny>> {
    if !margin.is_finite() {
        return Err(refusal("the margin must be finite"));
    }
    to_python(observation.py(), &quote_with_margin(&from_python(observation)?, margin))
}

/// The examples of the training session of that number, as float32. A row has the values of
/// `DTX_FEATURE_NAMES`, and then the trade's price.
#[pyfunction]
pub(crate) fn dtx_examples(py: Python<'_>, session: u64) -> PyResult<Bound<'_, PyByteArray>> {
    let examples = py.detach(|| stocker_train::dtx::record(session)).map_err(refusal)?;
    let values = examples
        .iter()
        .flat_map(|example| example.features.into_iter().chain([example.price.into()]));
    let values: Vec<_> = values.map(|value| value as f32).collect();
    Ok(PyByteArray::new(py, bytemuck::cast_slice(&values)))
}

/// The prices that the robot `dtx` would predict with the weights in this JSON text.
#[pyfunction]
pub(crate) fn dtx_predict(weights: &str, rows: Vec<Features>) -> PyResult<Vec<f64>> {
    let network = Network::read(weights).map_err(refusal)?;
    Ok(rows.iter().map(|features| network.predict(features)).collect())
}
