//! A reference policy for simulated markets: a Kalman filter on the hidden drift, fed with nothing
//! but observations. It knows how such markets work, and so shows what an agent could attain.

use stocker_schema::{MarketObservation, MarketView, Order};

use crate::estimate::{Estimate, TONE_SLOPE, TONE_VARIANCE};
use crate::tone::tone;

/// It trades only on an expected daily return beyond this, which pays for the fee in a few days.
const THRESHOLD: f64 = 0.0003;

/// What the filter takes a market to be. The drift and every view of it have unit variance.
#[derive(Clone, Copy, Debug)]
pub struct Beliefs {
    /// The expected daily return for each unit of drift.
    pub drift: f64,
    pub persistence: f64,
    pub volatility: f64,
    /// Tomorrow's variance from today's, today's shock and `drift`.
    pub next_variance: fn(f64, f64, f64) -> f64,
    /// Each source's correlation with today's drift.
    pub seasonal: f64,
    pub news: f64,
    pub forum: f64,
    pub peers: f64,
    pub macro_events: f64,
    /// The returns that stand for one unit of these two views.
    pub seasonal_scale: f64,
    pub peer_scale: f64,
    pub seasonal_error_persistence: f64,
}

/// One filter follows one episode.
#[derive(Clone, Debug)]
pub struct Filter {
    beliefs: Beliefs,
    estimate: Estimate,
    shock_variance: f64,
    started: bool,
}

impl Filter {
    pub fn new(beliefs: Beliefs) -> Self {
        Self {
            beliefs,
            estimate: Estimate::UNKNOWN,
            shock_variance: beliefs.volatility.powi(2),
            started: false,
        }
    }

    /// Takes in the next day, and goes all in, all out, or holds.
    pub fn act(&mut self, observation: &MarketObservation) -> Order {
        self.update(&observation.market);
        match self.expected_return() {
            expected if expected > THRESHOLD => observation.order_toward(1.0),
            expected if expected < -THRESHOLD => observation.order_toward(0.0),
            _ => Order::HOLD,
        }
    }

    /// For the next day, given the days so far.
    fn expected_return(&self) -> f64 {
        self.beliefs.drift * self.estimate.mean
    }

    fn update(&mut self, market: &MarketView) {
        let Beliefs { drift, persistence, .. } = self.beliefs;
        let is_first = !std::mem::replace(&mut self.started, true);
        // Today's return shows yesterday's drift, so it is read before the drift moves on.
        if let Some(change) = market.trailing.return_1d {
            let shock = change - drift * self.estimate.mean;
            self.estimate.observe(change, drift, self.shock_variance);
            self.shock_variance = (self.beliefs.next_variance)(self.shock_variance, shock, drift);
        }
        self.estimate.pass_a_day(persistence);
        self.read_figures(market, is_first);
        self.read_texts(market, is_first);
    }

    fn read_figures(&mut self, market: &MarketView, is_first: bool) {
        let Beliefs { seasonal, peers, seasonal_error_persistence: lasting, .. } = self.beliefs;
        if let Some(change) = market.trailing.same_month_return {
            // An error that lasts is the same error again, and so tells less each day.
            let repetition = if is_first { 1.0 } else { (1.0 + lasting) / (1.0 - lasting) };
            self.estimate.observe(
                change / self.beliefs.seasonal_scale,
                seasonal,
                (1.0 - seasonal * seasonal) * repetition,
            );
        }
        // The first day has a week to catch up on.
        let days = if is_first { 5.0 } else { 1.0 };
        let others = market.peers.iter().flat_map(|related| &related.peers);
        let changes =
            others.filter_map(|peer| if is_first { peer.return_5d } else { peer.return_1d });
        let (sum, count) =
            changes.fold((0.0, 0.0), |(sum, count), change| (sum + change, count + 1.0));
        if count > 0.0 {
            self.estimate.observe(
                sum / count / days / self.beliefs.peer_scale,
                peers,
                (1.0 - peers * peers) / days.sqrt(),
            );
        }
    }

    fn read_texts(&mut self, market: &MarketView, is_first: bool) {
        let Beliefs { news, forum, macro_events, persistence, .. } = self.beliefs;
        let texts = (market.headlines.iter().map(|row| (&row.date, &row.headline, news)))
            .chain(market.forum_excerpts.iter().map(|row| (&row.date, &row.post_text, forum)))
            .chain(market.macro_events.iter().map(|row| (&row.date, &row.headline, macro_events)));
        for (date, text, correlation) in texts {
            let freshness = match (*date == market.date, is_first) {
                (true, _) => 1.0,
                // An earlier text on the first day is taken to be three days old.
                (false, true) => persistence.powi(3),
                (false, false) => continue,
            };
            let slope = TONE_SLOPE * correlation * freshness;
            self.estimate.observe(tone(text), slope, TONE_VARIANCE - slope * slope);
        }
    }
}
