//! Draws the customers' orders. They depend on the schedule, the size and the seed, and not on who trades.

use stocker_seed::Seed;

use crate::dice::{Dice, Stream};
use crate::equilibrium::Equilibrium;
use crate::schedule::{Arrivals, Limits, Schedule, Spacing};
use crate::units::{Micros, Price, Side};

/// One unit for a trader to buy or sell, at its limit or better.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CustomerOrder {
    pub time: Micros,
    pub trader: usize,
    pub limit: Price,
}

/// An order for each trader: the buyers', and then the sellers'.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Round(pub Vec<CustomerOrder>);

impl Round {
    /// A side's limits, the keenest first: the curve of demand, or of supply.
    pub fn curve(&self, side: Side) -> Vec<Price> {
        let a_side = self.0.len() / 2;
        let orders = &self.0[side as usize * a_side..][..a_side];
        let mut limits: Vec<_> = orders.iter().map(|order| order.limit).collect();
        limits.sort_by_key(|limit| side.surplus(0, *limit));
        limits
    }

    pub fn equilibrium(&self) -> Equilibrium {
        Equilibrium::of(&self.curve(Side::Buyer), &self.curve(Side::Seller))
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Customers<'a> {
    pub schedule: &'a Schedule,
    pub a_side: usize,
    pub seed: Seed,
}

impl Customers<'_> {
    /// Counted from 0.
    pub fn round(&self, round: usize) -> Round {
        let mut dice = Dice::new(self.seed, Stream::Customers, round);
        let start = round as Micros * self.schedule.round_length();
        let mut orders = Vec::with_capacity(2 * self.a_side);
        for (side, range) in Side::BOTH.into_iter().zip(self.ranges(round)) {
            for (place, delay) in self.delays(&mut dice).into_iter().enumerate() {
                let time = start + delay;
                let limit = self.limit(side, range, place, &mut dice) + self.offset(time);
                let limit = limit.clamp(1, self.schedule.max_price);
                orders.push(CustomerOrder { time, trader: orders.len(), limit });
            }
        }
        Round(orders)
    }

    /// Of demand, and of supply.
    fn ranges(&self, round: usize) -> [Limits; 2] {
        let Schedule { shifts, draws_limits, demand, supply, .. } = self.schedule;
        match shifts.iter().rfind(|shift| shift.round as usize <= round + 1) {
            Some(shift) => [shift.demand, shift.supply],
            None if *draws_limits => {
                [Limits::drawn(&mut Dice::new(self.seed, Stream::Limits, 0)); 2]
            }
            None => [*demand, *supply],
        }
    }

    fn limit(
        &self,
        side: Side,
        Limits { low, high }: Limits,
        place: usize,
        dice: &mut Dice,
    ) -> Price {
        let (width, steps) = (high - low, self.a_side as u32 - 1);
        // A lone trader gets its side's keenest limit, so that there is something to earn.
        let alone = if side == Side::Buyer { width } else { 0 };
        let fixed = low + (place as u32 * width).checked_div(steps).unwrap_or(alone);
        let jitter = width.checked_div(2 * steps).unwrap_or(0);
        match self.schedule.spacing {
            Spacing::Fixed => fixed,
            Spacing::Jittered => (fixed + dice.whole(0, 2 * jitter)).saturating_sub(jitter),
            Spacing::Random => dice.whole(low, high),
        }
    }

    /// From the round's start to each of a side's orders. A drip ends with the round.
    fn delays(&self, dice: &mut Dice) -> Vec<Micros> {
        let (arrivals, mut clock) = (self.schedule.arrivals, 0.0);
        if arrivals == Arrivals::Periodic || self.a_side == 1 {
            return vec![0; self.a_side];
        }
        let drip = |place: usize| {
            clock = match arrivals {
                Arrivals::DripPoisson => clock + dice.wait(),
                Arrivals::DripJitter => place as f64 + dice.real(0.0, 1.0),
                _ => place as f64,
            };
            clock
        };
        let times: Vec<_> = (0..self.a_side).map(drip).collect();
        let length = self.schedule.round_length() as f64;
        let mut delays: Vec<_> =
            times.iter().map(|time| (time / clock * length) as Micros).collect();
        dice.shuffle(&mut delays);
        delays
    }

    fn offset(&self, time: Micros) -> Price {
        let offset = &self.schedule.offset;
        let place = u128::from(time) * offset.len() as u128 / u128::from(self.schedule.length());
        offset.get(place as usize).copied().unwrap_or(0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::schedule::scaled_offset;
    use crate::units::SECOND;

    fn round(schedule: &Schedule, a_side: usize, number: usize) -> Round {
        Customers { schedule, a_side, seed: Seed::Public(7) }.round(number)
    }

    #[test]
    fn the_usual_schedule_has_the_published_equilibrium() {
        let usual = Schedule::default();
        let expected = Equilibrium { price: 99.5, quantity: 10, surplus: 525 };
        assert_eq!(round(&usual, 20, 0).equilibrium(), expected);
        assert_eq!(round(&usual, 1, 0).equilibrium().surplus, 100);
    }

    #[test]
    fn limits_are_fixed_jittered_or_random() {
        let seen = |spacing| {
            let schedule = Schedule { spacing, rounds: 999, ..Schedule::default() };
            let limits = (0..999).map(|number| round(&schedule, 5, number).0[1].limit);
            (limits.clone().min().unwrap(), limits.max().unwrap())
        };
        assert_eq!(Spacing::ALL.map(seen), [(75, 75), (63, 87), (50, 150)]);
    }

    #[test]
    fn drips_are_shuffled_and_end_with_the_round() {
        let delays = |arrivals| {
            let orders = round(&Schedule { arrivals, ..Schedule::default() }, 7, 2).0;
            let mut delays: Vec<_> =
                orders[..7].iter().map(|order| order.time - 60 * SECOND).collect();
            assert_eq!(delays.is_sorted(), arrivals == Arrivals::Periodic);
            delays.sort_unstable();
            delays.into_iter().map(|delay| (delay + SECOND / 2) / SECOND).collect::<Vec<_>>()
        };
        let [periodic, fixed, jitter, poisson] = Arrivals::ALL.map(delays);
        assert_eq!((&periodic[..], &fixed[..]), (&[0; 7][..], &[0, 5, 10, 15, 20, 25, 30][..]));
        assert!(jitter != fixed && jitter.iter().zip(&fixed).all(|(a, b)| a.abs_diff(*b) <= 5));
        assert!(poisson != fixed && poisson != jitter && [jitter[6], poisson[6]] == [30, 30]);
    }

    #[test]
    fn a_shift_and_an_offset_move_the_equilibrium() {
        let schedule = Schedule {
            rounds: 4,
            shifts: vec!["3:150..250".parse().unwrap()],
            offset: scaled_offset(&[141.0, 143.0, 142.0, 141.5], 80),
            ..Schedule::default()
        };
        let prices = [0, 1, 2, 3].map(|number| round(&schedule, 20, number).equilibrium().price);
        assert_eq!(prices, [99.5, 179.5, 239.5, 219.5]);
        assert_eq!(scaled_offset(&[5.0; 2], 80), [0, 0]);
    }
}
