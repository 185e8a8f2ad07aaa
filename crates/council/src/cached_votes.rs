//! The specialists' votes as an earlier run left them in the cache. This needs no endpoint.

use std::path::PathBuf;

use parking_lot::Mutex;
use stocker_llm::{Audit, Cache, Omissions, Reader, Request, Target};
use stocker_schema::{MarketView, SpecialistVote};

use crate::deliberation::{Answer, AnswerSource, Deliberation};
use crate::error::CouncilError;
use crate::prompts::Prompts;
use crate::question::Role;

#[derive(Debug)]
pub struct CachedVotes {
    cache: Cache,
    target: Box<Target>,
    audit: Box<Audit>,
    left_out: Mutex<Omissions>,
}

impl CachedVotes {
    /// `folder` is the cache's own, which ends in [`crate::CACHE_FOLDER`].
    pub fn new(folder: PathBuf, model: String) -> Self {
        Self {
            cache: Cache::new(folder),
            target: Box::new(Target { model, ..Target::default() }),
            audit: Box::default(),
            left_out: Mutex::default(),
        }
    }

    /// The votes that were made with this effort.
    pub fn with_reasoning_effort(mut self, effort: Option<String>) -> Self {
        self.target.reasoning_effort = effort;
        self
    }

    pub fn reasoning_effort(&self) -> Option<&str> {
        self.target.reasoning_effort.as_deref()
    }

    /// What any of the votes that have been read was made without.
    pub fn left_out(&self) -> Omissions {
        self.left_out.lock().clone()
    }

    /// `None` unless every specialist has been asked about this day, and one has voted.
    pub async fn of(
        &self,
        prompts: &Prompts,
        market: &MarketView,
        chart: Option<&[u8]>,
    ) -> Result<Option<Vec<SpecialistVote>>, CouncilError> {
        let votes: Option<Vec<_>> =
            self.of_each(prompts, market, chart).await?.into_iter().collect();
        Ok(votes.filter(|votes| votes.iter().any(|vote| !vote.abstained)))
    }

    /// In vote order, each specialist's vote or abstention; `None` for one that was never asked.
    pub async fn of_each(
        &self,
        prompts: &Prompts,
        market: &MarketView,
        chart: Option<&[u8]>,
    ) -> Result<Vec<Option<SpecialistVote>>, CouncilError> {
        let deliberation = Deliberation { source: self, prompts, rules_vote: false };
        Ok(deliberation.votes(market, chart).await?.into_iter().map(Result::ok).collect())
    }
}

impl AnswerSource for CachedVotes {
    type Missing = ();

    async fn target_for(&self, _: Role, _: &MarketView) -> Result<&Target, CouncilError> {
        Ok(&self.target)
    }

    async fn answer<T>(
        &self,
        _: Role,
        request: &Request,
        read: Reader<'_, T>,
    ) -> Result<Answer<T, ()>, CouncilError> {
        let answer = match self.cache.reply(request, &self.audit).await {
            Some((reply, left_out)) => {
                self.left_out.lock().extend(left_out);
                read(&reply).ok().map(Answer::Given)
            }
            None => self.cache.abstention(request).await.map(Answer::Abstained),
        };
        Ok(answer.unwrap_or(Answer::Missing(())))
    }
}
