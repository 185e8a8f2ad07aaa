use crate::units::Price;

/// Terms, traders or weights that cannot be played. The text names the cause.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Refused(pub(crate) String);

pub(crate) fn require(holds: bool, cause: impl FnOnce() -> String) -> Result<(), Refused> {
    if holds { Ok(()) } else { Err(Refused(cause())) }
}

/// A user's word for a message: short, and with nothing in it that could end the line.
pub(crate) fn quoted(text: &str) -> String {
    format!("{:?}", text.trim().chars().take(40).collect::<String>())
}

/// Why the exchange does not take a quote. The text follows the word "price".
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum BadQuote {
    #[error("must be a whole number from 1 to {0}")]
    OffTheScale(Price),
    #[error("must be at most {0}, since a buyer may not bid above its limit")]
    AboveLimit(Price),
    #[error("must be at least {0}, since a seller may not ask below its limit")]
    BelowLimit(Price),
    #[error("cannot be quoted without a customer's order")]
    NoOrder,
}
