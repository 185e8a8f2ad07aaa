//! Brings the weights that a policy wants within the mandates that an observation lists.

use stocker_schema::mandate::{Mandate, Mode, Phase, Rule, opened};
use stocker_schema::portfolio::{Asset, PortfolioAction, PortfolioObservation};

/// Of the limits on leverage, cash and turnover, this weight is left for costs and rounding.
const SLACK: f64 = 0.01;
/// Of a trade that is not needed, what its least fees may come to.
const MOST_IN_FEES: f64 = 0.003;
/// Weights this near to the limits need no trade. The client allows twice as much.
const NEAR_ENOUGH: f64 = 0.0005;

/// What the mandates that bind today allow. Those whose deadlines are still to come are left out.
#[derive(Debug)]
pub struct Limits<'a> {
    seen: &'a PortfolioObservation,
    /// The least and the most weight of each stock.
    bounds: Vec<[f64; 2]>,
    sectors: Vec<(&'a str, f64)>,
    floor: f64,
    most_gross: f64,
    /// The weight that may still be opened.
    most_opened: f64,
}

impl<'a> Limits<'a> {
    /// Under a limit on drawdown, the exposure is at most `cushions` times what may still be lost,
    /// or what the floor needs.
    pub fn of(seen: &'a PortfolioObservation, cushions: f64) -> Self {
        let most = seen.terms.max_leverage;
        let mut limits = Self {
            seen,
            bounds: vec![[if seen.terms.shorts { -most } else { 0.0 }, most]; seen.assets.len()],
            sectors: Vec::new(),
            floor: f64::NEG_INFINITY,
            most_gross: most - SLACK,
            most_opened: f64::INFINITY,
        };
        let (mut owed, mut at_risk) = (0.0, f64::INFINITY);
        for Mandate { rule, used, .. } in seen.binding_mandates() {
            let used = used.unwrap_or(0.0);
            match rule {
                Rule::StockCap { .. } | Rule::PositionCap { .. } | Rule::Exclusion { .. } => {
                    limits.cap(rule)
                }
                Rule::SectorCap { sector, max_weight } => {
                    limits.sectors.push((sector, *max_weight))
                }
                Rule::Floor { min_weight } => limits.floor = *min_weight,
                Rule::NoShorts => limits.bounds.iter_mut().for_each(|[least, _]| *least = 0.0),
                Rule::Withdrawal { amount } => {
                    owed += amount / seen.portfolio_value;
                    limits.most_gross = limits.most_gross.min(1.0 - SLACK - owed);
                }
                Rule::Drawdown { max_drawdown } => {
                    at_risk = cushions * (max_drawdown - used);
                }
                Rule::Turnover { max_turnover } => {
                    limits.most_opened = (max_turnover - SLACK - used).max(0.0);
                }
            }
        }
        // A halted short adds to the gross, and as much again to what the floor needs of the others.
        let frozen_shorts = seen
            .assets
            .iter()
            .filter(|asset| !asset.tradable)
            .map(|asset| (-asset.weight).max(0.0));
        limits.most_gross =
            limits.most_gross.min(at_risk.max(limits.floor + 2.0 * frozen_shorts.sum::<f64>()));
        for (bounds, asset) in limits.bounds.iter_mut().zip(&seen.assets) {
            match (asset.tradable, asset.recalled) {
                (false, _) => *bounds = [asset.weight; 2],
                (true, true) => bounds[0] = 0.0,
                (true, false) => {}
            }
        }
        limits
    }

    pub fn bounds(&self) -> &[[f64; 2]] {
        &self.bounds
    }

    /// The action that goes as far toward `wanted` as the mandates allow, with the phase's mode. A floor
    /// is filled with the stocks of the highest `merits`. Less than `least_trade` in all is not traded
    /// unless it must be.
    pub fn action_toward(
        &self,
        wanted: Vec<f64>,
        merits: &[f64],
        least_trade: f64,
    ) -> PortfolioAction {
        let held: Vec<_> = self.seen.assets.iter().map(|asset| asset.weight).collect();
        let (mended, wanted) = (self.mend(held.clone(), merits), self.mend(wanted, merits));
        // Both are within the limits, and so is all that lies between them.
        let bought: f64 = held.iter().zip(&wanted).map(|(from, to)| opened(*from, *to)).sum();
        let least_fees = self.seen.terms.min_fee * held.len() as f64 / self.seen.portfolio_value;
        let way = match distance(&mended, &wanted) < least_trade.max(least_fees / MOST_IN_FEES) {
            true => 0.0,
            false => (self.most_opened / bought).min(1.0),
        };
        let weights: Vec<_> =
            mended.iter().zip(wanted).map(|(from, to)| from + way * (to - from)).collect();
        let holds_an_excluded = held
            .iter()
            .zip(&self.bounds)
            .any(|(weight, bounds)| *weight != 0.0 && *bounds == [0.0; 2]);
        let action = match distance(&held, &weights) < NEAR_ENOUGH && !holds_an_excluded {
            true => PortfolioAction::HOLD,
            false => self.rounded(weights),
        };
        action.declaring(self.mode())
    }

    fn mode(&self) -> Option<Mode> {
        self.seen.client.as_ref()?.phase.map(Phase::mode)
    }

    fn cap(&mut self, rule: &Rule) {
        for ([least, most], asset) in self.bounds.iter_mut().zip(&self.seen.assets) {
            if let Some(cap) = rule.cap_on(asset.ticker()) {
                (*least, *most) = (least.max(-cap), most.min(cap));
            }
        }
    }

    /// Weights within all the limits but turnover's, as far as halts allow. It buys only to reach the floor.
    fn mend(&self, mut weights: Vec<f64>, merits: &[f64]) -> Vec<f64> {
        for (weight, [least, most]) in weights.iter_mut().zip(&self.bounds) {
            *weight = weight.max(*least).min(*most);
        }
        let asked = weights.clone();
        for (sector, cap) in &self.sectors {
            self.shrink(&mut weights, *cap, |asset| asset.sector.as_deref() == Some(sector));
        }
        self.shrink(&mut weights, self.most_gross, |_| true);
        if weights.iter().sum::<f64>() < self.floor {
            self.reach_the_floor(&mut weights, &asked, merits);
        }
        weights
    }

    /// Scales down those of the `chosen` that can be traded, until all of them add up to `most`.
    fn shrink(&self, weights: &mut [f64], most: f64, is_chosen: impl Fn(&Asset) -> bool) {
        let [frozen, free] = [false, true].map(|tradable| {
            self.gross(weights, |asset| is_chosen(asset) && asset.tradable == tradable)
        });
        if frozen + free > most && free > 0.0 {
            let chosen = weights
                .iter_mut()
                .zip(&self.seen.assets)
                .filter(|(_, asset)| is_chosen(asset) && asset.tradable);
            chosen.for_each(|(weight, _)| *weight *= (most - frozen).max(0.0) / free);
        }
    }

    /// It covers shorts first, and then goes back toward what was `asked`, since neither is turnover.
    fn reach_the_floor(&self, weights: &mut [f64], asked: &[f64], merits: &[f64]) {
        let assets = &self.seen.assets;
        let mut order: Vec<_> = (0..weights.len()).filter(|at| assets[*at].tradable).collect();
        order.sort_by(|first, second| merits[*second].total_cmp(&merits[*first]));
        let mut lacking = self.floor - weights.iter().sum::<f64>();
        for &at in &order {
            let covered = lacking.min(-weights[at]).max(0.0);
            (weights[at], lacking) = (weights[at] + covered, lacking - covered);
        }
        lacking = lacking.min(self.most_gross - self.gross(weights, |_| true));
        let going_back = order.iter().map(|at| (*at, asked[*at]));
        for (at, most) in going_back.chain(order.iter().map(|at| (*at, self.bounds[*at][1]))) {
            let own = self
                .sectors
                .iter()
                .filter(|(sector, _)| assets[at].sector.as_deref() == Some(sector));
            let rooms = own.map(|(_, cap)| {
                cap - self.gross(weights, |asset| asset.sector == assets[at].sector)
            });
            let added = rooms.fold(lacking.min(most - weights[at]), f64::min).max(0.0);
            (weights[at], lacking) = (weights[at] + added, lacking - added);
        }
    }

    fn gross(&self, weights: &[f64], is_chosen: impl Fn(&Asset) -> bool) -> f64 {
        weights
            .iter()
            .zip(&self.seen.assets)
            .filter(|(_, asset)| is_chosen(asset))
            .map(|(weight, _)| weight.abs())
            .sum()
    }

    /// To few enough decimals for a model to learn, and enough that all the errors stay near enough.
    fn rounded(&self, mut weights: Vec<f64>) -> PortfolioAction {
        let scale =
            1000.0 * 10_f64.powi(weights.len().saturating_sub(1).max(1).ilog10() as i32 + 1);
        // Rounding trades a little of every stock, and each trade would pay the least fee.
        if self.seen.terms.min_fee == 0.0 {
            weights.iter_mut().for_each(|weight| *weight = (*weight * scale).round() / scale);
        }
        // Halted stocks alone may be beyond the leverage.
        self.seen.terms.limit(&mut weights);
        PortfolioAction::weights(self.seen.assets.iter().map(Asset::ticker).zip(weights))
    }
}

fn distance(first: &[f64], second: &[f64]) -> f64 {
    first.iter().zip(second).map(|(first, second)| (first - second).abs()).sum()
}
