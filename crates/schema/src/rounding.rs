/// Rounds the exact binary value of `value` to `decimals` places, ties to even, as Python does.
#[inline]
pub fn round_to(value: f64, decimals: u8) -> f64 {
    let scale = 10_f64.powi(decimals.into());
    let scaled = value * scale;
    let rounded = scaled.round();
    // The product is itself rounded, which matters only beside a tie. There, decimal text decides.
    if scaled.abs() < 1e12 && (scaled - rounded).abs() < 0.499 {
        rounded / scale
    } else {
        format!("{value:.*}", usize::from(decimals)).parse().unwrap_or(value)
    }
}

#[cfg(test)]
mod tests {
    use super::round_to;

    #[test]
    fn rounds_the_binary_value_not_its_product() {
        assert_eq!(round_to(2.675, 2), 2.67);
        assert_eq!(round_to(0.125, 2), 0.12);
        assert_eq!(round_to(0.375, 2), 0.38);
    }

    #[test]
    fn agrees_with_decimal_formatting() {
        for n in 0..50_000 {
            let value = f64::from(n) * 0.123_45 - 3000.0;
            assert_eq!(round_to(value, 4), format!("{value:.4}").parse::<f64>().unwrap());
        }
    }
}
