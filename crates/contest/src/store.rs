//! The entrants, orders and results, in SQLite. A server and the organiser's commands share the file.

use std::fmt;
use std::path::Path;
use std::sync::mpsc::{self, Sender};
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

type Change = Box<dyn FnOnce(&Tables<'_>) -> Result<()> + Send>;
type Waiting = (Change, Sender<Result<(), ContestError>>);

pub(crate) struct Store {
    connection: Mutex<Connection>,
    waiting: Mutex<Vec<Waiting>>,
}

impl fmt::Debug for Store {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Store").finish_non_exhaustive()
    }
}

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
            Ok(Self { connection: Mutex::new(connection), waiting: Mutex::default() })
        };
        connect().map_err(|why: rusqlite::Error| ContestError::file(path, why))
    }

    pub fn read<T>(&self, look: impl FnOnce(&Tables<'_>) -> Result<T>) -> Result<T> {
        let mut connection = self.connection.lock();
        let transaction = connection.transaction()?;
        look(&Tables(&transaction))
    }

    /// All of it is stored, or none.
    pub fn write<T>(
        &self,
        change: impl FnOnce(&Tables<'_>) -> Result<T, ContestError>,
    ) -> Result<T, ContestError> {
        let mut connection = self.connection.lock();
        let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
        let value = change(&Tables(&transaction))?;
        transaction.commit()?;
        Ok(value)
    }

    /// The same for an entrant's move, which a closed contest refuses. Those that wait for the disk
    /// together are committed together.
    pub fn write_move(
        &self,
        change: impl FnOnce(&Tables<'_>) -> Result<()> + Send + 'static,
    ) -> Result<(), ContestError> {
        let (sender, outcome) = mpsc::channel();
        self.waiting.lock().push((Box::new(change), sender));
        let mut connection = self.connection.lock();
        if let Ok(written_by_another) = outcome.try_recv() {
            return written_by_another;
        }
        let (changes, senders): (Vec<_>, Vec<_>) = self.waiting.lock().drain(..).unzip();
        let outcomes = write_each(&mut connection, changes).unwrap_or_else(|why| {
            senders.iter().map(|_| Err(ContestError::Unwritten(why.to_string()))).collect()
        });
        for (sender, outcome) in senders.iter().zip(outcomes) {
            // Each receiver is waiting for the connection.
            let _ = sender.send(outcome);
        }
        outcome.try_recv().unwrap_or_else(|why| Err(ContestError::Unwritten(why.to_string())))
    }
}

/// One that fails takes no other with it.
fn write_each(
    connection: &mut Connection,
    changes: Vec<Change>,
) -> Result<Vec<Result<(), ContestError>>> {
    let mut transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
    let (is_closed, mut outcomes) = (Tables(&transaction).is_closed()?, Vec::new());
    for change in changes {
        let savepoint = transaction.savepoint()?;
        let outcome = if is_closed {
            Err(ContestError::Closed)
        } else {
            change(&Tables(&savepoint)).map_err(Into::into)
        };
        // After some failures SQLite has undone the whole transaction, and then this fails too.
        if outcome.is_ok() { savepoint.commit() } else { savepoint.finish() }?;
        outcomes.push(outcome);
    }
    transaction.commit().map(|()| outcomes)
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

    /// False if there is no such entrant.
    pub fn replace_token(&self, name: &str, token_sha256: &str) -> Result<bool> {
        Ok(self
            .0
            .execute("UPDATE entrants SET token_sha256 = ? WHERE name = ?", [token_sha256, name])?
            == 1)
    }

    /// The episodes that have no entrant, and the orders that have no episode.
    pub fn orphans(&self) -> Result<u64> {
        let sql = "SELECT (SELECT count(*) FROM episodes WHERE entrant NOT IN (SELECT name FROM entrants))
            + (SELECT count(*) FROM orders WHERE (entrant, episode) NOT IN (SELECT entrant, episode FROM episodes))";
        self.0.query_row(sql, [], |row| row.get(0))
    }

    /// In their order.
    pub fn episodes(&self, entrant: &str) -> Result<Vec<Record>> {
        let sql = "SELECT episode, choices, outcome, idle_steps FROM episodes WHERE entrant = ? ORDER BY episode";
        self.0.prepare_cached(sql)?.query_map([entrant], record)?.collect()
    }

    /// In their order, even of episodes that cannot be read.
    pub fn episode_numbers(&self, entrant: &str) -> Result<Vec<u64>> {
        let sql = "SELECT episode FROM episodes WHERE entrant = ? ORDER BY episode";
        self.0.prepare_cached(sql)?.query_map([entrant], |row| row.get(0))?.collect()
    }

    pub fn episode(&self, entrant: &str, episode: u64) -> Result<Record> {
        let sql = "SELECT episode, choices, outcome, idle_steps FROM episodes WHERE entrant = ? AND episode = ?";
        self.0.prepare_cached(sql)?.query_row(params![entrant, episode], record)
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
