//! What calls have cost, and the budget that stops them.

use std::time::Duration;

use parking_lot::Mutex;

use crate::error::CallError;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Budget {
    /// Requests for a completion, retries included. Never exceeded.
    pub max_calls: Option<u64>,
    /// Prompt and completion tokens. Calls already in flight may take the total past it.
    pub max_tokens: Option<u64>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Usage {
    pub calls: u64,
    pub cache_hits: u64,
    pub abstentions: u64,
    pub prompt_tokens: u64,
    pub completion_tokens: u64,
    /// The calls that ended in a completion, and how long they took in all.
    pub completions: u32,
    pub latency: Duration,
}

impl Usage {
    pub fn tokens(&self) -> u64 {
        self.prompt_tokens + self.completion_tokens
    }

    pub fn mean_latency(&self) -> Option<Duration> {
        self.latency.checked_div(self.completions)
    }
}

impl std::iter::Sum for Usage {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        parts.fold(Self::default(), |sum, part| Self {
            calls: sum.calls + part.calls,
            cache_hits: sum.cache_hits + part.cache_hits,
            abstentions: sum.abstentions + part.abstentions,
            prompt_tokens: sum.prompt_tokens + part.prompt_tokens,
            completion_tokens: sum.completion_tokens + part.completion_tokens,
            completions: sum.completions + part.completions,
            latency: sum.latency + part.latency,
        })
    }
}

/// Holds all who share a client to one budget.
#[derive(Debug)]
pub(crate) struct Meter {
    pub budget: Budget,
    spent: Mutex<Spent>,
}

#[derive(Debug, Default)]
struct Spent {
    calls: u64,
    tokens: u64,
}

impl Meter {
    pub fn new(budget: Budget) -> Self {
        Self { budget, spent: Mutex::default() }
    }

    /// Counts a call that is about to be sent, unless the budget forbids it.
    pub fn admit_call(&self) -> Result<(), CallError> {
        let (mut spent, Budget { max_calls, max_tokens }) = (self.spent.lock(), self.budget);
        for (limit, spent, unit) in
            [(max_calls, spent.calls, "calls"), (max_tokens, spent.tokens, "tokens")]
        {
            if let Some(limit) = limit.filter(|limit| spent >= *limit) {
                return Err(CallError::BudgetSpent(format!("{limit} {unit}")));
            }
        }
        spent.calls += 1;
        Ok(())
    }

    pub fn spend_tokens(&self, tokens: u64) {
        self.spent.lock().tokens += tokens;
    }
}
