//! Figures of a series of daily returns.

use serde::Serialize;
use stocker_market::Stock;

use super::Moments;

pub(crate) const TRADING_DAYS: f64 = 252.0;

pub(crate) fn days_in_a_year(stock: &Stock) -> f64 {
    if stock.trades_all_week() { 365.0 } else { TRADING_DAYS }
}

#[derive(Clone, Copy, Debug)]
pub struct DailyReturns {
    days_in_a_year: f64,
    /// The daily return that counts as nothing gained.
    risk_free: f64,
    moments: Moments,
    log_growth: f64,
    squared_shortfalls: f64,
}

impl Default for DailyReturns {
    fn default() -> Self {
        Self::above(0.0)
    }
}

/// All are annualised.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Performance {
    /// Compounded.
    pub annualised_return: Option<f64>,
    pub volatility: Option<f64>,
    pub sharpe: Option<f64>,
    pub sortino: Option<f64>,
}

impl DailyReturns {
    /// Sharpe and Sortino count returns in excess of this yearly yield.
    pub fn above(annual_yield: f64) -> Self {
        Self::in_years_of(TRADING_DAYS, annual_yield)
    }

    pub fn in_years_of(days_in_a_year: f64, annual_yield: f64) -> Self {
        let risk_free = (annual_yield.ln_1p() / days_in_a_year).exp_m1();
        Self {
            days_in_a_year,
            risk_free,
            moments: Moments::default(),
            log_growth: 0.0,
            squared_shortfalls: 0.0,
        }
    }

    pub fn push(&mut self, change: f64) {
        self.moments.push(change);
        self.log_growth += change.ln_1p();
        self.squared_shortfalls += (change - self.risk_free).min(0.0).powi(2);
    }

    pub fn performance(&self) -> Performance {
        let Some(mean) = self.moments.mean() else { return Performance::default() };
        let (days, year, excess) = (self.moments.count, self.days_in_a_year, mean - self.risk_free);
        // A risk this small is rounding error, and would rank a policy that never trades first.
        let ratio = |risk: f64| (risk > 1e-12).then(|| excess / risk * year.sqrt());
        Performance {
            annualised_return: Some((self.log_growth / days * year).exp_m1())
                .filter(|rate| rate.is_finite()),
            volatility: self.moments.deviation().map(|deviation| deviation * year.sqrt()),
            sharpe: self.moments.deviation().and_then(ratio),
            sortino: ratio((self.squared_shortfalls / days).sqrt()),
        }
    }
}

#[cfg(test)]
mod tests {
    use stocker_env::portfolio::max_drawdown;

    use super::*;

    fn performance(returns: &[f64]) -> Performance {
        let mut daily = DailyReturns::default();
        returns.iter().for_each(|change| daily.push(*change));
        daily.performance()
    }

    #[test]
    fn figures_match_a_calculation_on_paper() {
        let Performance { annualised_return, volatility, sharpe, sortino } =
            performance(&[0.03, -0.01, 0.01]);
        let root = TRADING_DAYS.sqrt();
        let expected =
            [(1.03_f64 * 0.99 * 1.01).powi(84) - 1.0, 0.02 * root, 0.5 * root, 3_f64.sqrt() * root];
        for (figure, expected) in
            [annualised_return, volatility, sharpe, sortino].into_iter().zip(expected)
        {
            assert!((figure.unwrap() - expected).abs() < 1e-9);
        }
        assert_eq!(max_drawdown(&[1.0, 2.0, 1.5, 3.0, 2.5]), 0.25);
    }

    #[test]
    fn a_ratio_without_risk_is_undefined() {
        let idle = performance(&[0.0; 9]);
        assert_eq!((idle.volatility, idle.sharpe, idle.sortino), (Some(0.0), None, None));
        assert_eq!(performance(&[0.01, 0.02]).sortino, None);
    }
}
