use statrs::function::erf::erfc;
use statrs::statistics::{Data, OrderStatistics, RankTieBreaker};

/// Spearman's correlation, with ties given their mean rank. Undefined if either side is constant.
/// No value may be NaN.
pub(crate) fn rank_correlation(pairs: &[(f64, f64)]) -> Option<f64> {
    let (first, second) = (
        centred_ranks(pairs.iter().map(|pair| pair.0)),
        centred_ranks(pairs.iter().map(|pair| pair.1)),
    );
    let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
    let scale = (dot(&first, &first) * dot(&second, &second)).sqrt();
    (scale > 0.0).then(|| dot(&first, &second) / scale)
}

/// Wilcoxon's two-sided p-value (1945) for differences that are symmetric about 0, by the normal
/// approximation. Zeros are left out. Undefined for fewer than ten others, where that is too rough.
pub(crate) fn signed_rank_test(differences: impl IntoIterator<Item = f64>) -> Option<f64> {
    let differences: Vec<_> =
        differences.into_iter().filter(|difference| *difference != 0.0).collect();
    let sizes: Vec<_> = differences.iter().map(|difference| difference.abs()).collect();
    let ranks = Data::new(sizes).ranks(RankTieBreaker::Average);
    let sum: f64 =
        ranks.iter().zip(&differences).map(|(rank, difference)| rank.copysign(*difference)).sum();
    let variance: f64 = ranks.iter().map(|rank| rank * rank).sum();
    (ranks.len() >= 10).then(|| erfc(sum.abs() / (2.0 * variance).sqrt()))
}

fn centred_ranks(values: impl Iterator<Item = f64>) -> Vec<f64> {
    let ranks = Data::new(values.collect::<Vec<_>>()).ranks(RankTieBreaker::Average);
    let middle = (ranks.len() as f64 + 1.0) / 2.0;
    ranks.into_iter().map(|rank| rank - middle).collect()
}

#[cfg(test)]
mod tests {
    use super::rank_correlation;

    #[test]
    fn only_the_order_counts_and_ties_share_a_rank() {
        assert_eq!(rank_correlation(&[(1.0, 9.0), (2.0, 3.0), (50.0, 2.9)]), Some(-1.0));
        assert!(
            (rank_correlation(&[(1.0, 1.0), (1.0, 2.0), (2.0, 3.0)]).unwrap() - 0.75_f64.sqrt())
                .abs()
                < 1e-12
        );
        assert_eq!(rank_correlation(&[(1.0, 1.0), (1.0, 2.0)]), None);
        assert_eq!(rank_correlation(&[]), None);
    }
}
