//! Where supply meets demand.

use crate::units::Price;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Equilibrium {
    /// The middle of the prices that clear the market.
    pub price: f64,
    pub quantity: usize,
    /// The most that there is to earn, which pairs the highest values with the lowest costs.
    pub surplus: u64,
}

impl Equilibrium {
    /// `values` must fall and `costs` must rise. Neither may be empty.
    pub(crate) fn of(values: &[Price], costs: &[Price]) -> Self {
        let gains = values.iter().zip(costs).map_while(|(value, cost)| value.checked_sub(*cost));
        let (quantity, surplus) = (gains.clone().count(), gains.map(u64::from).sum());
        // The price must suit the last pair that trades, and not the first that does not.
        let last = |limits: &[Price]| limits[..quantity].last().copied();
        let next = |limits: &[Price]| limits.get(quantity).copied();
        let floor = last(costs).into_iter().chain(next(values)).max();
        let ceiling = last(values).into_iter().chain(next(costs)).min();
        let price = floor.into_iter().chain(ceiling).map(f64::from).sum::<f64>() / 2.0;
        Self { price, quantity, surplus }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_price_is_the_middle_of_those_that_clear() {
        let cases: [(&[Price], &[Price], _); 4] = [
            (&[150], &[50], (100.0, 1, 100)),
            // Nothing can trade.
            (&[40], &[60], (50.0, 0, 0)),
            // A flat supply holds the price at its cost.
            (&[120, 110, 90], &[100, 100, 100], (100.0, 2, 30)),
            // A buyer who is left out holds it up.
            (&[120, 110], &[20, 130], (115.0, 1, 100)),
        ];
        for (values, costs, (price, quantity, surplus)) in cases {
            assert_eq!(Equilibrium::of(values, costs), Equilibrium { price, quantity, surplus });
        }
    }
}
