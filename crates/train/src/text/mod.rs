//! Each game as a few lines of text a step, and the reading of a model's replies.
//!
//! A view is made from observations alone, so it can show nothing that they do not.

mod auction;
mod market;
mod portfolio;
mod stock;

use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use stocker_council::Unreadable;
use stocker_schema::Protocol;

use self::auction::AuctionText;
use self::portfolio::PortfolioText;
use self::stock::StockText;

/// One game's view of one episode.
trait GameText: Default {
    type Protocol: Protocol;

    fn instructions(seen: &Seen<Self>) -> String;

    /// It must be given every step, in order. Unless `stands_alone`, it leaves out what it has shown.
    fn show(&mut self, seen: &Seen<Self>, stands_alone: bool) -> String;

    fn read(
        reply: &str,
        seen: &Seen<Self>,
    ) -> Result<<Self::Protocol as Protocol>::Action, Unreadable>;
}

type Seen<T> = <<T as GameText>::Protocol as Protocol>::Observation;

#[derive(Debug, thiserror::Error)]
pub enum TextError {
    #[error("there is no text view of the game {0:?}")]
    Game(String),
    #[error("this is no observation of the view's game: {0}")]
    Observation(#[from] serde_json::Error),
    #[error(transparent)]
    Unreadable(#[from] Unreadable),
}

/// The view of one episode of any game. Observations and actions are the game's JSON.
pub struct TextView {
    game: Box<dyn AnyText>,
    stands_alone: bool,
}

impl TextView {
    /// If it `stands_alone`, each step's text has all that a model needs, without the earlier ones.
    pub fn new(game: &str, stands_alone: bool) -> Result<Self, TextError> {
        let game: Box<dyn AnyText> = match game {
            "stock" => Box::new(StockText::default()),
            "portfolio" => Box::new(PortfolioText::default()),
            "auction" => Box::new(AuctionText),
            other => return Err(TextError::Game(other.to_owned())),
        };
        Ok(Self { game, stands_alone })
    }

    /// They are the same at every step of an episode.
    pub fn instructions(&self, observation: &Value) -> Result<String, TextError> {
        self.game.instructions(observation)
    }

    /// It must be given every step, in order.
    pub fn show(&mut self, observation: &Value) -> Result<String, TextError> {
        self.game.show(observation, self.stands_alone)
    }

    /// The feasible action that `reply` asks for.
    pub fn read(&self, reply: &str, observation: &Value) -> Result<Value, TextError> {
        self.game.read(reply, observation)
    }
}

impl std::fmt::Debug for TextView {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("TextView").finish_non_exhaustive()
    }
}

trait AnyText: Send + Sync {
    fn instructions(&self, observation: &Value) -> Result<String, TextError>;
    fn show(&mut self, observation: &Value, stands_alone: bool) -> Result<String, TextError>;
    fn read(&self, reply: &str, observation: &Value) -> Result<Value, TextError>;
}

impl<T: GameText + Send + Sync> AnyText for T {
    fn instructions(&self, observation: &Value) -> Result<String, TextError> {
        Ok(<T as GameText>::instructions(&parse(observation)?))
    }

    fn show(&mut self, observation: &Value, stands_alone: bool) -> Result<String, TextError> {
        Ok(GameText::show(self, &parse(observation)?, stands_alone))
    }

    fn read(&self, reply: &str, observation: &Value) -> Result<Value, TextError> {
        Ok(json!(<T as GameText>::read(reply, &parse(observation)?)?))
    }
}

fn parse<T: DeserializeOwned>(observation: &Value) -> serde_json::Result<T> {
    T::deserialize(observation)
}

/// The words of a reply in lower case, without the marks that a model puts around a short answer.
/// A reply is read from them only if they are all of it, so nothing is guessed from prose.
fn bare_words(reply: &str) -> Vec<String> {
    let is_wrapping = |c: char| c.is_whitespace() || "`*\"'".contains(c);
    let bare = reply.trim_matches(is_wrapping).trim_end_matches(['.', '!']);
    bare.trim_end_matches(is_wrapping).split_whitespace().take(4).map(str::to_lowercase).collect()
}
