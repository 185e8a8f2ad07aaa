use std::fmt;

use reqwest::header::HeaderValue;

use crate::SetupError;

/// A key, which `Debug` does not show.
#[derive(Clone, PartialEq, Eq)]
pub struct Secret(String);

impl Secret {
    /// `None` for a blank key, which is how deployments spell "unset".
    pub fn new(key: &str) -> Option<Self> {
        Some(key.trim()).filter(|key| !key.is_empty()).map(|key| Self(key.to_owned()))
    }

    pub fn expose(&self) -> &str {
        &self.0
    }

    /// The value of an `Authorization` header.
    pub fn bearer(&self) -> Result<HeaderValue, SetupError> {
        Self(format!("Bearer {}", self.0)).header()
    }

    /// The value of a header that holds the key alone.
    pub fn header(&self) -> Result<HeaderValue, SetupError> {
        let mut value = HeaderValue::try_from(&self.0).map_err(|_| SetupError::Key)?;
        value.set_sensitive(true);
        Ok(value)
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("[redacted]")
    }
}
