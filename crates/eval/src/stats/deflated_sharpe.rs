use std::f64::consts::{E, EULER_GAMMA};

use statrs::distribution::{ContinuousCDF, Normal};

use super::{Moments, mean};

/// The deflated Sharpe ratio of Bailey and López de Prado (2014): the confidence that the true
/// Sharpe ratio of `returns` is above what the luckiest of `trials` worthless strategies would show.
///
/// The returns must be independent. The trials are taken to be so too, each with the variance that
/// a Sharpe ratio of 0 has in a sample of this size.
pub(crate) fn deflated_sharpe(returns: &[f64], trials: u32) -> Option<f64> {
    let moments: Moments = returns.iter().copied().collect();
    let (centre, deviation) =
        (moments.mean()?, moments.deviation().filter(|deviation| *deviation > 1e-12)?);
    let moment = |power| mean(returns.iter().map(|value| (value - centre).powi(power)));
    let (skewness, kurtosis) = (moment(3)? / moment(2)?.powf(1.5), moment(4)? / moment(2)?.powi(2));
    let (sharpe, normal, trials) = (centre / deviation, Normal::standard(), f64::from(trials));
    let luckiest = if trials > 1.0 {
        (1.0 - EULER_GAMMA) * normal.inverse_cdf(1.0 - 1.0 / trials)
            + EULER_GAMMA * normal.inverse_cdf(1.0 - 1.0 / (trials * E))
    } else {
        0.0
    };
    let variance = 1.0 - skewness * sharpe + (kurtosis - 1.0) / 4.0 * sharpe * sharpe;
    (variance > 0.0)
        .then(|| normal.cdf((sharpe * (moments.count - 1.0).sqrt() - luckiest) / variance.sqrt()))
}

#[cfg(test)]
mod tests {
    use super::deflated_sharpe;

    #[test]
    fn more_trials_leave_less_confidence() {
        // These have no skew and a kurtosis of 1, so the result is Φ(0.2 · 99/√100 − the luck).
        let returns = [0.06, -0.04].repeat(50);
        assert!((deflated_sharpe(&returns, 1).unwrap() - 0.976_148).abs() < 1e-5);
        assert!((deflated_sharpe(&returns, 100).unwrap() - 0.290_95).abs() < 1e-4);
        assert_eq!(deflated_sharpe(&[0.0; 9], 1), None);
    }
}
