//! What the games' vector environments share: seeds, resets, checkpoints and outputs.

use std::fmt::Debug;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use stocker_env::{Catalog, EnvError, later_seed};
use stocker_policy::features::Features;
use stocker_schema::{Invalid, ResetOptions};

use super::tables::Tables;

/// As many stocks as the processor's first cache holds with ease.
const ROWS_AT_ONCE: usize = 32;

/// One environment of a batch, in one episode. It has a row of features and a weight for each stock.
pub trait Member: Sized + Debug {
    type Row: Copy + Debug + Default;
    /// What stays the same in all of a batch's episodes.
    type Layout: Debug;

    /// How many rows each environment has.
    fn width(layout: &Self::Layout) -> usize;

    fn open(
        catalog: &Catalog,
        options: &ResetOptions,
        layout: &Self::Layout,
        tables: &mut Tables,
    ) -> Result<Self, EnvError>;

    /// Brings what its next step will read into the processor's cache.
    fn fetch_next_bar(&self);

    /// The weights are finite, and are held to what is allowed. False if the episode had ended.
    fn advance(&mut self, weights: &[f64]) -> bool;

    /// Those of the current observation.
    fn write_features(&self, rows: &mut [Self::Row]);

    /// Of the latest step; 0 before the first.
    fn reward(&self) -> f64;

    fn done(&self) -> bool;

    /// The score and the simple return, or an auction's profit, once the episode is done.
    fn result(&self) -> Option<(f64, f64)>;
}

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
pub struct Batch<L: Member> {
    catalog: Arc<Catalog>,
    layout: L::Layout,
    tables: Tables,
    lanes: Vec<Option<(Checkpoint, L)>>,
    outputs: Outputs<L::Row>,
}

/// What the latest reset or step gave, environment after environment.
#[derive(Debug, Default)]
pub struct Outputs<R = Features> {
    pub features: Vec<R>,
    pub rewards: Vec<f64>,
    /// 1 if its episode has ended, and otherwise 0.
    pub ended: Vec<u8>,
}

impl<L: Member> Batch<L> {
    pub(super) fn of(catalog: Arc<Catalog>, count: usize, layout: L::Layout) -> Self {
        let outputs = Outputs {
            features: vec![L::Row::default(); count * L::width(&layout)],
            rewards: vec![0.0; count],
            ended: vec![0; count],
        };
        Self {
            catalog,
            layout,
            tables: Tables::default(),
            lanes: (0..count).map(|_| None).collect(),
            outputs,
        }
    }

    pub(super) fn layout(&self) -> &L::Layout {
        &self.layout
    }

    /// How many rows of features, and how many weights, each environment has.
    #[inline]
    pub fn width(&self) -> usize {
        L::width(&self.layout)
    }

    pub fn outputs(&self) -> &Outputs<L::Row> {
        &self.outputs
    }

    /// Fails unless every environment has been reset.
    pub fn lanes(&self) -> Result<impl Iterator<Item = &L>, EnvError> {
        let all_begun = self.lanes.iter().all(Option::is_some);
        all_begun
            .then(|| self.lanes.iter().flatten().map(|(_, lane)| lane))
            .ok_or(EnvError::NotStarted)
    }

    pub fn places(&self) -> Vec<Option<&Checkpoint>> {
        self.lanes.iter().map(|lane| lane.as_ref().map(|(checkpoint, _)| checkpoint)).collect()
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
        self.catalog.games().check_options(options)?;
        let checkpoints =
            self.places().into_iter().zip(chosen).zip(seeds).map(|((latest, chosen), seed)| {
                let (seed, episodes) = match (seed, latest) {
                    (None, Some(latest)) => (latest.options.seed, latest.episodes + 1),
                    _ => (*seed, 0),
                };
                chosen.then(|| Checkpoint {
                    options: Box::new(ResetOptions { seed, ..options.clone() }),
                    episodes,
                    weights: Vec::new(),
                })
            });
        self.go_to(checkpoints.collect())?;
        self.lanes().map(drop)
    }

    /// An environment whose episode has ended begins its next one instead, and earns nothing.
    /// Weights are held to what is allowed. If one is not finite, no environment moves.
    pub fn step(&mut self, weights: &[f64]) -> Result<(), EnvError> {
        let (count, width) = (self.lanes.len(), self.width());
        if weights.len() != count * width {
            let msg = format!("must hold {} values, {width} for each environment", count * width);
            return Err(Invalid::field("actions", msg, weights.len()).into());
        }
        drop(self.lanes()?);
        if let Some(at) = weights.iter().position(|weight| !weight.is_finite()) {
            let msg = format!("must be a finite target weight, but number {at} is {}", weights[at]);
            return Err(Invalid::field("action", msg, at).into());
        }
        // Each kind of work is done for many lanes in a row, so that the processor overlaps their waits.
        let at_once = ROWS_AT_ONCE.div_ceil(width);
        for first in (0..count).step_by(at_once) {
            let lanes = first..count.min(first + at_once);
            self.lanes[lanes.clone()].iter().flatten().for_each(|(_, lane)| lane.fetch_next_bar());
            lanes.clone().try_for_each(|at| self.advance(at, &weights[at * width..][..width]))?;
            lanes.for_each(|at| self.record(at));
        }
        Ok(())
    }

    #[inline]
    fn advance(&mut self, at: usize, weights: &[f64]) -> Result<(), EnvError> {
        let Some((checkpoint, lane)) = &mut self.lanes[at] else { return Ok(()) };
        if lane.advance(weights) {
            checkpoint.weights.extend_from_slice(weights);
        } else {
            let mut checkpoint = std::mem::take(checkpoint);
            checkpoint.weights.clear();
            checkpoint.episodes += 1;
            self.lanes[at] = Some(self.open(checkpoint)?);
        }
        Ok(())
    }

    #[inline]
    fn record(&mut self, at: usize) {
        let width = self.width();
        let (Some((_, lane)), outputs) = (&self.lanes[at], &mut self.outputs) else { return };
        lane.write_features(&mut outputs.features[at * width..][..width]);
        outputs.rewards[at] = lane.reward();
        outputs.ended[at] = lane.done().into();
    }

    fn open(&mut self, mut checkpoint: Checkpoint) -> Result<(Checkpoint, L), EnvError> {
        let seed = later_seed(checkpoint.options.seed(), checkpoint.episodes);
        let options = ResetOptions { seed: Some(seed), ..(*checkpoint.options).clone() };
        let (mut lane, width) =
            (L::open(&self.catalog, &options, &self.layout, &mut self.tables)?, self.width());
        let taken = checkpoint
            .weights
            .chunks_exact(width)
            .take_while(|weights| lane.advance(weights))
            .count();
        checkpoint.weights.truncate(taken * width);
        Ok((checkpoint, lane))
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
