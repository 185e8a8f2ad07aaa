use stocker_llm::CallError;
use stocker_net::ClientError;

/// The council was configured wrongly.
#[derive(Debug, thiserror::Error)]
pub enum SetupError {
    #[error("prompt {file}: {problem}")]
    Prompt { file: String, problem: String },
    #[error("API_BASE_URL must be an http or https URL, such as http://localhost:8000/v1")]
    BaseUrl,
    #[error("the API key holds characters that an HTTP header cannot carry")]
    Key,
    #[error("no HTTP client could be made: {0}")]
    Client(String),
    #[error("--trace: {0}")]
    Trace(String),
}

impl From<ClientError> for SetupError {
    fn from(error: ClientError) -> Self {
        match error {
            ClientError::Key => Self::Key,
            ClientError::Build(cause) => Self::Client(cause),
        }
    }
}

impl From<stocker_llm::SetupError> for SetupError {
    fn from(error: stocker_llm::SetupError) -> Self {
        match error {
            stocker_llm::SetupError::BaseUrl => Self::BaseUrl,
            stocker_llm::SetupError::Client(error) => error.into(),
            trace @ stocker_llm::SetupError::Trace { .. } => Self::Trace(trace.to_string()),
        }
    }
}

/// The council could not decide. No message holds a key or the endpoint's address.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum CouncilError {
    #[error("the model endpoint cannot be reached: {0}")]
    Unreachable(String),
    #[error("the model endpoint answered {status}: {message}{}", hint(*status))]
    Refused { status: u16, message: String },
    #[error("the model endpoint is failing: {0}")]
    Failing(String),
    #[error("the model endpoint does not serve {name:?}; it serves: {}", served.join(", "))]
    NotServed { name: String, served: Vec<String> },
    #[error("{refusal}; by its list it does not serve {name:?}; it serves: {}", served.join(", "))]
    RefusedUnlisted { refusal: Box<Self>, name: String, served: Vec<String> },
    #[error("no adapter can be checked without the list of models, for which {0}")]
    NoList(Box<Self>),
    #[error("the budget of {0} is spent")]
    BudgetSpent(String),
    #[error(
        "{date} is before the model's cutoff, {cutoff}, so it may remember what came next; mask the \
         episode, choose a later or a simulated one, or pass --allow-lookahead"
    )]
    Lookahead { date: String, cutoff: String },
    #[error("a prompt could not be filled in: {0}")]
    Prompt(String),
    #[error(
        "{who} abstained {abstained} times in {asked}, mostly because {reason}. {remedy}, or pass \
         --allow-abstentions to play on"
    )]
    Useless { who: &'static str, abstained: u64, asked: u64, reason: String, remedy: &'static str },
}

impl From<CallError> for CouncilError {
    fn from(error: CallError) -> Self {
        let boxed = |error: Box<CallError>| Box::new(Self::from(*error));
        match error {
            CallError::Unreachable(cause) => Self::Unreachable(cause),
            CallError::Refused { status, message } => Self::Refused { status, message },
            CallError::Failing(cause) => Self::Failing(cause),
            CallError::NotListed { name, listed: served, refusal: None } => {
                Self::NotServed { name, served }
            }
            CallError::NotListed { name, listed: served, refusal: Some(refusal) } => {
                Self::RefusedUnlisted { refusal: boxed(refusal), name, served }
            }
            CallError::NoList(cause) => Self::NoList(boxed(cause)),
            CallError::BudgetSpent(budget) => Self::BudgetSpent(budget),
        }
    }
}

fn hint(status: u16) -> &'static str {
    match status {
        401 | 403 => " (check API_KEY)",
        402 => " (the account is out of credit)",
        300..=399 | 404 => " (check API_BASE_URL and MODEL_NAME)",
        _ => "",
    }
}
