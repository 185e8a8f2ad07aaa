//! Who answers for one role: a model, and the client that reaches it.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use stocker_llm::{CallError, Client, Target};
use stocker_net::SetupError;

use crate::config::ModelChoice;
use crate::error::{CouncilError, OWN_ENDPOINT};
use crate::question::Role;

#[derive(Clone, Debug)]
pub(crate) struct Member {
    pub role: Role,
    pub client: Arc<Client>,
    pub target: Target,
    pub identity: MemberIdentity,
    /// Its server or its key is the council's file's, and not the run's.
    has_own_endpoint: bool,
}

/// What a council's file says of one role's model.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct MemberIdentity {
    pub model: String,
    /// A digest of its `base_url`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub server: Option<String>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub request: BTreeMap<String, Value>,
}

impl Member {
    /// `model` and `client` are the run's.
    pub fn new(
        role: Role,
        choice: &ModelChoice,
        model: &str,
        client: &Arc<Client>,
    ) -> Result<Self, SetupError> {
        let elsewhere = choice.base_url.as_deref().filter(|url| !client.calls(url));
        let own_client = match (elsewhere, &choice.key) {
            // The run's key is for the run's server alone.
            (Some(url), key) => client.at(url, key.clone().or(choice.providers_key.clone()))?,
            (None, Some(key)) => client.with_key(key.clone())?,
            (None, None) => Arc::clone(client),
        };
        let (model, mut extra_fields) =
            (choice.model.as_deref().unwrap_or(model), choice.request.clone());
        let effort = extra_fields.remove("reasoning_effort");
        let effort = effort.as_ref().and_then(Value::as_str).map(str::to_owned);
        Ok(Self {
            role,
            has_own_endpoint: elsewhere.is_some() || choice.key.is_some(),
            client: own_client,
            target: Target {
                model: model.to_owned(),
                reasoning_effort: effort.or_else(|| client.options().reasoning_effort.clone()),
                server: choice.server(),
                extra_fields,
                ..Target::default()
            },
            identity: MemberIdentity {
                model: model.to_owned(),
                server: choice.server(),
                request: choice.request.clone(),
            },
        })
    }

    /// Whether one look at a server's list of models does for both.
    pub fn is_served_as(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.client, &other.client)
            && self.target.served_name() == other.target.served_name()
    }

    /// Adds where to look, if that is not in the run's own flags.
    pub fn explain(&self, error: CallError) -> CouncilError {
        match self.has_own_endpoint {
            true => error.with_remark(&format!("{OWN_ENDPOINT} {}", self.role)).into(),
            false => error.into(),
        }
    }
}
