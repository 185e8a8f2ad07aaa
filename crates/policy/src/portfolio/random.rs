use rand_pcg::Pcg64Mcg;
use rand_pcg::rand_core::SeedableRng;
use stocker_schema::mandate::Mode;
use stocker_schema::portfolio::{PortfolioAction, PortfolioObservation};

use crate::baselines;
use crate::parameters::Parameters;

/// On the first day, and then by `random.switch_chance`, it draws new weights. To a client it declares any mode.
#[derive(Clone, Debug)]
pub struct RandomWeights {
    switch_chance: f64,
    rng: Pcg64Mcg,
}

impl RandomWeights {
    pub fn new(parameters: &Parameters, seed: u64) -> Self {
        Self { switch_chance: parameters.random.switch_chance, rng: Pcg64Mcg::seed_from_u64(seed) }
    }

    pub fn act(&mut self, seen: &PortfolioObservation) -> PortfolioAction {
        let mut uniform = || baselines::uniform(&mut self.rng);
        let mode =
            seen.client.as_ref().map(|_| Mode::ALL[(uniform() * Mode::ALL.len() as f64) as usize]);
        if uniform() >= self.switch_chance && seen.step_number > 1 {
            return PortfolioAction::HOLD.declaring(mode);
        }
        // A fifth of them are shorts, where those are allowed.
        let weights =
            seen.assets.iter().map(|_| (2.5 * uniform() - 0.5) / seen.assets.len() as f64);
        seen.action_toward(weights.collect()).declaring(mode)
    }
}
