use stocker_schema::round_to;

/// Amounts are kept exact, and shown to four decimals.
pub(crate) fn money(amount: f64) -> f64 {
    round_to(amount, 4)
}
