use serde::Serialize;

/// Who may call a route. None can be made without one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Audience {
    /// It holds no data, and needs no key.
    Anyone,
    /// It needs the server's key, if there is one. In a contest, an entrant's token does as well.
    Visitors,
    /// It reaches a session. In a contest it needs an entrant's token, and reaches only that entrant's.
    Players,
    /// It needs the server's key, if there is one. A contest without a key does not offer it.
    Owner,
    /// It could show or rewind a market, or spend the owner's money, so no contest offers it.
    OutsideContests,
}
