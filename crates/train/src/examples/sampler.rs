//! Plays episodes, and keeps some of their bars as examples.

use std::sync::Arc;

use rand::seq::index;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;
use stocker_council::{CachedVotes, Prompts};
use stocker_env::{Catalog, EnvError, StockerEnv};
use stocker_policy::{RuleModerator, rule_votes};
use stocker_rollout::{RolloutError, filter_for};
use stocker_schema::{MarketObservation, ResetOptions, Specialist, SpecialistVote, TradeAction};

use super::example::{Example, Teachers};
use super::judge::Judge;
use super::recipe::Recipe;

/// How often the player leaves the mock's plan for a weight of its own. Otherwise the portfolio
/// would give the votes away, and few examples would call for a trade.
const WANDERING: f64 = 0.5;
/// In this many examples, a specialist who never votes cannot answer in its role.
const ENOUGH_TO_TELL: usize = 10;

#[derive(Debug)]
pub enum Votes {
    Rules,
    Cached { cache: CachedVotes, with_chart: bool },
}

#[derive(Debug)]
pub struct Sampler {
    pub catalog: Arc<Catalog>,
    pub prompts: Prompts,
    pub votes: Votes,
}

impl Sampler {
    pub async fn examples(&self, recipe: &Recipe) -> Result<Vec<Example>, RolloutError> {
        let examples = self.examples_with(recipe, |_| Ok(())).await?;
        Ok(examples.into_iter().map(|(example, ())| example).collect())
    }

    /// Each example with what `take` takes from the environment at its bar.
    pub(crate) async fn examples_with<T>(
        &self,
        recipe: &Recipe,
        take: fn(&StockerEnv) -> Result<T, EnvError>,
    ) -> Result<Vec<(Example, T)>, RolloutError> {
        let plan = |number| recipe.episode(self.catalog.games(), number);
        let (flags, mut examples) = (recipe.flags(&plan(0)?), Vec::new());
        for number in 0.. {
            let wanted = recipe.per_episode.min(recipe.count - examples.len());
            if wanted == 0 {
                break;
            }
            examples.extend(
                self.of_episode(recipe, &plan(number)?.options, wanted, &flags, take).await?,
            );
        }
        if let Some(name) = never_votes(&examples) {
            return Err(self.not_cached(&format!("the {} specialist", name.as_str()), &flags));
        }
        Ok(examples)
    }

    async fn of_episode<T>(
        &self,
        recipe: &Recipe,
        options: &ResetOptions,
        wanted: usize,
        flags: &str,
        take: fn(&StockerEnv) -> Result<T, EnvError>,
    ) -> Result<Vec<(Example, T)>, RolloutError> {
        let mut env = StockerEnv::new(Arc::clone(&self.catalog));
        let mut observation = env.reset(options)?.observation;
        let (seed, steps) = (env.run()?.seed(), env.episode()?.scenario().steps());
        let mut random = Pcg64::seed_from_u64(seed);
        let chosen = index::sample(&mut random, steps, wanted.min(steps)).into_vec();
        let (mock, mut filter) =
            (RuleModerator::default(), env.run()?.task().level().map(filter_for));
        let mut examples = Vec::new();
        for step in 0..=chosen.iter().copied().max().unwrap_or(0) {
            let filter = filter.as_mut().map(|filter| filter.act(&observation));
            if chosen.contains(&step) {
                let votes = self.votes(&env, &observation, flags).await?;
                let (order, consensus) =
                    (mock.decide(&votes, &observation).0, mock.consensus(&votes));
                let example = Example {
                    seed,
                    question: self.prompts.for_moderator(&votes, &observation)?,
                    teachers: Teachers { mock: order, filter, consensus },
                    judge: Judge::new(env.episode()?, recipe.futures, recipe.holds),
                    observation: observation.clone(),
                    votes,
                };
                examples.push((example, take(&env)?));
            }
            let action = if random.random_bool(WANDERING) {
                // A third each of empty, part and fully invested.
                TradeAction::Weight {
                    target_weight: random.random_range(-1.0_f64..2.0).clamp(0.0, 1.0),
                }
            } else {
                mock.decide(&rule_votes(&observation.market), &observation).0.into()
            };
            observation = env.step(action)?.observation;
        }
        Ok(examples)
    }

    async fn votes(
        &self,
        env: &StockerEnv,
        seen: &MarketObservation,
        flags: &str,
    ) -> Result<Vec<SpecialistVote>, RolloutError> {
        let Votes::Cached { cache, with_chart } = &self.votes else {
            return Ok(rule_votes(&seen.market));
        };
        let bars = env.chart()?;
        let chart =
            with_chart.then(|| stocker_chart::render(&bars.ticker, &bars.bars)).transpose()?;
        let votes = cache.of_each(&self.prompts, &seen.market, chart.as_deref()).await?;
        let (day, never_asked) = (
            format!("step {} of {}", seen.step_number, seen.task_id),
            Specialist::ALL.into_iter().zip(&votes).find(|(_, vote)| vote.is_none()),
        );
        match never_asked {
            _ if votes.iter().flatten().all(|vote| vote.abstained) => {
                Err(self.not_cached(&day, flags))
            }
            // A day that is half done must not pass for one on which the rest abstained.
            Some((name, _)) => {
                Err(self.not_cached(&format!("the {} specialist at {day}", name.as_str()), flags))
            }
            None => Ok(votes.into_iter().flatten().collect()),
        }
    }

    /// `flags` choose the recipe's episodes.
    fn not_cached(&self, what: &str, flags: &str) -> RolloutError {
        let (mut flags, mut aside) = (flags.to_owned(), "");
        if let Votes::Cached { cache, with_chart } = &self.votes {
            flags.extend(
                cache.reasoning_effort().map(|effort| format!(" --reasoning-effort {effort}")),
            );
            if !with_chart {
                flags.push_str(" --text-only");
            } else if what.contains(Specialist::ChartPattern.as_str()) {
                aside = " (if the model takes no images, train with --text-only)";
            }
        }
        RolloutError::Other(format!(
            "the cache has no votes for {what}{aside}; with the same model and prompts, run: \
             stocker precache {flags}"
        ))
    }
}

fn never_votes<T>(examples: &[(Example, T)]) -> Option<Specialist> {
    let votes = || examples.iter().flat_map(|(example, _)| &example.votes);
    let is_silent = |name: &Specialist| !votes().any(|vote| vote.name == *name && !vote.abstained);
    Specialist::ALL.into_iter().find(is_silent).filter(|_| examples.len() >= ENOUGH_TO_TELL)
}
