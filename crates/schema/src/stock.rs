//! The protocol of the single-stock game. It keeps Stocker 0.1's lenient readers.

use serde_json::Value;

use crate::action::{MAX_QUANTITY, Order, TradeAction, UnknownKeys};
use crate::council::SpecialistVote;
use crate::fields::{Fields, Invalid, read};
use crate::observation::MarketObservation;
use crate::protocol::{Protocol, StepFacts};
use crate::result::{ResetResult, StepResult, TradeInfo};
use crate::routes::StepRequest;
use crate::state::EnvironmentState;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct StockProtocol;

impl Protocol for StockProtocol {
    type Action = TradeAction;
    type Move = Order;
    type Observation = MarketObservation;
    type Info = TradeInfo;
    type Position = u64;
    type Vote = SpecialistVote;

    fn step_number(observation: &MarketObservation) -> u64 {
        observation.step_number
    }

    #[inline]
    fn facts(info: &TradeInfo) -> StepFacts<Order> {
        StepFacts {
            played: info.order,
            traded: info.filled.quantity > 0,
            value: info.portfolio_value,
            score: info.score,
        }
    }

    fn chart_path(observation: &MarketObservation) -> Option<&str> {
        Some(&observation.chart_path)
    }

    fn read_action(action: &Value) -> Result<TradeAction, Invalid> {
        TradeAction::from_json(action, UnknownKeys::Refuse)
    }

    fn read_step_request(body: &Value) -> Result<TradeAction, Invalid> {
        StepRequest::from_json(body).map(StepRequest::action)
    }

    fn read_move(entry: &Value) -> Result<Order, Invalid> {
        let mut fields = Fields::of(entry)?;
        let order = Order::read(&mut fields);
        fields.finish(order)
    }

    fn read_position(position: &Value) -> Result<u64, Invalid> {
        read::integer(0..=MAX_QUANTITY)(position)
    }

    fn write_reset(result: &ResetResult, out: &mut String) -> serde_json::Result<()> {
        result.write_json(out)
    }

    fn write_step(result: &StepResult, out: &mut String) -> serde_json::Result<()> {
        result.write_json(out)
    }
}

impl EnvironmentState {
    pub const FORMAT_VERSION: u64 = crate::state::SNAPSHOT_VERSION;

    /// Requires the fields of Stocker 0.1, and no others.
    pub fn from_json(value: &Value) -> Result<Self, Invalid> {
        crate::state::read_snapshot::<StockProtocol>(value)
    }
}
