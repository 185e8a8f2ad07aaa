//! Markets that no agent can look up. Their secret is written down only once all have played.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use stocker_env::{Catalog, Seal};

use crate::error::EvalError;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sealing {
    pub secret_sha256: String,
    /// Null until the run has ended.
    secret: Option<Seal>,
    /// The secret was an earlier run's, so an agent could have known it.
    #[serde(default)]
    pub repeated: bool,
    #[serde(skip)]
    hidden: Option<Seal>,
}

impl Sealing {
    /// With a new secret.
    pub fn random() -> Self {
        let secret = Seal::new(rand::random());
        Self { secret_sha256: secret.sha256(), secret: None, repeated: false, hidden: Some(secret) }
    }

    /// For another run on the same markets.
    #[must_use]
    pub fn repeated(self) -> Self {
        Self { repeated: true, ..self }
    }

    pub(super) fn reveal(&mut self) {
        self.secret = self.secret.or(self.hidden);
    }

    pub(super) fn seal(&self, catalog: &Catalog) -> Result<Arc<Catalog>, EvalError> {
        match self.hidden.or(self.secret) {
            Some(secret) if secret.sha256() == self.secret_sha256 => {
                Ok(Arc::new(catalog.sealed(secret)))
            }
            Some(_) => Err(EvalError::refused("that run's secret does not have its hash")),
            None => Err(EvalError::refused(
                "that run was sealed and did not end, so its markets are lost",
            )),
        }
    }

    /// A sentence for the summary.
    pub(super) fn describe(sealing: Option<&Self>) -> &'static str {
        match sealing {
            None => "",
            Some(Self { repeated: false, .. }) => {
                " The markets were sealed: they came from a secret that was written down only after the run."
            }
            Some(_) => {
                " The markets were those of an earlier sealed run, whose secret an agent could have known."
            }
        }
    }
}
