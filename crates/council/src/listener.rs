//! Lets a caller hear the questions that are asked for one piece of its work, such as an episode,
//! while the same council does others.

use std::sync::Arc;

use stocker_llm::{Prompt, Unreadable};

use crate::question::Role;

/// One question and its answer, from the server or the cache.
#[derive(Clone, Copy, Debug)]
pub struct Exchange<'a> {
    pub role: Role,
    pub prompt: &'a Prompt,
    pub reply: Result<&'a str, Unreadable>,
    /// Of the prompt and the reply, whoever paid for them.
    pub tokens: u64,
}

type Listener = Arc<dyn Fn(Exchange<'_>) + Send + Sync>;

tokio::task_local! {
    static LISTENER: Listener;
}

/// Runs `work`, and gives `listener` each exchange that any council has within it.
pub fn listening<T>(
    listener: impl Fn(Exchange<'_>) + Send + Sync + 'static,
    work: impl Future<Output = T>,
) -> impl Future<Output = T> {
    LISTENER.scope(Arc::new(listener), work)
}

pub(crate) fn tell(exchange: Exchange<'_>) {
    // Mostly nobody listens.
    let _ = LISTENER.try_with(|listener| listener(exchange));
}
