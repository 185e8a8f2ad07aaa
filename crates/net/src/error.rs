/// A client was configured wrongly.
///
/// `stocker_council` exports it too. Its users get the same type from a key, a client and a council,
/// so a council's causes are among these.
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
}
