use strum::{IntoStaticStr, VariantArray};

/// The share of the drift that carries over to the next day.
pub const PERSISTENCE: f64 = 0.95;
/// The long-run standard deviation of a daily return.
pub const VOLATILITY: f64 = 0.022;
/// A peer's daily return, for each unit of its view of the drift.
pub const PEER_SCALE: f64 = 0.018;
/// The same-month return, for each unit of its view of the drift.
pub const SEASONAL_SCALE: f64 = 0.05;
/// The seasonal figure's error lasts for weeks. Every other source errs afresh each time.
pub const SEASONAL_ERROR_PERSISTENCE: f64 = 0.9;
/// News sees the drift this many days ahead.
pub const NEWS_LEAD: usize = 2;

/// Tomorrow's variance of the shock, from today's and today's shock: GARCH(1, 1).
pub fn next_variance(variance: f64, shock: f64, drift: f64) -> f64 {
    0.02 * (VOLATILITY * VOLATILITY - drift * drift) + 0.08 * shock * shock + 0.90 * variance
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, VariantArray, IntoStaticStr)]
#[strum(prefix = "sim_", serialize_all = "lowercase")]
pub enum Level {
    Easy,
    Medium,
    Hard,
    /// Looks like `Easy`, but the drift does not move the price.
    Null,
}

/// How much the hidden drift matters, and each source's correlation with it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Model {
    /// The expected daily return when the drift is at one standard deviation.
    pub drift: f64,
    pub seasonal: f64,
    pub news: f64,
    pub forum: f64,
    pub peers: f64,
    pub macro_events: f64,
}

impl Level {
    pub const ALL: [Self; Self::VARIANTS.len()] = *Self::VARIANTS.first_chunk().unwrap();

    pub fn task_id(self) -> &'static str {
        self.into()
    }

    pub fn of_task(task_id: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|level| level.task_id() == task_id)
    }

    pub fn model(self) -> Model {
        let (drift, [seasonal, news, forum, peers, macro_events]) = match self {
            Self::Easy => (0.005, [0.4, 0.8, -0.4, 0.6, 0.6]),
            Self::Medium => (0.0035, [0.2, 0.65, -0.35, 0.45, 0.35]),
            Self::Hard => (0.002, [0.0, 0.6, -0.4, 0.4, 0.0]),
            Self::Null => return Model { drift: 0.0, ..Self::Easy.model() },
        };
        Model { drift, seasonal, news, forum, peers, macro_events }
    }
}
