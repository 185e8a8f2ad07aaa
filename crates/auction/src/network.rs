//! The network of `dtx`, as `python -m stocker.dtx` saves it.

use std::sync::{Arc, LazyLock};

use serde::{Deserialize, Serialize};

use crate::error::{Refused, require};
use crate::features::{Features, NAMES};

const FORMAT_VERSION: u64 = 1;
const MOST_LAYERS: usize = 8;
const WIDEST_LAYER: usize = 64;

/// Dense layers with ReLU between them, from the features to a price. The scaling of both is
/// folded into the first layer and the last.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Network {
    format_version: u64,
    features: Vec<String>,
    layers: Vec<Layer>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Layer {
    /// A row for each input, and a column for each output.
    weights: Vec<Vec<f64>>,
    biases: Vec<f64>,
}

impl Network {
    pub fn shipped() -> Arc<Self> {
        #[expect(clippy::expect_used, reason = "the file is compiled in, and a test reads it")]
        static SHIPPED: LazyLock<Arc<Network>> = LazyLock::new(|| {
            Arc::new(Network::read(include_str!("../dtx.json")).expect("dtx.json is sound"))
        });
        Arc::clone(&SHIPPED)
    }

    pub fn read(json: &str) -> Result<Self, Refused> {
        #[derive(Deserialize)]
        struct Versioned {
            format_version: u64,
        }
        let damaged = |error| Refused(format!("these are not the weights of dtx: {error}"));
        let Versioned { format_version } = serde_json::from_str(json).map_err(damaged)?;
        require(format_version <= FORMAT_VERSION, || {
            format!(
                "format_version is {format_version}, and this Stocker reads up to {FORMAT_VERSION}; upgrade it"
            )
        })?;
        let network: Self = serde_json::from_str(json).map_err(damaged)?;
        network.check().map(|()| network)
    }

    pub(crate) fn check(&self) -> Result<(), Refused> {
        require(self.features == NAMES, || {
            "the weights are for other features than this Stocker's".into()
        })?;
        require(self.layers.len() <= MOST_LAYERS, || {
            format!("dtx may have {MOST_LAYERS} layers at most")
        })?;
        let mut inputs = NAMES.len();
        for (number, Layer { weights, biases }) in (1..).zip(&self.layers) {
            let fits =
                weights.len() == inputs && weights.iter().all(|row| row.len() == biases.len());
            require(fits && (1..=WIDEST_LAYER).contains(&biases.len()), || {
                format!(
                    "layer {number} must have {inputs} rows, each as long as its biases, of which there may be 1 to {WIDEST_LAYER}"
                )
            })?;
            inputs = biases.len();
        }
        require(inputs == 1, || "the last layer must have one output, the price".into())
    }

    pub fn predict(&self, features: &Features) -> f64 {
        let mut values = [0.0; WIDEST_LAYER];
        values[..features.len()].copy_from_slice(features);
        for (depth, Layer { weights, biases }) in self.layers.iter().enumerate() {
            let inputs = values;
            values[..biases.len()].copy_from_slice(biases);
            // ReLU is applied by passing over the hidden values that are not positive.
            for (row, input) in
                weights.iter().zip(inputs).filter(|(_, input)| depth == 0 || *input > 0.0)
            {
                values.iter_mut().zip(row).for_each(|(value, weight)| *value += input * weight);
            }
        }
        values[0]
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn relu_lies_between_the_layers_and_bad_weights_are_refused() {
        let mut first = vec![[0.0, 0.0]; 13];
        first[5] = [1.0, -1.0];
        let layers = json!([{"weights": first, "biases": [0, 0]}, {"weights": [[10], [-100]], "biases": [1]}]);
        let file = json!({"format_version": 1, "features": NAMES, "layers": layers});
        let network = Network::read(&file.to_string()).unwrap();
        assert_eq!([0.5, -0.5].map(|value| network.predict(&[value; 13])), [6.0, -49.0]);
        let cases = [
            ("/format_version", json!(2), "upgrade"),
            ("/features/0", json!("hour"), "other features"),
            ("/layers/1/weights", json!([[10]]), "layer 2 must have 2 rows"),
            ("/layers", json!([]), "one output"),
            ("/layers/0/biases", json!(null), "not the weights"),
        ];
        for (part, value, cause) in cases {
            let mut changed = file.clone();
            *changed.pointer_mut(part).unwrap() = value;
            assert!(Network::read(&changed.to_string()).unwrap_err().0.contains(cause), "{part}");
        }
    }
}
