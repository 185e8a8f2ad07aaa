//! A test by betting, which holds whatever shape an agent gives its returns.
//!
//! A gambler bets each day that a policy will beat its rival. If it has no edge, the gambler's wealth
//! is a martingale, and by Ville's inequality (1939) it ever grows 20-fold with a chance of at most 5%.

/// Each is one gambler's stake on the day's difference. They do not scale with the agent's own
/// bets, so a gain of dust is no evidence.
const STAKES: [f64; 6] = [1.0, 2.0, 4.0, 8.0, 16.0, 32.0];
/// No stake is so large that a smaller move than this could ruin its gambler. The bound needs that.
pub(crate) const LARGEST_SAFE_MOVE: f64 = 0.25;
/// JSON has no infinity.
const MOST_REPORTED: f64 = 1e300;

/// The evidence that one claim needs.
pub(crate) const ENOUGH_EVIDENCE: f64 = 20.0;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Evidence {
    /// Each gambler's wealth is its factor times the exponential of its logarithm. The factor is
    /// moved into the logarithm before it can overflow, which is far cheaper than doing so daily.
    factors: [f64; STAKES.len()],
    logarithms: [f64; STAKES.len()],
}

impl Default for Evidence {
    fn default() -> Self {
        Self { factors: [1.0; STAKES.len()], logarithms: [0.0; STAKES.len()] }
    }
}

impl Evidence {
    /// `difference` is the policy's return on a day less its rival's. `gap` is the distance between
    /// their weights, and must have been known before the day.
    pub fn push(&mut self, difference: f64, gap: f64) {
        let most = 1.0 / LARGEST_SAFE_MOVE / gap;
        for ((factor, logarithm), stake) in
            self.factors.iter_mut().zip(&mut self.logarithms).zip(STAKES)
        {
            *factor *= (1.0 + stake.min(most) * difference).max(0.0);
            if !(1e-100..1e100).contains(factor) {
                *logarithm += std::mem::replace(factor, 1.0).ln();
            }
        }
    }

    /// The gamblers' mean wealth, from 1.
    pub fn value(&self) -> f64 {
        let wealths = self
            .factors
            .iter()
            .zip(self.logarithms)
            .map(|(factor, logarithm)| (factor.ln() + logarithm).exp());
        (wealths.sum::<f64>() / STAKES.len() as f64).min(MOST_REPORTED)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn evidence(days: impl IntoIterator<Item = (f64, f64)>) -> f64 {
        let mut evidence = Evidence::default();
        days.into_iter().for_each(|(difference, gap)| evidence.push(difference, gap));
        evidence.value()
    }

    #[test]
    fn stakes_are_capped_by_the_gap_and_a_ruined_gambler_stays_ruined() {
        // The stakes are 1, 2, 4, 8, 8 and 8.
        assert!((evidence([(0.01, 0.5)]) - (1.0 + 0.31 / 6.0)).abs() < 1e-12);
        assert!((evidence([(-0.5, 1.0), (1.0, 1.0)]) - 1.0 / 6.0).abs() < 1e-12);
        assert_eq!(evidence([(0.0, 0.0); 3]), 1.0);
    }

    #[test]
    fn dust_is_no_evidence_and_a_long_run_neither_overflows_nor_forgets() {
        assert!(evidence([(1e-7, 1e-5); 10_000]) < 1.02);
        let wins = || std::iter::repeat_n((0.25, 1.0), 5000);
        assert_eq!(evidence(wins()), MOST_REPORTED);
        assert!(evidence(wins().chain(std::iter::repeat_n((-0.21, 1.0), 5000))) < 1e-20);
    }
}
