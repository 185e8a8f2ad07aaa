//! The entrants, orders and results, in SQLite. A server and the organiser's commands share the file.

use std::path::Path;
use std::time::Duration;

use parking_lot::Mutex;
use rusqlite::types::Type;
use rusqlite::{
    Connection, OpenFlags, OptionalExtension, Result, Row, TransactionBehavior, params,
};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use stocker_schema::ResetOptions;

use crate::error::ContestError;
use crate::outcome::Outcome;

/// How long to wait while another process has the file.
const PATIENCE: Duration = Duration::from_secs(30);

#[derive(Debug)]
pub(crate) struct Store(Mutex<Connection>);

/// An episode that has begun.
#[derive(Clone, Debug)]
pub(crate) struct Record {
    pub number: u64,
    pub choices: ResetOptions,
    /// `None` while it is under way.
    pub ending: Option<Ending>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Ending {
    pub outcome: Outcome,
    pub idle_steps: u64,
}

/// The tables, within one transaction.
pub(crate) struct Tables<'a>(&'a Connection);

impl Store {
    pub fn create(path: &Path) -> Result<Self, ContestError> {
        let store = Self::connect(path, OpenFlags::default())?;
        store.write(|tables| Ok(tables.0.execute_batch(include_str!("schema.sql"))?))?;
        Ok(store)
    }

    /// A lost database is never made anew, which would let every market be played again.
    pub fn open(path: &Path) -> Result<Self, ContestError> {
        let store = Self::connect(path, OpenFlags::default() - OpenFlags::SQLITE_OPEN_CREATE)?;
        store.read(|tables| tables.is_closed()).map_err(|why| ContestError::file(path, why))?;
        Ok(store)
    }

    /// SQLite's default journal needs no shared memory, so it suits a mounted volume too. Each
    /// commit is synced, since an order that was forgotten could be placed again with hindsight.
    fn connect(path: &Path, flags: OpenFlags) -> Result<Self, ContestError> {
        let connect = || {
            let connection = Connection::open_with_flags(path, flags - OpenFlags::SQLITE_OPEN_URI)?;
            connection.busy_timeout(PATIENCE)?;
            connection.execute_batch(
                "PRAGMA journal_mode = TRUNCATE; PRAGMA synchronous = FULL;
                 PRAGMA foreign_keys = ON; PRAGMA trusted_schema = OFF;",
            )?;
            Ok(Self(Mutex::new(connection)))
        };
        connect().map_err(|why: rusqlite::Error| ContestError::file(path, why))
    }

    pub fn read<T>(&self, look: impl FnOnce(&Tables<'_>) -> Result<T>) -> Result<T> {
        let mut connection = self.0.lock();
        let transaction = connection.transaction()?;
        look(&Tables(&transaction))
    }

    /// All of it is stored, or none.
    pub fn write<T>(
        &self,
        change: impl FnOnce(&Tables<'_>) -> Result<T, ContestError>,
    ) -> Result<T, ContestError> {
        let mut connection = self.0.lock();
        let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
        let value = change(&Tables(&transaction))?;
        transaction.commit()?;
        Ok(value)
    }

    /// The same, unless the contest is closed.
    pub fn write_while_open<T>(
        &self,
        change: impl FnOnce(&Tables<'_>) -> Result<T, ContestError>,
    ) -> Result<T, ContestError> {
        self.write(
            |tables| if tables.is_closed()? { Err(ContestError::Closed) } else { change(tables) },
        )
    }
}

impl Tables<'_> {
    pub fn is_closed(&self) -> Result<bool> {
        self.0.prepare_cached("SELECT closed FROM contest")?.query_row([], |row| row.get(0))
    }

    pub fn close(&self) -> Result<()> {
        self.0.execute("UPDATE contest SET closed = 1", []).map(drop)
    }

    /// Each one's name and its token's hash, in the order of their names.
    pub fn entrants(&self) -> Result<Vec<(String, String)>> {
        let mut query =
            self.0.prepare_cached("SELECT name, token_sha256 FROM entrants ORDER BY name")?;
        query.query_map([], |row| Ok((row.get(0)?, row.get(1)?)))?.collect()
    }

    /// False if the name is taken, in any case of its letters.
    pub fn add_entrant(&self, name: &str, token_sha256: &str) -> Result<bool> {
        let sql = "INSERT INTO entrants VALUES (?, ?) ON CONFLICT (name) DO NOTHING";
        Ok(self.0.execute(sql, [name, token_sha256])? == 1)
    }

    /// In their order.
    pub fn episodes(&self, entrant: &str) -> Result<Vec<Record>> {
        let sql = "SELECT episode, choices, outcome, idle_steps FROM episodes WHERE entrant = ? ORDER BY episode";
        self.0.prepare_cached(sql)?.query_map([entrant], record)?.collect()
    }

    pub fn latest_episode(&self, entrant: &str) -> Result<Option<Record>> {
        let sql = "SELECT episode, choices, outcome, idle_steps FROM episodes WHERE entrant = ? ORDER BY episode DESC";
        self.0.prepare_cached(sql)?.query_row([entrant], record).optional()
    }

    pub fn add_episode(&self, entrant: &str, episode: u64, choices: &ResetOptions) -> Result<()> {
        let sql = "INSERT INTO episodes (entrant, episode, choices) VALUES (?, ?, ?)";
        self.0
            .prepare_cached(sql)?
            .execute(params![entrant, episode, json!(choices).to_string()])
            .map(drop)
    }

    /// An episode that has ended keeps its ending.
    pub fn end_episode(&self, entrant: &str, episode: u64, ending: &Ending) -> Result<()> {
        let sql = "UPDATE episodes SET outcome = ?, idle_steps = ? WHERE entrant = ? AND episode = ? AND outcome IS NULL";
        let values =
            params![json!(ending.outcome).to_string(), ending.idle_steps, entrant, episode];
        self.0.prepare_cached(sql)?.execute(values).map(drop)
    }

    /// Each with the number of its step, in their order.
    pub fn orders(&self, entrant: &str, episode: u64) -> Result<Vec<(u64, String)>> {
        let sql = "SELECT step, action FROM orders WHERE entrant = ? AND episode = ? ORDER BY step";
        let mut query = self.0.prepare_cached(sql)?;
        query.query_map(params![entrant, episode], |row| Ok((row.get(0)?, row.get(1)?)))?.collect()
    }

    pub fn add_order(&self, entrant: &str, episode: u64, step: u64, action: &Value) -> Result<()> {
        let values = params![entrant, episode, step, action.to_string()];
        self.0.prepare_cached("INSERT INTO orders VALUES (?, ?, ?, ?)")?.execute(values).map(drop)
    }
}

fn record(row: &Row<'_>) -> Result<Record> {
    let (outcome, idle_steps): (Option<Outcome>, u64) = (from_json(row, 2)?, row.get(3)?);
    let ending = outcome.map(|outcome| Ending { outcome, idle_steps });
    Ok(Record { number: row.get(0)?, choices: from_json(row, 1)?, ending })
}

fn from_json<T: DeserializeOwned>(row: &Row<'_>, column: usize) -> Result<T> {
    let text: Option<String> = row.get(column)?;
    serde_json::from_str(text.as_deref().unwrap_or("null"))
        .map_err(|why| rusqlite::Error::FromSqlConversionFailure(column, Type::Text, why.into()))
}
