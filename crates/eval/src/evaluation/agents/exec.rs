//! Anyone's agent, as a subprocess: an observation on a line in, an action on a line out.

use std::io;
use std::process::{ExitStatus, Stdio};
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::Serialize;
use stocker_schema::text::{clip, json_line};
use stocker_schema::{Invalid, Protocol};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::process::{Child, ChildStdin, ChildStdout, Command};
use tokio::time::timeout;

use super::reply::{Answers, MAX_REPLY_BYTES, Reply};
use crate::evaluation::shown::Shown;

const GRACE: Duration = Duration::from_secs(2);

/// What an agent's author has to mend. Each follows the words "the agent".
#[derive(Debug, thiserror::Error)]
enum AgentError {
    #[error("could not be started: {0}")]
    NotStarted(io::Error),
    #[error("gave no answer in {} s; does it flush its output? If it is only slow, raise --exec-timeout or lower --concurrency", .0.as_secs_f64())]
    TimedOut(Duration),
    #[error("ended without an answer ({0})")]
    Exited(ExitStatus),
    #[error("ended without an answer ({0})")]
    Lost(io::Error),
    #[error("answered {0:?}, which is not JSON")]
    NotJson(String),
    #[error("answered {answer:?}: {invalid}")]
    NotAnAction { answer: String, invalid: Invalid },
    #[error("answered with a line of over 1 MiB")]
    TooLong,
    #[error(
        "wrote more lines than it was sent; put notes under the key \"notes\", or on standard error"
    )]
    TooManyLines,
}

/// How an `exec:` policy's command is run.
#[derive(Clone, Debug)]
pub(crate) struct Launch {
    pub command: String,
    pub patience: Duration,
    /// The variables that it does not inherit.
    pub withheld: Vec<String>,
}

/// It is started when it is first asked.
#[derive(Debug)]
pub(crate) struct Subprocess {
    launch: Launch,
    running: Option<Running>,
}

#[derive(Serialize)]
struct Request<'a> {
    #[serde(flatten)]
    observation: &'a Shown,
    /// In Base64.
    #[serde(skip_serializing_if = "Option::is_none")]
    chart_png: Option<String>,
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
    pub fn new(launch: Launch) -> Self {
        Self { launch, running: None }
    }

    /// Closes the agent's input, and gives it a moment to finish before it is killed.
    pub async fn stop<P: Protocol>(&mut self) -> Result<(), String> {
        let Some(Running { mut child, input, output }) = self.running.take() else { return Ok(()) };
        drop(input);
        let mut rest = Vec::new();
        let _ = timeout(GRACE, async {
            output.take(MAX_REPLY_BYTES as u64).read_to_end(&mut rest).await?;
            child.shell.wait().await
        })
        .await;
        // A parting word does no harm, but an action left over means that the others came too early.
        if String::from_utf8_lossy(&rest).lines().any(|line| read_reply::<P>(line).is_ok()) {
            return Err(format!(
                "the agent {:?} {}",
                self.launch.command,
                AgentError::TooManyLines
            ));
        }
        Ok(())
    }

    async fn ask<P: Protocol>(&mut self, request: Request<'_>) -> Result<Reply<P>, AgentError> {
        // It is put back only after a good answer, so a failed agent is killed.
        let mut running = self.running.take().map_or_else(|| Running::start(&self.launch), Ok)?;
        let patience = self.launch.patience;
        let line = timeout(patience, running.exchange(json_line(&request) + "\n"))
            .await
            .map_err(|_| AgentError::TimedOut(patience))??;
        let reply = read_reply(&line)?;
        self.running = Some(running);
        Ok(reply)
    }
}

fn read_reply<P: Protocol>(line: &str) -> Result<Reply<P>, AgentError> {
    let quoted = || clip(line.trim(), 200);
    let reply = line.parse().map_err(|_| AgentError::NotJson(quoted()))?;
    Reply::read(reply).map_err(|invalid| AgentError::NotAnAction { answer: quoted(), invalid })
}

impl Running {
    fn start(Launch { command, withheld, .. }: &Launch) -> Result<Self, AgentError> {
        let (shell, flag) = if cfg!(windows) { ("cmd", "/C") } else { ("/bin/sh", "-c") };
        let mut shell = Command::new(shell);
        shell.args([flag, command]).stdin(Stdio::piped()).stdout(Stdio::piped()).kill_on_drop(true);
        for name in withheld {
            shell.env_remove(name);
        }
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
            (&mut self.output).take(MAX_REPLY_BYTES as u64).read_until(b'\n', &mut line).await
        };
        match exchanged.await {
            Ok(MAX_REPLY_BYTES) if !line.ends_with(b"\n") => return Err(AgentError::TooLong),
            Ok(1..) => return Ok(String::from_utf8_lossy(&line).into_owned()),
            _ => {}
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

impl Answers for Subprocess {
    fn name(&self) -> &str {
        &self.launch.command
    }

    async fn answer<P: Protocol>(
        &mut self,
        observation: &Shown,
        chart: Option<&[u8]>,
    ) -> Result<Reply<P>, String> {
        let chart_png = chart.map(|png| BASE64_STANDARD.encode(png));
        self.ask(Request { observation, chart_png }).await.map_err(|problem| match problem {
            AgentError::Exited(_) if !self.launch.withheld.is_empty() => {
                format!(
                    "{problem}; it was not given {}, which --exec-keys passes on",
                    self.launch.withheld.join(", ")
                )
            }
            _ => problem.to_string(),
        })
    }
}
