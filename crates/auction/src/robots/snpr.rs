//! Sniper (Cliff, 2012, after Kaplan) lurks until the session's last fifth, and then shaves ever harder.

use super::desk::Desk;
use super::shvr::shave;
use crate::market::Market;
use crate::units::Price;

const LURKS_UNTIL: f64 = 0.2;

pub(super) fn quote(desk: &mut Desk, market: &Market) -> Option<Price> {
    let left = 1.0 - market.progress();
    let ticks = 1.0 / (0.01 + left / (3.0 * LURKS_UNTIL));
    (left <= LURKS_UNTIL).then(|| shave(desk, market, ticks as Price))
}
