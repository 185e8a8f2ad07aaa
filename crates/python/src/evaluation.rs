//! An evaluation on a thread of its own. Python fetches its questions and answers them, so that an
//! agent runs on the caller's thread, with its tracebacks, its debugger and its Ctrl-C.

use std::ffi::OsString;
use std::sync::mpsc::{Receiver, RecvTimeoutError, channel};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::JoinHandle;
use std::time::Duration;

use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use serde_json::Value;
use stocker::{Host, Request};
use stocker_eval::evaluation::Call;
use tokio::sync::oneshot;
use tokio_util::sync::CancellationToken;

use crate::convert::{json, refusal, to_python};
use crate::env::Dataset;

const TIME_BETWEEN_SIGNAL_CHECKS: Duration = Duration::from_millis(50);

#[pyclass(frozen, module = "stocker._native")]
pub(crate) struct Evaluation {
    calls: Mutex<Receiver<Call>>,
    thread: Mutex<Option<JoinHandle<anyhow::Result<usize>>>>,
    stop: CancellationToken,
}

/// An agent's turn. One without an observation says that the agent's episode has ended.
#[pyclass(frozen, module = "stocker._native")]
pub(crate) struct Question {
    #[pyo3(get)]
    agent: String,
    #[pyo3(get)]
    episode: usize,
    #[pyo3(get)]
    observation: Option<Py<PyAny>>,
    reply: Mutex<Option<oneshot::Sender<Result<Value, String>>>>,
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

#[pymethods]
impl Evaluation {
    /// Begins the run that these flags of `stocker eval` describe.
    #[new]
    fn new(
        flags: Vec<OsString>,
        dataset: Option<&Dataset>,
        reused_agents: Vec<String>,
    ) -> PyResult<Self> {
        let request = Request::parse(flags).map_err(refusal)?;
        let data = dataset.map(|dataset| (Arc::clone(&dataset.catalog), dataset.files.clone()));
        let ((sender, calls), stop) = (channel(), CancellationToken::new());
        let (host, token) = (Host { calls: sender, reused_agents }, stop.clone());
        let thread = std::thread::Builder::new().spawn(move || request.run(data, host, &token))?;
        Ok(Self { calls: Mutex::new(calls), thread: Mutex::new(Some(thread)), stop })
    }

    /// `None` once the run has ended, well or not.
    fn next_question(&self, py: Python<'_>) -> PyResult<Option<Question>> {
        loop {
            py.check_signals()?;
            match py.detach(|| locked(&self.calls).recv_timeout(TIME_BETWEEN_SIGNAL_CHECKS)) {
                Ok(call) => return Question::new(py, call).map(Some),
                Err(RecvTimeoutError::Disconnected) => return Ok(None),
                Err(RecvTimeoutError::Timeout) => {}
            }
        }
    }

    /// How many episodes had been begun before. Raises `ValueError` if the run did not finish.
    fn result(&self, py: Python<'_>) -> PyResult<usize> {
        while locked(&self.thread).as_ref().is_some_and(|thread| !thread.is_finished()) {
            py.check_signals()?;
            py.detach(|| std::thread::sleep(Duration::from_millis(2)));
        }
        let ended = locked(&self.thread).take().and_then(|thread| thread.join().ok());
        let ended = ended.ok_or_else(|| PyRuntimeError::new_err("the evaluation has no result"))?;
        ended.map_err(|error| refusal(format!("{error:#}")))
    }

    /// Stops the run, and returns once it has let go of its folder.
    fn close(&self, py: Python<'_>) {
        self.stop.cancel();
        let thread = locked(&self.thread).take();
        py.detach(|| drop(thread.map(JoinHandle::join)));
    }
}

impl Question {
    fn new(py: Python<'_>, call: Call) -> PyResult<Self> {
        let asked = match call {
            Call::Act(asked) => *asked,
            Call::Ended { agent, episode } => {
                return Ok(Self { agent, episode, observation: None, reply: Mutex::new(None) });
            }
        };
        let observation = to_python(py, &asked.observation)?;
        asked.chart.map(|png| observation.set_item("chart_png", png)).transpose()?;
        let (observation, reply) = (Some(observation.unbind()), Mutex::new(Some(asked.answer)));
        Ok(Self { agent: asked.agent, episode: asked.episode, observation, reply })
    }

    fn send(&self, reply: Result<Value, String>) {
        // Nobody waits if the run has stopped.
        let _ = locked(&self.reply).take().map(|sender| sender.send(reply));
    }
}

#[pymethods]
impl Question {
    fn answer(&self, reply: &Bound<'_, PyAny>) -> PyResult<()> {
        json(reply).map(|reply| self.send(Ok(reply)))
    }

    /// `cause` follows the words "the agent".
    fn fail(&self, cause: String) {
        self.send(Err(cause));
    }
}
