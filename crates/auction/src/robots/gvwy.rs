//! Giveaway (Cliff, 2012) quotes its limit, and profits only by taking a better resting quote.

use super::desk::Desk;
use crate::market::Market;
use crate::units::Price;

pub(super) fn quote(desk: &mut Desk, _: &Market) -> Option<Price> {
    Some(desk.limit)
}
