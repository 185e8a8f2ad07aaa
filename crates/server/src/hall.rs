//! The contest that a server hosts, and its entrants by their tokens.

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::RwLock;
use stocker_contest::{Announcement, Contest, ContestError, Leaderboard, TokenHash, hash_token};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use crate::fresh::Fresh;
use crate::session::{Desk, Sessions};

/// An entrant's sockets and unanswered requests, together.
pub(crate) const SHARE: usize = 8;

pub(crate) struct Hall {
    contest: Contest,
    places: RwLock<HashMap<TokenHash, Place>>,
    /// The organiser may invite and close while the server runs.
    roster: Fresh<()>,
    announcement: Fresh<Announcement>,
    leaderboard: Fresh<Arc<Leaderboard>>,
}

#[derive(Clone)]
pub(crate) struct Place {
    desk: Arc<Desk>,
    share: Arc<Semaphore>,
}

/// Proof of who is asking, which takes a part of that entrant's share for as long as it is held.
#[derive(Clone)]
pub(crate) struct Pass {
    pub desk: Arc<Desk>,
    part: Arc<OwnedSemaphorePermit>,
}

impl Pass {
    /// The organiser has given the entrant another token since.
    pub fn is_revoked(&self) -> bool {
        self.part.semaphore().is_closed()
    }
}

impl Place {
    fn new(desk: Arc<Desk>) -> Self {
        Self { desk, share: Arc::new(Semaphore::new(SHARE)) }
    }

    fn is_of(&self, name: &str) -> bool {
        self.desk.entrant().is_some_and(|entrant| entrant.name == name)
    }

    /// `None` while its share is all in use.
    pub fn pass(self) -> Option<Pass> {
        Some(Pass { desk: self.desk, part: Arc::new(self.share.try_acquire_owned().ok()?) })
    }
}

impl Hall {
    pub fn new(contest: Contest) -> Self {
        let (places, roster, announcement, leaderboard) = Default::default();
        Self { contest, places, roster, announcement, leaderboard }
    }

    /// Of the entrant whose token is among `offered`.
    pub async fn place(
        &self,
        sessions: &Sessions,
        offered: &[Vec<u8>],
    ) -> Result<Option<Place>, ContestError> {
        let hashes: Vec<_> = offered.iter().map(|token| hash_token(token)).collect();
        let find = || hashes.iter().find_map(|hash| self.places.read().get(hash).cloned());
        if !hashes.is_empty() && find().is_none() {
            self.refresh(sessions).await?;
        }
        Ok(find())
    }

    /// Learns of new entrants and of replaced tokens.
    pub async fn refresh(&self, sessions: &Sessions) -> Result<(), ContestError> {
        self.roster.get(&sessions.lanes, || self.read_roster(sessions)).await
    }

    pub async fn announcement(&self, sessions: &Sessions) -> Result<Announcement, ContestError> {
        self.announcement.get(&sessions.lanes, || self.contest.announcement()).await
    }

    pub async fn leaderboard(&self, sessions: &Sessions) -> Result<Arc<Leaderboard>, ContestError> {
        self.leaderboard.get(&sessions.lanes, || self.contest.leaderboard().map(Arc::new)).await
    }

    /// An entrant with a new token keeps its desk. Its old token goes, and that token's share with it.
    fn read_roster(&self, sessions: &Sessions) -> Result<(), ContestError> {
        let mut old = self.places.read().clone();
        let mut places = HashMap::new();
        for entrant in self.contest.entrants()? {
            let hash = entrant.token_sha256.clone();
            let place = match old.remove(&hash) {
                Some(place) => place,
                None => Place::new(match old.values().find(|place| place.is_of(&entrant.name)) {
                    Some(place) => Arc::clone(&place.desk),
                    None => sessions.desk_for(entrant)?,
                }),
            };
            places.insert(hash, place);
        }
        *self.places.write() = places;
        old.values().for_each(|place| place.share.close());
        Ok(())
    }
}
