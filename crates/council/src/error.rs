use stocker_llm::{CallError, context_is_full};

/// Released programs match the error in full, so this is a remark and no variant.
pub(crate) const OWN_ENDPOINT: &str =
    "check the base_url and key_variable that the council's file gives";

/// The council could not decide. No message holds a key or the endpoint's address.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum CouncilError {
    #[error("the model endpoint cannot be reached: {0}")]
    Unreachable(String),
    #[error("the model endpoint answered {status}: {message}{}", hint(*status, message))]
    Refused { status: u16, message: String },
    #[error("the model endpoint is failing: {0}")]
    Failing(String),
    #[error("the model endpoint does not serve {name:?}; it serves: {}", served.join(", "))]
    NotServed { name: String, served: Vec<String> },
    #[error("the budget of {0} is spent")]
    BudgetSpent(String),
    #[error(
        "{date} is before the model's cutoff, {cutoff}, so it may remember what came next; mask the \
         episode, choose a later or a simulated one, or pass --allow-lookahead"
    )]
    Lookahead { date: String, cutoff: String },
    #[error("a prompt could not be filled in: {0}")]
    Prompt(String),
}

impl From<CallError> for CouncilError {
    fn from(error: CallError) -> Self {
        match error {
            CallError::Unreachable(cause) => Self::Unreachable(cause),
            CallError::Refused { status, message } => Self::Refused { status, message },
            CallError::Failing(cause) => Self::Failing(cause),
            CallError::NotListed { name, listed: served, refusal: None } => {
                Self::NotServed { name, served }
            }
            CallError::NotListed { name, listed, refusal: Some(refusal) } => {
                let served = listed.join(", ");
                let remark = format!("by its list it does not serve {name:?}; it serves: {served}");
                refusal.with_remark(&remark).into()
            }
            CallError::BudgetSpent(budget) => Self::BudgetSpent(budget),
        }
    }
}

impl CouncilError {
    /// Whether a prompt could not be filled in, or did not fit the model's context.
    pub fn is_of_a_prompt(&self) -> bool {
        match self {
            Self::Refused { status, message } => context_is_full(*status, message),
            other => matches!(other, Self::Prompt(_)),
        }
    }

    /// Whether the endpoint that failed is one that a council's file gives, and not the run's own.
    pub fn is_of_a_councils_file(&self) -> bool {
        self.to_string().contains(OWN_ENDPOINT)
    }
}

fn hint(status: u16, message: &str) -> &'static str {
    match status {
        _ if status != 402 && message.contains(OWN_ENDPOINT) => "",
        401 | 403 => " (check API_KEY)",
        402 => " (the account is out of credit)",
        300..=399 | 404 => " (check API_BASE_URL and MODEL_NAME)",
        _ => "",
    }
}
