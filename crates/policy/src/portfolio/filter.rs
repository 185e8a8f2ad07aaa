//! A reference policy for simulated portfolios, fed with nothing but observations in full detail.
//!
//! It has a Kalman filter on each stock's drift and one on the market's. It learns which sources are
//! reliable just now from how well each agrees with all that it knew before.

use stocker_schema::MarketView;
use stocker_schema::portfolio::{Asset, PortfolioAction, PortfolioObservation};

use super::sizing::{Forecast, Risks};
use crate::estimate::{Estimate, TONE_SLOPE, TONE_VARIANCE};
use crate::tone::tone;

/// The days over which a trade must earn its cost.
const DAYS_TO_PAY: f64 = 5.0;
/// The share of an estimate of variance that each day's return replaces.
const VARIANCE_RATE: f64 = 0.03;

/// What the filter takes a market to be.
#[derive(Clone, Copy, Debug)]
pub struct Beliefs {
    /// A stock's own drift, and the sources while they are reliable. Macro events tell of the market's drift.
    pub stock: crate::filter::Beliefs,
    pub premium: f64,
    pub market_drift: f64,
    pub market_volatility: f64,
    pub sector_volatility: f64,
    /// The daily chances that a reliable source fails, and that a failed one recovers.
    pub failure_chance: f64,
    pub recovery_chance: f64,
}

#[derive(Clone, Copy)]
enum Source {
    Seasonal,
    Peers,
    News,
    Forum,
}

/// While its source is reliable, `value` is `slope` times the drift and an error. Its `variance` never changes.
struct Reading {
    source: Source,
    value: f64,
    slope: f64,
    variance: f64,
}

#[derive(Clone, Copy, Debug)]
struct Known {
    drift: Estimate,
    own_variance: f64,
}

/// One filter follows one episode.
#[derive(Clone, Debug)]
pub struct Filter {
    beliefs: Beliefs,
    market: Estimate,
    stocks: Vec<Known>,
    /// For each source, the chance that it is reliable.
    trust: [f64; 4],
}

impl Filter {
    pub fn new(beliefs: Beliefs) -> Self {
        Self {
            beliefs,
            market: Estimate::UNKNOWN,
            stocks: Vec::new(),
            trust: [beliefs.usual_trust(); 4],
        }
    }

    /// Takes in the next day, and trades toward the best weights.
    pub fn act(&mut self, observation: &PortfolioObservation) -> PortfolioAction {
        let weights =
            self.risks(observation).best_weights(&self.forecast(observation), observation);
        let stays =
            weights.iter().zip(&observation.assets).all(|(weight, asset)| *weight == asset.weight);
        if stays || observation.step_number == observation.total_steps {
            return PortfolioAction::HOLD;
        }
        observation.action_toward(weights)
    }

    pub fn risks(&self, observation: &PortfolioObservation) -> Risks {
        let (terms, days_left) =
            (observation.terms, observation.total_steps.saturating_sub(observation.step_number));
        Risks {
            market_variance: self.beliefs.market_volatility.powi(2),
            sector_variance: self.beliefs.sector_volatility.powi(2),
            daily_cost: (terms.fee_rate + terms.slippage)
                / DAYS_TO_PAY.min(days_left.max(1) as f64),
        }
    }

    /// Takes in the next day, and gives a forecast for each asset.
    pub fn forecast(&mut self, observation: &PortfolioObservation) -> Vec<Forecast> {
        let (assets, is_first) = (&observation.assets, self.stocks.is_empty());
        if is_first {
            self.stocks = assets.iter().map(|asset| self.beliefs.at_first_sight(asset)).collect();
        }
        // Today's returns show yesterday's drifts, so they are read before the drifts move on.
        self.read_returns(assets);
        self.pass_a_day();
        let of_asset =
            |asset: &Asset| fresh_view(asset).map(|view| self.beliefs.readings(view, is_first));
        let readings: Vec<_> =
            assets.iter().map(|asset| of_asset(asset).unwrap_or_default()).collect();
        self.judge_sources(&readings);
        for (known, readings) in self.stocks.iter_mut().zip(readings) {
            for Reading { source, value, slope, variance } in readings {
                let slope = self.trust[source as usize] * slope;
                known.drift.observe(value, slope, variance - slope * slope);
            }
        }
        assets
            .iter()
            .find_map(fresh_view)
            .into_iter()
            .for_each(|view| self.read_macro_events(view, is_first));
        let Beliefs { stock, premium, market_drift, .. } = self.beliefs;
        let forecast = |known: &Known| Forecast {
            mean: premium + market_drift * self.market.mean + stock.drift * known.drift.mean,
            own_variance: known.own_variance,
        };
        self.stocks.iter().map(forecast).collect()
    }

    fn read_returns(&mut self, assets: &[Asset]) {
        // A stock without a new bar still shows its last return.
        let changes =
            assets.iter().map(|asset| fresh_view(asset).and(asset.return_1d).unwrap_or(0.0));
        let mean = changes.clone().sum::<f64>() / assets.len() as f64;
        for (known, change) in self.stocks.iter_mut().zip(changes) {
            let variance = known.own_variance + self.beliefs.sector_volatility.powi(2);
            known.drift.observe(change - mean, self.beliefs.stock.drift, variance);
            known.own_variance += VARIANCE_RATE * ((change - mean).powi(2) - known.own_variance);
        }
    }

    fn pass_a_day(&mut self) {
        let Beliefs { stock, failure_chance, recovery_chance, .. } = self.beliefs;
        self.market.pass_a_day(stock.persistence);
        self.stocks.iter_mut().for_each(|known| known.drift.pass_a_day(stock.persistence));
        self.trust = self
            .trust
            .map(|trust| trust * (1.0 - failure_chance) + (1.0 - trust) * recovery_chance);
    }

    /// By Bayes's rule, over all the stocks, since a source fails for all of them at once.
    fn judge_sources(&mut self, readings: &[Vec<Reading>]) {
        let log_likelihood =
            |error: f64, variance: f64| -0.5 * (error * error / variance + variance.ln());
        let mut log_odds = self.trust.map(|trust| (trust / (1.0 - trust)).ln());
        for (Known { drift, .. }, readings) in self.stocks.iter().zip(readings) {
            for &Reading { source, value, slope, variance } in readings {
                let unexplained = variance - slope * slope * (1.0 - drift.variance);
                log_odds[source as usize] +=
                    log_likelihood(value - slope * drift.mean, unexplained)
                        - log_likelihood(value, variance);
            }
        }
        self.trust = log_odds.map(|log_odds| 1.0 / (1.0 + (-log_odds).exp()));
    }

    fn read_macro_events(&mut self, view: &MarketView, is_first: bool) {
        let slope = TONE_SLOPE * self.beliefs.stock.macro_events * self.beliefs.usual_trust();
        for event in view.macro_events.iter().filter(|event| is_first || event.date == view.date) {
            self.market.observe(tone(&event.headline), slope, TONE_VARIANCE - slope * slope);
        }
    }
}

fn fresh_view(asset: &Asset) -> Option<&MarketView> {
    asset.view().filter(|_| !asset.stale)
}

impl Beliefs {
    fn usual_trust(&self) -> f64 {
        self.recovery_chance / (self.recovery_chance + self.failure_chance)
    }

    /// Twenty days tell a volatility only roughly, so a typical one counts for half.
    fn at_first_sight(&self, asset: &Asset) -> Known {
        let (typical, shared) = (
            self.stock.volatility.powi(2),
            self.market_volatility.powi(2) + self.sector_volatility.powi(2),
        );
        let seen = asset
            .volatility_20d
            .map_or(typical, |deviation| (deviation * deviation - shared).max(0.0));
        Known { drift: Estimate::UNKNOWN, own_variance: seen.midpoint(typical) }
    }

    /// What is new in a stock's view. The first day has a week to catch up on.
    fn readings(&self, view: &MarketView, is_first: bool) -> Vec<Reading> {
        let (stock, mut readings) = (self.stock, Vec::new());
        if let Some(change) = view.trailing.same_month_return {
            // An error that lasts is the same error again, and so tells less each day.
            let lasting = stock.seasonal_error_persistence;
            let variance = if is_first { 1.0 } else { (1.0 + lasting) / (1.0 - lasting) };
            readings.push(Reading {
                source: Source::Seasonal,
                value: change / stock.seasonal_scale,
                slope: stock.seasonal,
                variance,
            });
        }
        let peers = view.peers.iter().flat_map(|related| &related.peers);
        let changes: Vec<_> = peers
            .filter_map(|peer| if is_first { peer.return_5d } else { peer.return_1d })
            .collect();
        if !changes.is_empty() {
            let (days, slope) = (if is_first { 5.0 } else { 1.0 }, stock.peers);
            let value =
                changes.iter().sum::<f64>() / changes.len() as f64 / days / stock.peer_scale;
            let variance = slope * slope + (1.0 - slope * slope) / days;
            readings.push(Reading { source: Source::Peers, value, slope, variance });
        }
        let news =
            view.headlines.iter().map(|row| (Source::News, &row.date, &row.headline, stock.news));
        let posts = view
            .forum_excerpts
            .iter()
            .map(|row| (Source::Forum, &row.date, &row.post_text, stock.forum));
        for (source, _, text, correlation) in
            news.chain(posts).filter(|(_, date, ..)| is_first || **date == view.date)
        {
            readings.push(Reading {
                source,
                value: tone(text),
                slope: TONE_SLOPE * correlation,
                variance: TONE_VARIANCE,
            });
        }
        readings
    }
}
