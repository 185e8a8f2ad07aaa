//! A council's answers as far as they are known without a call, for counting what a run would cost.

use stocker_llm::{Reader, Request, Target};
use stocker_schema::MarketView;
use tokio::sync::Mutex;

use crate::deliberation::{Answer, AnswerSource};
use crate::error::CouncilError;
use crate::models::Models;
use crate::question::Role;

pub(crate) struct Uncalled<'a> {
    models: &'a Models,
    /// Lookups take turns, so that a trace lists the unsent requests in vote order.
    turn: Mutex<()>,
}

impl<'a> Uncalled<'a> {
    pub fn new(models: &'a Models) -> Self {
        Self { models, turn: Mutex::default() }
    }
}

impl AnswerSource for Uncalled<'_> {
    /// Who would be called, and the request's fingerprint.
    type Missing = (Role, String);

    async fn target_for(&self, role: Role, market: &MarketView) -> Result<&Target, CouncilError> {
        self.models.target_for(role, market).await
    }

    async fn answer<T>(
        &self,
        role: Role,
        request: &Request,
        read: Reader<'_, T>,
    ) -> Result<Answer<T, Self::Missing>, CouncilError> {
        let _turn = self.turn.lock().await;
        let cached = self.models.member(role).client.cached(request, read).await;
        Ok(cached.map_or_else(|| Answer::Missing((role, request.fingerprint())), Answer::Given))
    }
}
