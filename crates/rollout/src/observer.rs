use stocker_schema::{Protocol, ResetResult, StockProtocol};

use crate::agent::Turn;

/// Is told of an episode as it goes, so that one which is cut short still leaves its record.
pub trait Observer<P: Protocol = StockProtocol> {
    fn began(&mut self, _reset: &ResetResult<P::Observation>) {}

    /// `seen` is what the agent acted on.
    fn stepped(&mut self, _seen: &P::Observation, _turn: Turn<P>, _reward: f64, _info: P::Info) {}
}

impl<P: Protocol> Observer<P> for () {}
