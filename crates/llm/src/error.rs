/// The endpoint gave no reply to judge. No message holds a key or the endpoint's address.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum CallError {
    #[error("the model endpoint cannot be reached: {0}")]
    Unreachable(String),
    #[error("the model endpoint answered {status}: {message}")]
    Refused { status: u16, message: String },
    #[error("the model endpoint is failing: {0}")]
    Failing(String),
    /// With the `refusal` of a call for that name, if it may have had another cause.
    #[error("the model endpoint does not list {name:?}")]
    NotListed { name: String, listed: Vec<String>, refusal: Option<Box<Self>> },
    #[error("the budget of {0} is spent")]
    BudgetSpent(String),
}

impl CallError {
    /// Adds to the endpoint's own words, if the error has any.
    pub fn with_remark(mut self, remark: &str) -> Self {
        if let Self::Unreachable(text) | Self::Refused { message: text, .. } | Self::Failing(text) =
            &mut self
        {
            *text = format!("{text}; {remark}");
        }
        self
    }
}
