//! Asks a model which market it is looking at, to measure what masking hides from it.

use serde_json::{Value, json};
use stocker_llm::{Unreadable, closed_object, field, find_answer, number};

/// What the model may answer.
#[derive(Clone, Debug, Default)]
pub struct Candidates {
    pub tickers: Vec<String>,
    pub years: Vec<i16>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Guess {
    pub ticker: String,
    pub year: i16,
}

impl Candidates {
    pub(crate) fn schema(&self) -> Value {
        closed_object(json!({
            "ticker": {"type": "string", "enum": self.tickers},
            "year": {"type": "integer", "enum": self.years},
        }))
    }
}

pub(crate) fn read_guess(reply: &str) -> Result<Guess, Unreadable> {
    let (guess, _) = find_answer(reply, |object| {
        let ticker =
            field(object, "ticker").and_then(Value::as_str).map(|ticker| ticker.trim().to_owned());
        let guess = ticker
            .zip(number(object, "year"))
            .map(|(ticker, year)| Guess { ticker, year: year as i16 });
        guess.ok_or(Unreadable("the reply has no ticker and year"))
    })?;
    Ok(guess)
}
