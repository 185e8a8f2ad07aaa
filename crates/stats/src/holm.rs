/// Holm's step-down correction (1979). It bounds the chance of even one false claim among all the
/// tests, however they depend on each other.
pub fn holm(p_values: &[Option<f64>]) -> Vec<Option<f64>> {
    let mut ranked: Vec<_> =
        p_values.iter().enumerate().filter_map(|(index, p)| Some(((*p)?, index))).collect();
    ranked.sort_by(|a, b| a.0.total_cmp(&b.0));
    let (mut corrected, mut floor) = (vec![None; p_values.len()], 0.0_f64);
    for (rank, (p, index)) in ranked.into_iter().enumerate() {
        floor = floor.max(p * (p_values.len() - rank) as f64).min(1.0);
        corrected[index] = Some(floor);
    }
    corrected
}

#[cfg(test)]
mod tests {
    #[test]
    fn corrections_step_down_and_never_cross() {
        let corrected = super::holm(&[Some(0.25), Some(0.0625), None, Some(0.078_125)]);
        assert_eq!(corrected, [Some(0.5), Some(0.25), None, Some(0.25)]);
    }
}
