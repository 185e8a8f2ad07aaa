//! Many episodes at once, with numbers for observations and target weights for actions.

use std::collections::HashMap;
use std::hint::black_box;
use std::sync::{Arc, OnceLock};

use serde::{Deserialize, Serialize};
use stocker_env::{Catalog, EnvError, Episode, Reward, later_seed};
use stocker_policy::features::{self, Features};
use stocker_schema::{Invalid, ResetOptions, TradeAction};

/// As many lanes as the processor's first cache holds with ease.
const LANES_AT_ONCE: usize = 32;

/// The market's features at each bar of one stock, worked out when an episode first reaches it.
type Table = Arc<[OnceLock<Features>]>;

/// Where an environment is. It is all that is needed to put it there again.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Checkpoint {
    /// Boxed, because no step reads it, and a batch should fit the processor's cache.
    pub options: Box<ResetOptions>,
    /// Episodes played since the seed was set.
    pub episodes: u64,
    pub weights: Vec<f64>,
}

/// The released name of [`Checkpoint`].
pub type Place = Checkpoint;

#[derive(Debug)]
pub struct VectorEnv {
    catalog: Arc<Catalog>,
    tables: HashMap<String, Table>,
    lanes: Vec<Option<Lane>>,
    outputs: Outputs,
}

/// What the latest reset or step gave, with one entry for each environment.
#[derive(Debug, Default)]
pub struct Outputs {
    pub features: Vec<Features>,
    pub rewards: Vec<f64>,
    /// 1 if its episode has ended, and otherwise 0.
    pub ended: Vec<u8>,
}

/// One of the environments.
#[derive(Debug)]
pub struct Lane {
    checkpoint: Checkpoint,
    episode: Episode,
    /// With the index of the episode's first bar in it.
    table: Option<(Table, usize)>,
    reward: Option<Reward>,
}

impl VectorEnv {
    pub fn new(catalog: Arc<Catalog>, count: usize) -> Self {
        let outputs = Outputs {
            features: vec![Features::default(); count],
            rewards: vec![0.0; count],
            ended: vec![0; count],
        };
        Self { catalog, tables: HashMap::new(), lanes: (0..count).map(|_| None).collect(), outputs }
    }

    pub fn outputs(&self) -> &Outputs {
        &self.outputs
    }

    /// Fails unless every environment has been reset.
    pub fn lanes(&self) -> Result<impl Iterator<Item = &Lane>, EnvError> {
        let all_begun = self.lanes.iter().all(Option::is_some);
        all_begun.then(|| self.lanes.iter().flatten()).ok_or(EnvError::NotStarted)
    }

    pub fn places(&self) -> Vec<Option<&Checkpoint>> {
        self.lanes.iter().map(|lane| lane.as_ref().map(|lane| &lane.checkpoint)).collect()
    }

    /// Moves each environment that is given a checkpoint. If one is refused, none moves.
    pub fn go_to(&mut self, places: Vec<Option<Checkpoint>>) -> Result<(), EnvError> {
        self.check_count("places", places.len())?;
        let opened = places
            .into_iter()
            .map(|checkpoint| checkpoint.map(|checkpoint| self.open(checkpoint)).transpose());
        let opened = opened.collect::<Result<Vec<_>, _>>()?;
        for (at, lane) in opened.into_iter().enumerate().filter_map(|(at, lane)| Some((at, lane?)))
        {
            self.lanes[at] = Some(lane);
            self.record(at);
        }
        Ok(())
    }

    /// Begins the next episode in each chosen environment: or the first of its seed if it is given one.
    pub fn reset(
        &mut self,
        chosen: &[bool],
        seeds: &[Option<u64>],
        options: &ResetOptions,
    ) -> Result<(), EnvError> {
        self.check_count("reset_mask", chosen.len())?;
        self.check_count("seed", seeds.len())?;
        if options.history() > 0 {
            let msg =
                "adds nothing to the features; stocker.local and stocker.evaluate show the bars";
            return Err(Invalid::field("history", msg, options.history()).into());
        }
        let checkpoint = |((lane, chosen), seed): ((&Option<Lane>, &bool), &Option<u64>)| {
            let (seed, episodes) = match (seed, lane) {
                (None, Some(lane)) => (lane.checkpoint.options.seed, lane.checkpoint.episodes + 1),
                _ => (*seed, 0),
            };
            chosen.then(|| Checkpoint {
                options: Box::new(ResetOptions { seed, ..options.clone() }),
                episodes,
                weights: Vec::new(),
            })
        };
        self.go_to(self.lanes.iter().zip(chosen).zip(seeds).map(checkpoint).collect())?;
        self.lanes().map(drop)
    }

    /// An environment whose episode has ended begins its next one instead, and earns nothing.
    /// A weight beyond 0 to 1 is clipped. If one is not finite, no environment moves.
    pub fn step(&mut self, weights: &[f64]) -> Result<(), EnvError> {
        self.check_count("actions", weights.len())?;
        drop(self.lanes()?);
        if let Some(at) = weights.iter().position(|weight| !weight.is_finite()) {
            let msg = format!("must be a finite target weight, but number {at} is {}", weights[at]);
            return Err(Invalid::field("action", msg, at).into());
        }
        // Each kind of work is done for many lanes in a row, so that the processor overlaps their waits.
        for first in (0..weights.len()).step_by(LANES_AT_ONCE) {
            let lanes = first..weights.len().min(first + LANES_AT_ONCE);
            self.lanes[lanes.clone()].iter().flatten().for_each(Lane::fetch_next_bar);
            lanes.clone().try_for_each(|at| self.advance(at, weights[at]))?;
            lanes.for_each(|at| self.record(at));
        }
        Ok(())
    }

    fn advance(&mut self, at: usize, weight: f64) -> Result<(), EnvError> {
        if let Some(lane) = &mut self.lanes[at]
            && !lane.advance(weight)
        {
            let mut checkpoint = std::mem::take(&mut lane.checkpoint);
            checkpoint.weights.clear();
            checkpoint.episodes += 1;
            self.lanes[at] = Some(self.open(checkpoint)?);
        }
        Ok(())
    }

    #[inline]
    fn record(&mut self, at: usize) {
        let (Some(lane), outputs) = (&self.lanes[at], &mut self.outputs) else { return };
        lane.write_features(&mut outputs.features[at]);
        outputs.rewards[at] = lane.reward.as_ref().map_or(0.0, Reward::total);
        outputs.ended[at] = lane.episode.done().into();
    }

    fn open(&mut self, mut checkpoint: Checkpoint) -> Result<Lane, EnvError> {
        let seed = later_seed(checkpoint.options.seed(), checkpoint.episodes);
        let (_, episode) = self
            .catalog
            .stock_episode(&ResetOptions { seed: Some(seed), ..(*checkpoint.options).clone() })?;
        let table = episode.scenario().shared_history().map(|(stock, first)| {
            let empty = || stock.bars().iter().map(|_| OnceLock::new()).collect();
            (Arc::clone(self.tables.entry(stock.ticker.clone()).or_insert_with(empty)), first)
        });
        let weights: Vec<_> = checkpoint.weights.drain(..).collect();
        let mut lane = Lane { checkpoint, episode, table, reward: None };
        for weight in weights {
            lane.advance(weight);
        }
        Ok(lane)
    }

    fn check_count(&self, field: &str, count: usize) -> Result<(), Invalid> {
        let refusal = || {
            Invalid::field(
                field,
                format!("must hold {} values, one for each environment", self.lanes.len()),
                count,
            )
        };
        (count == self.lanes.len()).then_some(()).ok_or_else(refusal)
    }
}

impl Lane {
    pub fn episode(&self) -> &Episode {
        &self.episode
    }

    /// Brings what its next step will read into the processor's cache.
    fn fetch_next_bar(&self) {
        let Some((table, first)) = &self.table else { return };
        let step = self.episode.steps_taken() + 1;
        let features = table.get(first + step).and_then(OnceLock::get);
        black_box(features.map(|features| (features[0], features[features.len() - 1])));
        let bar = self.episode.scenario().true_bars().get(step);
        black_box(bar.map(|bar| (bar.close, bar.volume)));
    }

    /// Those of the observation at the current bar.
    fn write_features(&self, out: &mut Features) {
        let (episode, step) = (&self.episode, self.episode.current_bar());
        let work_out = || features::of_market(&episode.scenario().view(step));
        match &self.table {
            Some((table, first)) => *out = *table[first + step].get_or_init(work_out),
            None => *out = work_out(),
        }
        let progress = step as f64 / episode.scenario().planned_steps() as f64;
        features::set_portfolio(out, 1.0 - episode.cash() / episode.value(), progress);
    }

    /// False if the episode had ended.
    fn advance(&mut self, weight: f64) -> bool {
        let action = TradeAction::Weight { target_weight: weight.clamp(0.0, 1.0) };
        let Some(step) = self.episode.advance(action) else { return false };
        self.checkpoint.weights.push(weight);
        self.reward = Some(step.reward);
        true
    }
}
