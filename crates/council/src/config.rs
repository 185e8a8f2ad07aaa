//! Who sits on a council, which model answers for each, and how they deliberate.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use stocker_llm::{api_root, sha256};
use stocker_net::Secret;
use stocker_schema::Specialist;

use crate::question::Role;

/// What a council's file says. The default is the built-in council.
#[derive(Clone, Debug, Default)]
pub struct CouncilConfig {
    pub procedure: Procedure,
    pub(crate) prompts: PromptSources,
    /// For a role that is not in `models`.
    pub(crate) common_model: ModelChoice,
    pub(crate) models: BTreeMap<Role, ModelChoice>,
    /// The moderator's LoRA adapter.
    pub adapter: Option<String>,
    /// The variables that it names as holding keys.
    pub key_variables: Vec<String>,
}

/// Who is asked what, and what becomes of the answers.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Procedure {
    /// In vote order.
    pub seats: Vec<Specialist>,
    /// Those who are shown the chart's image.
    pub chart_readers: Vec<Specialist>,
    /// Of debate, after the opening votes.
    pub rounds: usize,
    /// How many of its last decisions the moderator is told.
    pub memory: usize,
    pub max_confidence: Option<f64>,
    /// The most that an order may trade, as a share of the account.
    pub max_order: Option<f64>,
    pub has_risk_officer: bool,
}

impl Default for Procedure {
    fn default() -> Self {
        Self {
            seats: Specialist::ALL.to_vec(),
            chart_readers: vec![Specialist::ChartPattern],
            rounds: 0,
            memory: 0,
            max_confidence: None,
            max_order: None,
            has_risk_officer: false,
        }
    }
}

impl Procedure {
    /// How many answers the specialists give on one stock's day.
    pub fn answers_on_a_stock(&self) -> usize {
        self.seats.len().saturating_mul(self.rounds.saturating_add(1))
    }

    /// Those who decide, after the votes.
    pub fn officers(&self) -> impl Iterator<Item = Role> + use<> {
        [Role::Moderator].into_iter().chain(self.has_risk_officer.then_some(Role::RiskOfficer))
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct PromptSources {
    pub folder: Option<PathBuf>,
    /// By the prompt's name. These outrank the folder's.
    pub files: BTreeMap<&'static str, PathBuf>,
    /// The names that a folder may hold beside the built-in ones.
    pub other_names: Vec<String>,
}

/// What is `None` comes from the run's own options.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct ModelChoice {
    pub model: Option<String>,
    pub base_url: Option<String>,
    /// From the variable that the file names.
    pub key: Option<Secret>,
    /// From the variable of the company at `base_url`.
    pub providers_key: Option<Secret>,
    pub request: BTreeMap<String, Value>,
}

impl ModelChoice {
    /// It stands for the address in caches and manifests, which people share.
    pub fn server(&self) -> Option<String> {
        Some(format!("{:.16}", sha256(api_root(self.base_url.as_deref()?)?.as_str().as_bytes())))
    }
}

impl CouncilConfig {
    /// The same council, with no prompts of its own but those of `folder`.
    pub fn with_prompts(mut self, folder: PathBuf) -> Self {
        self.prompts.folder = Some(folder);
        self.prompts.files.clear();
        self
    }

    pub(crate) fn has_own_model_or_prompt(&self, role: Role) -> bool {
        *self.model_of(role) != self.common_model || self.prompts.files.contains_key(role.as_str())
    }

    pub(crate) fn model_of(&self, role: Role) -> &ModelChoice {
        self.models.get(&role).unwrap_or(&self.common_model)
    }
}
