//! Chooses the `compliant` policy's tuning on validation seeds, by its mean reward on all four levels.
//!
//!     cargo run --release --example tune_compliant [SEEDS]

use std::error::Error;
use std::sync::Arc;

use stocker_env::portfolio::level_of;
use stocker_env::{Catalog, Env, Portfolio, Settings};
use stocker_market::Dataset;
use stocker_policy::portfolio::{Compliant, Tuning};
use stocker_rollout::portfolio_filter_for;
use stocker_schema::{Detail, ResetOptions, Split, StepInfo};

const TASKS: [&str; 4] = ["mandate_easy", "mandate_medium", "mandate_hard", "mandate_flagship"];
const ROUNDS: usize = 2;

type Knob = (fn(&mut Tuning) -> &mut f64, &'static [f64]);

const KNOBS: [Knob; 4] = [
    (|tuning| &mut tuning.cost_factor, &[0.5, 1.0, 2.0, 3.0, 5.0]),
    (|tuning| &mut tuning.most_short, &[0.0, 0.05, 0.1, 0.2]),
    (|tuning| &mut tuning.least_trade, &[0.0, 0.05, 0.1, 0.2]),
    (|tuning| &mut tuning.cushions, &[5.0, 8.0, 12.0, 20.0, 30.0]),
];

/// Each knob in turn is set to its best value.
fn main() -> Result<(), Box<dyn Error>> {
    let seeds = std::env::args().nth(1).map_or(Ok(100), |seeds| seeds.parse())?;
    let catalog = Arc::new(Catalog::new(Dataset::default(), Settings::default()));
    let start = Tuning { cost_factor: 1.0, most_short: 0.0, least_trade: 0.0, cushions: 5.0 };
    let mut tried = vec![(start, mean_reward(&catalog, start, seeds)?)];
    let best = |tried: &[(Tuning, f64)]| {
        tried.iter().copied().max_by(|a, b| a.1.total_cmp(&b.1)).map_or(start, |best| best.0)
    };
    for (knob, values) in KNOBS.iter().cycle().take(ROUNDS * KNOBS.len()) {
        for value in *values {
            let mut tuning = best(&tried);
            *knob(&mut tuning) = *value;
            if tried.iter().all(|(earlier, _)| *earlier != tuning) {
                tried.push((tuning, mean_reward(&catalog, tuning, seeds)?));
            }
        }
    }
    println!("the best of {}: {:?}", tried.len(), best(&tried));
    Ok(())
}

fn mean_reward(catalog: &Arc<Catalog>, tuning: Tuning, seeds: u64) -> Result<f64, Box<dyn Error>> {
    let (mut env, mut sum) = (Env::<Portfolio>::new(Arc::clone(catalog)), 0.0);
    for (task, seed) in TASKS.into_iter().flat_map(|task| (0..seeds).map(move |seed| (task, seed)))
    {
        let (seed, split, detail) = (Some(seed), Some(Split::Validation), Some(Detail::Full));
        let mut seen = env
            .reset(&ResetOptions { seed, split, detail, ..ResetOptions::task(task) })?
            .observation;
        let mut agent =
            Compliant::new(level_of(catalog.task(task)?).map(portfolio_filter_for), tuning);
        while let step = env.step(agent.act(&seen))?
            && let StepInfo::Trade(_) = step.info
        {
            sum += step.reward;
            seen = step.observation;
        }
    }
    let mean = sum / (TASKS.len() as u64 * seeds) as f64;
    println!("{mean:.4} {tuning:?}");
    Ok(mean)
}
