//! Every request and raw reply, as JSON Lines. Headers and the URL are left out, as they hold keys.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;
use std::sync::Once;
use std::time::Instant;

use jiff::Timestamp;
use parking_lot::Mutex;
use serde_json::{Value, json};
use stocker_text::json_line;

use crate::request::Request;

const FORMAT_VERSION: u64 = 1;

#[derive(Debug)]
pub struct Trace {
    file: Mutex<File>,
    warned: Once,
}

/// Where a line's reply came from.
#[derive(Clone, Copy, Debug, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Source {
    Server,
    Cache,
    /// Nowhere: the request was only counted.
    Unsent,
}

/// It is written when it is dropped, so that a call which is given up leaves its line too.
pub(crate) struct Line<'a> {
    trace: &'a Trace,
    fields: Value,
    started: Instant,
}

impl Trace {
    /// It appends, so that a resumed run keeps the lines of its first part.
    pub fn open(path: &Path) -> io::Result<Self> {
        path.parent().map_or(Ok(()), fs::create_dir_all)?;
        let file = File::options().create(true).append(true).open(path)?;
        Ok(Self { file: Mutex::new(file), warned: Once::new() })
    }

    pub(crate) fn line(&self, source: Source, request: &Request, body: &Value) -> Line<'_> {
        let fields = json!({
            "format_version": FORMAT_VERSION,
            "time": Timestamp::now().to_string(),
            "role": request.role,
            "subject": request.subject,
            "source": source,
            "request": body,
            "status": null,
            "reply": null,
            "error": null,
        });
        Line { trace: self, fields, started: Instant::now() }
    }

    fn write(&self, fields: &Value) -> io::Result<()> {
        let line = json_line(fields) + "\n";
        self.file.lock().write_all(line.as_bytes())
    }
}

impl Line<'_> {
    pub fn replied(mut self, status: Option<u16>, reply: &str) {
        (self.fields["status"], self.fields["reply"]) = (json!(status), json!(reply));
    }

    pub fn failed(mut self, error: &impl ToString) {
        self.fields["error"] = json!(error.to_string());
    }
}

impl Drop for Line<'_> {
    fn drop(&mut self) {
        self.fields["milliseconds"] = json!(self.started.elapsed().as_millis() as u64);
        if let Err(error) = self.trace.write(&self.fields) {
            self.trace.warned.call_once(|| tracing::warn!("the trace is missing lines: {error}"));
        }
    }
}
