//! Runs the binaries in a folder of their own, with no variable but those given.

use std::path::Path;
use std::process::Stdio;
use std::sync::Arc;

use serde_json::Value;
use stocker_data::Files;
use stocker_env::{Catalog, Settings};
use stocker_schema::{MarketView, ResetOptions};
use tempfile::TempDir;
use tokio::process::{Child, Command};

use super::PATIENCE;

pub const STOCKER: &str = env!("CARGO_BIN_EXE_stocker");
pub const INFERENCE: &str = env!("CARGO_BIN_EXE_stocker-inference");

pub struct Sandbox {
    folder: TempDir,
    variables: Vec<(String, String)>,
}

#[derive(Debug)]
pub struct Ran {
    pub code: Option<i32>,
    pub out: String,
    pub err: String,
}

impl Sandbox {
    pub fn new() -> Self {
        Self { folder: tempfile::tempdir().unwrap(), variables: Vec::new() }
    }

    pub fn with(mut self, name: &str, value: &str) -> Self {
        self.variables.push((name.into(), value.into()));
        self
    }

    pub fn has(&self, variable: &str) -> bool {
        self.variables.iter().any(|(name, _)| name == variable)
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        let path = self.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, contents).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path().join(name)).unwrap()
    }

    pub fn json(&self, name: &str) -> Value {
        self.read(name).parse().unwrap()
    }

    pub fn command(&self, binary: &str, args: &str) -> Command {
        let mut command = Command::new(binary);
        command.args(args.split_whitespace()).current_dir(self.path()).kill_on_drop(true);
        command.env_clear().envs(self.variables.iter().cloned());
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    pub async fn stocker(&self, args: &str) -> Ran {
        finish(self.command(STOCKER, args).spawn().unwrap()).await
    }

    /// Imports `contents`, from a file called `input`, into the dataset `d`.
    pub async fn import(&self, table: &str, contents: impl AsRef<[u8]>, flags: &str) -> Ran {
        self.write("input", contents);
        self.stocker(&format!("data import {table} input --data d {flags}")).await
    }

    /// The rows of a table of the dataset `d`, without the header.
    pub async fn exported(&self, table: &str) -> Vec<String> {
        let ran = self.stocker(&format!("data export {table} --data d")).await.ok();
        ran.out.lines().skip(1).map(str::to_owned).collect()
    }

    /// What an episode of the dataset `d` shows at each of its steps.
    pub fn views(&self, options: Value) -> Vec<MarketView> {
        let dataset = Files::read(&self.path().join("d")).unwrap().dataset().unwrap();
        views(&Arc::new(Catalog::new(dataset, Settings::default())), options)
    }

    pub async fn inference(&self, args: &str) -> Ran {
        finish(self.command(INFERENCE, args).spawn().unwrap()).await
    }
}

pub fn views(catalog: &Arc<Catalog>, options: Value) -> Vec<MarketView> {
    let (_, episode) = catalog.episode(&ResetOptions::from_json(&options).unwrap()).unwrap();
    let scenario = episode.scenario();
    (0..scenario.steps()).map(|step| MarketView::clone(&scenario.view(step))).collect()
}

pub async fn finish(child: Child) -> Ran {
    let output = tokio::time::timeout(PATIENCE, child.wait_with_output()).await.unwrap().unwrap();
    let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert!(!err.contains("panicked"), "{err}");
    Ran { code: output.status.code(), out, err }
}

pub async fn signal(child: &Child, name: &str) {
    let kill = format!("kill -{name} {}", child.id().unwrap());
    assert!(Command::new("sh").args(["-c", &kill]).status().await.unwrap().success());
}

impl Ran {
    #[track_caller]
    pub fn ok(self) -> Self {
        assert_eq!(self.code, Some(0), "{}", self.err);
        self
    }

    /// Asserts the exit status, and that standard error names the cause.
    #[track_caller]
    pub fn failed(self, code: i32, cause: &str) -> Self {
        super::assert_has(&self.err, cause);
        assert_eq!(self.code, Some(code), "{}", self.err);
        self
    }

    /// Asserts that every member answered at each of `steps` steps.
    #[track_caller]
    pub fn all_answered(self, steps: usize) -> Self {
        let ran = self.ok();
        assert!(!ran.out.contains("abstained"), "{}", ran.err);
        assert_eq!(ran.councils().len(), steps);
        ran
    }

    pub fn lines(&self, tag: &str) -> Vec<&str> {
        self.out.lines().filter(|line| line.starts_with(tag)).collect()
    }

    pub fn councils(&self) -> Vec<Value> {
        self.lines("[COUNCIL]")
            .iter()
            .map(|line| line.split_once("payload=").unwrap().1.parse().unwrap())
            .collect()
    }

    /// The figures in the row of a table on standard error.
    pub fn row(&self, name: &str) -> Vec<&str> {
        let mut rows = self.err.lines().map(|line| line.split_whitespace().collect::<Vec<_>>());
        rows.find(|row| row.first() == Some(&name)).unwrap_or_else(|| panic!("{}", self.err))[1..]
            .to_vec()
    }
}
