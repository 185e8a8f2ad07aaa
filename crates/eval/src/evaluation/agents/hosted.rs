//! An agent that lives in the program which runs the evaluation, such as a function in Python.

use std::sync::mpsc::Sender;

use serde_json::Value;
use stocker_schema::Protocol;
use tokio::sync::oneshot;

use super::reply::{Answers, Reply};
use crate::evaluation::shown::Shown;

/// What the program is told.
#[derive(Debug)]
pub enum Call {
    Act(Box<Question>),
    /// The agent will be asked nothing more in that episode.
    Ended {
        agent: String,
        episode: usize,
    },
}

#[derive(Debug)]
pub struct Question {
    pub agent: String,
    /// Its index in the plan.
    pub episode: usize,
    pub observation: Shown,
    /// A PNG.
    pub chart: Option<Vec<u8>>,
    /// Takes the agent's reply, or what went wrong, as words that follow "the agent".
    pub answer: oneshot::Sender<Result<Value, String>>,
}

/// One such agent, in one episode.
pub(crate) struct Hosted<'a> {
    pub name: &'a str,
    pub episode: usize,
    pub host: &'a Sender<Call>,
}

impl Answers for Hosted<'_> {
    fn name(&self) -> &str {
        self.name
    }

    async fn answer<P: Protocol>(
        &mut self,
        observation: &Shown,
        chart: Option<&[u8]>,
    ) -> Result<Reply<P>, String> {
        let (answer, answered) = oneshot::channel();
        let question = Question {
            agent: self.name.to_owned(),
            episode: self.episode,
            observation: observation.clone(),
            chart: chart.map(<[u8]>::to_vec),
            answer,
        };
        // If the program has gone, the question is dropped, and the wait below says so.
        let _ = self.host.send(Call::Act(Box::new(question)));
        let reply = answered.await.map_err(|_| "gave no answer".to_owned())??;
        Reply::read(reply).map_err(|invalid| format!("gave no valid action: {invalid}"))
    }
}

impl Drop for Hosted<'_> {
    fn drop(&mut self) {
        let _ = self.host.send(Call::Ended { agent: self.name.to_owned(), episode: self.episode });
    }
}
