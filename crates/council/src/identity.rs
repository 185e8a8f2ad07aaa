//! What a stored run records of its council, so that another council never resumes it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::config::Procedure;
use crate::error::CouncilError;
use crate::member::MemberIdentity;
use crate::models::Models;
use crate::question::Role;

/// All that decides a council's answers, besides what it is shown.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Identity {
    /// The moderator's.
    pub model: String,
    pub adapter: Option<String>,
    pub adapter_revision: Option<String>,
    pub mock_specialists: bool,
    pub text_only: bool,
    pub prompt_sha256: BTreeMap<String, String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reply_tokens: Option<u32>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reasoning_effort: Option<String>,
    /// If it is not the built-in one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub procedure: Option<Procedure>,
    /// By role: those that are not plainly `model` on the run's own server.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub members: BTreeMap<String, MemberIdentity>,
}

impl Identity {
    /// Checks the endpoints.
    pub(crate) async fn of(
        models: &Models,
        prompt_sha256: BTreeMap<String, String>,
    ) -> Result<Self, CouncilError> {
        let moderator = models.target(Role::Moderator).await?.clone();
        let plain = MemberIdentity {
            model: moderator.model.clone(),
            server: None,
            request: BTreeMap::new(),
        };
        let members = models.members.iter().filter(|member| member.identity != plain);
        Ok(Self {
            model: moderator.model,
            adapter: moderator.adapter,
            adapter_revision: moderator.adapter_revision,
            mock_specialists: models.options.mock_specialists,
            text_only: models.options.text_only,
            prompt_sha256,
            reply_tokens: models.client.options().reply_tokens,
            reasoning_effort: models.client.options().reasoning_effort.clone(),
            procedure: Some(models.config.procedure.clone())
                .filter(|own| *own != Procedure::default()),
            members: members
                .map(|member| (member.role.to_string(), member.identity.clone()))
                .collect(),
        })
    }

    /// Whether only a council's file can give it.
    pub fn needs_a_file(&self) -> bool {
        self.procedure.is_some() || !self.members.is_empty()
    }
}
