//! A contest's life: it is made, takes entrants, and is closed.

use std::fs::File;
use std::path::Path;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use stocker_env::{Catalog, Footprint, Games, Seal, Settings, Task};
use stocker_market::Dataset;
use stocker_schema::ResetOptions;

use crate::entrant::{Entrant, Progress, hash_token};
use crate::error::ContestError;
use crate::folder::Folder;
use crate::leaderboard::Leaderboard;
use crate::store::{Store, Tables};
use crate::terms::Terms;
use crate::verify::Verification;

const MOST_ENTRANTS: usize = 1000;
const LONGEST_NAME: usize = 64;

/// Each new entrant's name and token. Only the token's hash is kept.
pub type Tokens = Vec<(String, String)>;

#[derive(Debug)]
pub struct Contest {
    folder: Folder,
    terms: Arc<Terms>,
    secret: Seal,
    /// It has no data, and is not sealed yet.
    catalog: Catalog,
    footprint: Footprint,
    store: Arc<Store>,
    _server_lock: Option<File>,
}

/// What anyone may know of a contest.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Announcement {
    #[serde(flatten)]
    pub terms: Terms,
    /// Whether the contest has ended, and takes no more orders.
    pub closed: bool,
    /// Null until the close.
    pub secret: Option<String>,
    /// Null unless an entrant asks.
    pub you: Option<Progress>,
}

impl Contest {
    /// `asked` are the task and the other reset options. A refusal leaves no file behind.
    pub fn create(
        path: &Path,
        asked: &ResetOptions,
        episodes: u64,
        names: &[String],
    ) -> Result<(Self, Tokens), ContestError> {
        let (folder, secret) = (Folder(path.to_owned()), Seal::new(rand::random()));
        check_names(names)?;
        let terms =
            Terms::settle(&catalog_without_data(Games::built_in()), secret, asked, episodes)?;
        folder.begin(secret)?;
        let tokens =
            Store::create(&folder.database())?.write(|tables| add_entrants(tables, names))?;
        folder.write_terms(&terms)?;
        Ok((Self::open(path)?, tokens))
    }

    pub fn open(path: &Path) -> Result<Self, ContestError> {
        let folder = Folder(path.to_owned());
        let (terms, secret) = folder.read()?;
        let game = Games::built_in().task(&terms.task_id).map(Task::game);
        let games = game.and_then(|game| Games::built_in().defaulting_to(game));
        let catalog = catalog_without_data(games.unwrap_or_else(Games::built_in));
        let footprint =
            catalog.sealed(secret).footprint(&terms.options_of(1, &ResetOptions::default()))?;
        let store = Arc::new(Store::open(&folder.database())?);
        Ok(Self {
            folder,
            terms: Arc::new(terms),
            secret,
            catalog,
            footprint,
            store,
            _server_lock: None,
        })
    }

    /// The same, for the one server that may have it.
    pub fn open_to_serve(path: &Path) -> Result<Self, ContestError> {
        let contest = Self::open(path)?;
        Ok(Self { _server_lock: Some(contest.folder.lock_for_a_server()?), ..contest })
    }

    pub fn terms(&self) -> &Terms {
        &self.terms
    }

    /// Of one of its episodes.
    pub fn footprint(&self) -> Footprint {
        self.footprint
    }

    pub fn game(&self) -> &'static str {
        self.catalog.games().default_game()
    }

    pub fn invite(&self, names: &[String]) -> Result<Tokens, ContestError> {
        check_names(names)?;
        self.store.write(|tables| {
            if tables.is_closed()? {
                Err(ContestError::Closed)
            } else {
                add_entrants(tables, names)
            }
        })
    }

    /// For entrants who have lost theirs. They keep their markets and their results.
    pub fn replace_tokens(&self, names: &[String]) -> Result<Tokens, ContestError> {
        check_names(names)?;
        self.store.write(|tables| {
            issue_tokens(names, "is no entrant", |name, hash| tables.replace_token(name, hash))
        })
    }

    /// In the order of their names.
    pub fn entrants(&self) -> Result<Vec<Entrant>, ContestError> {
        let entrant = |(name, token_sha256)| Entrant {
            catalog: Arc::new(self.catalog.sealed(self.secret.part(&format!("entrant {name}")))),
            terms: Arc::clone(&self.terms),
            store: Arc::clone(&self.store),
            name,
            token_sha256,
        };
        Ok(self.store.read(|tables| tables.entrants())?.into_iter().map(entrant).collect())
    }

    /// Takes no more orders, and then finishes every episode idle. If that is cut short, call it again.
    pub fn close(&self) -> Result<(), ContestError> {
        self.store.write(|tables| Ok(tables.close()?))?;
        self.entrants()?.iter().try_for_each(Entrant::finish_all)
    }

    pub fn announcement(&self) -> Result<Announcement, ContestError> {
        let closed = self.is_closed()?;
        let secret = closed.then(|| self.secret.reveal());
        Ok(Announcement { terms: Terms::clone(&self.terms), closed, secret, you: None })
    }

    pub fn leaderboard(&self) -> Result<Leaderboard, ContestError> {
        Leaderboard::new(&self.terms, self.game(), self.is_closed()?, &self.entrants()?)
    }

    /// Replays every stored order, and holds each stored result to that.
    pub fn verify(&self) -> Result<Verification, ContestError> {
        let mut verification = Verification::new(self.is_closed()?, &self.entrants()?)?;
        let orphans = self.store.read(|tables| tables.orphans())?;
        verification.faults.extend((orphans > 0).then_some(ContestError::Orphans(orphans)));
        Ok(verification)
    }

    pub fn is_closed(&self) -> Result<bool, ContestError> {
        Ok(self.store.read(|tables| tables.is_closed())?)
    }
}

fn catalog_without_data(games: Games) -> Catalog {
    Catalog::with_games(Dataset::default(), Settings::default(), games)
}

/// Names reach pages, logs and spreadsheets, so they are kept plain.
fn check_names(names: &[String]) -> Result<(), ContestError> {
    let refuse = |reason| Err(ContestError::Refused(reason));
    if names.len() > MOST_ENTRANTS {
        return Err(too_many());
    }
    for (at, name) in names.iter().enumerate() {
        let is_plain = name.starts_with(char::is_alphanumeric)
            && name.chars().all(|c| c.is_alphanumeric() || " -_.@".contains(c))
            && name.chars().count() <= LONGEST_NAME;
        if !is_plain {
            return refuse(format!(
                "the name {name:?} must begin with a letter or a digit, and have at most {LONGEST_NAME} letters, digits, spaces and marks of - _ . @"
            ));
        }
        if names[..at].iter().any(|earlier| earlier.eq_ignore_ascii_case(name)) {
            return refuse(format!("the name {name:?} is given twice"));
        }
    }
    Ok(())
}

fn add_entrants(tables: &Tables<'_>, names: &[String]) -> Result<Tokens, ContestError> {
    if tables.entrants()?.len() + names.len() > MOST_ENTRANTS {
        return Err(too_many());
    }
    issue_tokens(
        names,
        "is an entrant already; to give it another token, add --new-token",
        |name, hash| tables.add_entrant(name, hash),
    )
}

/// `store` is given a name and a hash, and says whether it took them.
fn issue_tokens(
    names: &[String],
    refusal: &str,
    store: impl Fn(&str, &str) -> rusqlite::Result<bool>,
) -> Result<Tokens, ContestError> {
    let issue = |name: &String| {
        let token = hex::encode(rand::random::<[u8; 32]>());
        match store(name, &hash_token(token.as_bytes()))? {
            true => Ok((name.clone(), token)),
            false => Err(ContestError::Refused(format!("{name:?} {refusal}"))),
        }
    };
    names.iter().map(issue).collect()
}

fn too_many() -> ContestError {
    ContestError::Refused(format!("a contest has at most {MOST_ENTRANTS} entrants"))
}
