//! Tells a text's own nested keys from those of its author, its app or a post that it quotes.

use crate::names::{Vocabulary, is_one_of};

/// An object of one of these names holds more about the text itself.
const CONTAINERS: &str = "data content attributes fields meta metadata entities metrics publicmetrics stats \
    statistics engagement counts legacy";

/// Where in a row the text's own keys are, as in `data.` for a post from Reddit.
pub(super) struct Level<'a>(&'a str);

impl<'a> Level<'a> {
    /// That of the text that is least deeply nested.
    pub fn of(names: impl Iterator<Item = &'a str>, words: &Vocabulary) -> Self {
        let outer = |name: &'a str| {
            let starts = [0].into_iter().chain(name.match_indices('.').map(|(at, _)| at + 1));
            starts.take(8).find(|at| words.names_a_main_field(&name[*at..])).map(|at| &name[..at])
        };
        Self(
            names
                .filter_map(outer)
                .min_by_key(|outer| outer.matches('.').count())
                .unwrap_or_default(),
        )
    }

    /// The parts of `name` that could name a field, each with how far it is from the text's own keys.
    pub fn keys(&self, name: &'a str) -> impl Iterator<Item = (usize, &'a str)> + use<'a> {
        let (distance, own) = match name.strip_prefix(self.0) {
            Some(own) => (0, own),
            None => (1, name),
        };
        let within = |key: &&'a str| {
            key.split_once('.')
                .filter(|(outer, _)| is_one_of(outer, CONTAINERS))
                .map(|(_, inner)| inner)
        };
        (distance..).zip(std::iter::successors(Some(own), within))
    }
}

/// A date there is that of an account or of another post, and may be years early.
pub(super) fn is_anothers(name: &str) -> bool {
    let name = name.to_lowercase();
    ["user", "author", "account", "owner", "profile", "quoted", "retweeted", "parent"]
        .iter()
        .any(|who| name.contains(who))
}
