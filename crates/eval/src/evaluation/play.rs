//! Plays many episodes at once, and journals each as it ends.

use std::num::NonZeroUsize;
use std::sync::Arc;

use stocker_env::{Auction, Game, Portfolio, Stock};
use stocker_rollout::RolloutError;
use tokio::task::JoinSet;

use super::Evaluation;
use super::games::Evaluated;
use super::players::Players;
use crate::error::EvalError;

impl Evaluation {
    /// Plays the episodes that remain. It may be dropped at any moment, and only those under way are lost.
    pub async fn play(
        &mut self,
        players: &Arc<Players>,
        concurrency: NonZeroUsize,
        on_episode: impl FnMut(),
    ) -> Result<(), EvalError> {
        match self.plan.game() {
            Portfolio::NAME => self.play_game::<Portfolio>(players, concurrency, on_episode).await,
            Auction::NAME => self.play_game::<Auction>(players, concurrency, on_episode).await,
            _ => self.play_game::<Stock>(players, concurrency, on_episode).await,
        }
    }

    async fn play_game<G: Evaluated>(
        &mut self,
        players: &Arc<Players>,
        concurrency: NonZeroUsize,
        mut on_episode: impl FnMut(),
    ) -> Result<(), EvalError> {
        let (mut waiting, mut under_way) = (self.remaining().into_iter(), JoinSet::new());
        let (mut journalled_tokens, mut spent_budget) = (players.tokens(), None);
        loop {
            while spent_budget.is_none()
                && players.check_standing().is_ok()
                && under_way.len() < concurrency.get()
                && let Some(episode) = waiting.next()
            {
                let (players, catalog) = (Arc::clone(players), Arc::clone(&self.catalog));
                let (planned, earlier) =
                    (self.plan.episodes[episode].clone(), self.played.get(&episode).cloned());
                under_way.spawn(async move {
                    players.play_episode::<G>(catalog, episode, planned, earlier).await
                });
            }
            let Some(ended) = under_way.join_next().await else { break };
            match ended.unwrap_or_else(|crash| Err(RolloutError::Other(crash.to_string()))) {
                Ok(mut played) => {
                    for ((play, before), now) in
                        played.plays.iter_mut().zip(&mut journalled_tokens).zip(players.tokens())
                    {
                        play.tokens =
                            play.tokens.saturating_add(now - std::mem::replace(before, now));
                    }
                    self.record(played)?;
                    on_episode();
                }
                // The others stop by themselves, once the calls that they have paid for are cached.
                Err(error) if error.is_budget_spent() => spent_budget = Some(error),
                Err(error) => return Err(error.into()),
            }
        }
        for (entrant, cause) in players.stop::<G>().await {
            // Its answers were out of step, from an episode that is not known.
            for mut played in self.played.values().cloned().collect::<Vec<_>>() {
                played.plays[entrant].failed = Some(cause.clone());
                self.record(played)?;
            }
        }
        players.check_standing()?;
        spent_budget.map_or(Ok(()), |error| Err(error.into()))
    }
}
