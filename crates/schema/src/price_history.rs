use std::ops::Deref;
use std::sync::Arc;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::write_json::WriteJson;

/// A list of closes that keeps its JSON, so that each is formatted once and not at every later step.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct PriceHistory(Arc<Closes>);

#[derive(Clone, Debug, Default, PartialEq)]
struct Closes {
    values: Vec<f64>,
    /// Each of them, with a comma after it.
    json: String,
}

impl PriceHistory {
    /// Adds a close, and forgets the oldest if there would be more than `most`.
    pub fn push(&mut self, close: f64, most: usize) {
        let Closes { values, json } = Arc::make_mut(&mut self.0);
        values.push(close);
        close.write_to(json);
        json.push(',');
        if values.len() > most {
            values.remove(0);
            json.drain(..json.find(',').map_or(0, |comma| comma + 1));
        }
    }
}

impl WriteJson for PriceHistory {
    fn write_to(&self, out: &mut String) {
        out.push('[');
        out.push_str(self.0.json.trim_end_matches(','));
        out.push(']');
    }
}

impl Deref for PriceHistory {
    type Target = [f64];

    fn deref(&self) -> &[f64] {
        &self.0.values
    }
}

impl FromIterator<f64> for PriceHistory {
    fn from_iter<I: IntoIterator<Item = f64>>(closes: I) -> Self {
        let mut history = Self::default();
        closes.into_iter().for_each(|close| history.push(close, usize::MAX));
        history
    }
}

impl Serialize for PriceHistory {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        (**self).serialize(out)
    }
}

impl<'de> Deserialize<'de> for PriceHistory {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        Vec::deserialize(input).map(Self::from_iter)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn its_text_follows_its_values_and_a_copy_stays_as_it_was() {
        let mut history = PriceHistory::from_iter([1.0, 1e-9]);
        let copy = history.clone();
        history.push(0.25, 2);
        for (history, values) in [(history, [1e-9, 0.25]), (copy, [1.0, 1e-9])] {
            let mut json = String::new();
            history.write_to(&mut json);
            assert_eq!((&*history, json), (&values[..], serde_json::to_string(&values).unwrap()));
        }
    }
}
