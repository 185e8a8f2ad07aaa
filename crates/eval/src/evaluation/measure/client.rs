//! Plays an episode's moves again before its client.

use std::collections::BTreeMap;

use stocker_env::portfolio::Episode;

use crate::error::EvalError;
use crate::evaluation::service::{Service, Story};
use crate::journal::{Play, StoredMove};

/// `None` without a client. A benchmark's moves were made without one, so its fines may end them early.
pub(super) fn serve(
    opening: &Episode,
    play: &Play,
    keeps_story: bool,
) -> Result<Option<Service>, EvalError> {
    if opening.client().is_none() {
        return Ok(None);
    }
    let (mut episode, cash) = (opening.clone(), opening.terms().starting_cash);
    let (mut reward, mut fines, mut breaches) = (0.0, 0.0, BTreeMap::new());
    let mut story = keeps_story.then(|| Story { curve: vec![1.0], ..Story::default() });
    for action in play.orders.iter().filter_map(StoredMove::portfolio_action) {
        if episode.done() {
            break;
        }
        story.iter_mut().for_each(|story| note_mandates(story, &episode));
        episode.play(action).map_err(EvalError::refused)?;
        let step = episode.latest();
        reward += step.reward();
        fines -= step.gains.fines / cash;
        step.breaches
            .iter()
            .for_each(|breach| *breaches.entry(breach.rule.kind()).or_default() += 1);
        if let Some(story) = &mut story {
            story.curve.push(episode.adjusted_value() / cash);
            story
                .breached
                .extend((!step.breaches.is_empty()).then_some(episode.steps_taken() as u64));
        }
    }
    Ok(episode.review().map(|review| Service { review, reward, fines, breaches, story }))
}

fn note_mandates(story: &mut Story, episode: &Episode) {
    let step = episode.steps_taken() as u64 + 1;
    for mandate in episode.client().iter().flat_map(|client| client.mandates()) {
        match story
            .mandates
            .iter_mut()
            .find(|(known, _)| (known.given, &known.text) == (mandate.given, &mandate.text))
        {
            Some((_, last)) => *last = step,
            None => story.mandates.push((mandate.clone(), step)),
        }
    }
}
