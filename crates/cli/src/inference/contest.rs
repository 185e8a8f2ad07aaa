//! Enters the contest that a server hosts. The server chooses the episodes, and takes one at a time.

use anyhow::{Context, ensure};
use stocker_contest::{Announcement, Progress, Terms};
use stocker_council::Council;
use stocker_rollout::{CouncilGame, EpisodeRecord, RemoteServer, RolloutError, Seated, rollout};
use stocker_schema::ResetOptions;

use crate::process::note;

pub(super) struct Entry {
    pub task_id: String,
    pub episodes_left: u64,
    /// An earlier run left an episode unfinished.
    pub under_way: bool,
}

impl Entry {
    /// `None` if the server hosts no contest.
    pub async fn find(server: &mut RemoteServer) -> anyhow::Result<Option<Self>> {
        let Some(Announcement { terms, closed, you, .. }) = server.find_contest().await else {
            return Ok(None);
        };
        let Progress { name, episodes_begun, under_way } =
            you.context("the server hosts a contest; set STOCKER_API_KEY to your token")?;
        ensure!(!closed, "the contest is closed");
        let episodes_left =
            terms.episodes.min(*Terms::EPISODES.end()).saturating_sub(episodes_begun);
        ensure!(
            episodes_left > 0 || under_way,
            "{name:?} has played all the contest's episodes; see /leaderboard"
        );
        note(format_args!(
            "Entering the contest as {name:?}, with {episodes_left} of {} episodes left.",
            terms.episodes
        ));
        Ok(Some(Self { task_id: terms.task_id, episodes_left, under_way }))
    }
}

/// Plays the rest of the episode under way. It gets no lines, which would pass for a whole episode's.
pub(super) async fn go_on<G: CouncilGame>(
    server: &RemoteServer,
    council: &Council,
) -> Result<(), RolloutError> {
    let options = ResetOptions::default();
    let (mut env, mut record) =
        (server.session_for().going_on(), EpisodeRecord::<G::Protocol>::new(&options));
    rollout(&mut env, &mut Seated::<G>::new(council), &options, &mut record).await?;
    note(format_args!(
        "An episode was under way. Its last {} steps were played first; they count, but are not in this log.",
        record.steps.len()
    ));
    Ok(())
}
