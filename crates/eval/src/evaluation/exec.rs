//! Anyone's agent, as a subprocess: an observation on a line in, an action on a line out.

use std::io;
use std::process::{ExitStatus, Stdio};
use std::time::Duration;

use stocker_rollout::{Agent, RolloutError, Turn};
use stocker_schema::text::{clip, json_line};
use stocker_schema::{Invalid, MarketObservation, TradeAction, UnknownKeys};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::process::{Child, ChildStdin, ChildStdout, Command};
use tokio::time::timeout;

const MAX_REPLY_BYTES: u64 = 1 << 20;
const GRACE: Duration = Duration::from_secs(2);

/// What an agent's author has to mend. Each follows the words "the agent".
#[derive(Debug, thiserror::Error)]
enum AgentError {
    #[error("could not be started: {0}")]
    NotStarted(io::Error),
    #[error("gave no answer in {} s; does it flush its output?", .0.as_secs_f64())]
    TimedOut(Duration),
    #[error("ended without an answer ({0})")]
    Exited(ExitStatus),
    #[error("ended without an answer ({0})")]
    Lost(io::Error),
    #[error("answered {0:?}, which is not JSON")]
    NotJson(String),
    #[error("answered {answer:?}: {invalid}")]
    NotAnAction { answer: String, invalid: Invalid },
    #[error("wrote more lines than it was sent; print notes to standard error")]
    TooManyLines,
}

/// How an `exec:` policy's command is run.
#[derive(Debug)]
pub(super) struct Subprocess {
    command: String,
    patience: Duration,
    /// Keeps one process for all episodes. Otherwise each gets its own, so that an agent cannot
    /// remember a day's prices from an earlier episode.
    reuse: bool,
    running: Option<Running>,
}

#[derive(Debug)]
struct Running {
    child: ProcessGroup,
    input: ChildStdin,
    output: BufReader<ChildStdout>,
}

/// The shell and whatever it started. All are killed when this is dropped.
#[derive(Debug)]
struct ProcessGroup {
    shell: Child,
    #[cfg(unix)]
    group: Option<rustix::process::Pid>,
}

impl Subprocess {
    pub fn new(command: String, patience: Duration, reuse: bool) -> Self {
        Self { command, patience, reuse, running: None }
    }

    pub async fn end_episode(&mut self) -> Result<(), RolloutError> {
        if self.reuse { Ok(()) } else { self.stop().await }
    }

    /// Closes the agent's input, and gives it a moment to finish before it is killed.
    pub async fn stop(&mut self) -> Result<(), RolloutError> {
        let Some(Running { mut child, input, output }) = self.running.take() else { return Ok(()) };
        drop(input);
        let mut rest = Vec::new();
        let _ = timeout(GRACE, async {
            output.take(MAX_REPLY_BYTES).read_to_end(&mut rest).await?;
            child.shell.wait().await
        })
        .await;
        // A parting word does no harm, but an action left over means that the others came too early.
        if String::from_utf8_lossy(&rest).lines().any(|line| read_action(line).is_ok()) {
            let (command, problem) = (&self.command, AgentError::TooManyLines);
            return Err(RolloutError::Other(format!("the agent {command:?} {problem}")));
        }
        Ok(())
    }

    async fn ask(&mut self, observation: &MarketObservation) -> Result<TradeAction, AgentError> {
        // It is put back only after a good answer, so a failed agent is killed and never asked again.
        let mut running = self.running.take().map_or_else(|| Running::start(&self.command), Ok)?;
        let line = timeout(self.patience, running.exchange(json_line(observation) + "\n"))
            .await
            .map_err(|_| AgentError::TimedOut(self.patience))??;
        let action = read_action(&line)?;
        self.running = Some(running);
        Ok(action)
    }
}

fn read_action(line: &str) -> Result<TradeAction, AgentError> {
    let quoted = || clip(line.trim(), 200);
    let reply = line.parse().map_err(|_| AgentError::NotJson(quoted()))?;
    TradeAction::from_json(&reply, UnknownKeys::Refuse)
        .map_err(|invalid| AgentError::NotAnAction { answer: quoted(), invalid })
}

impl Running {
    fn start(command: &str) -> Result<Self, AgentError> {
        let (shell, flag) = if cfg!(windows) { ("cmd", "/C") } else { ("/bin/sh", "-c") };
        let mut shell = Command::new(shell);
        shell.args([flag, command]).stdin(Stdio::piped()).stdout(Stdio::piped()).kill_on_drop(true);
        #[cfg(unix)]
        shell.process_group(0);
        let mut shell = shell.spawn().map_err(AgentError::NotStarted)?;
        let (input, output) = shell
            .stdin
            .take()
            .zip(shell.stdout.take())
            .ok_or_else(|| AgentError::NotStarted(io::ErrorKind::BrokenPipe.into()))?;
        let child = ProcessGroup {
            #[cfg(unix)]
            group: shell.id().and_then(|id| rustix::process::Pid::from_raw(id.try_into().ok()?)),
            shell,
        };
        Ok(Self { child, input, output: BufReader::new(output) })
    }

    async fn exchange(&mut self, request: String) -> Result<String, AgentError> {
        if !self.output.buffer().is_empty() {
            return Err(AgentError::TooManyLines);
        }
        let mut line = Vec::new();
        let exchanged = async {
            self.input.write_all(request.as_bytes()).await?;
            (&mut self.output).take(MAX_REPLY_BYTES).read_until(b'\n', &mut line).await
        };
        if let Ok(1..) = exchanged.await {
            return Ok(String::from_utf8_lossy(&line).into_owned());
        }
        Err(self.child.shell.wait().await.map_or_else(AgentError::Lost, AgentError::Exited))
    }
}

#[cfg(unix)]
impl Drop for ProcessGroup {
    fn drop(&mut self) {
        if let Some(group) = self.group {
            // This fails only if they have all ended.
            let _ = rustix::process::kill_process_group(group, rustix::process::Signal::KILL);
        }
    }
}

impl Agent for Subprocess {
    async fn act(
        &mut self,
        observation: &MarketObservation,
        _: Option<&[u8]>,
    ) -> Result<Turn, RolloutError> {
        self.ask(observation).await.map(Turn::plain).map_err(|problem| {
            let MarketObservation { task_id, step_number, .. } = observation;
            RolloutError::Other(format!(
                "the agent {:?}, at step {step_number} of {task_id}, {problem}",
                self.command
            ))
        })
    }
}
