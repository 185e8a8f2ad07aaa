//! Warns when the markets of an evaluation are unlike those of the train split.

use stocker_env::Catalog;
use stocker_schema::{ResetOptions, Split};

use crate::evaluation::inputs::{INPUTS, Input, Inputs};
use crate::journal::PlayedEpisode;
use crate::stats::{Moments, mean};

const LIMIT_IN_DEVIATIONS: f64 = 2.0;
/// This many training tasks, at every seventh day, pin down each mean and deviation.
const TRAIN_SAMPLE: usize = 500;

pub(super) fn warnings(catalog: &Catalog, played: &[PlayedEpisode]) -> Vec<String> {
    if played.iter().all(|episode| episode.inputs.is_empty()) {
        return Vec::new();
    }
    let mut train = Inputs::default();
    for task in catalog.split_tasks(Split::Train).take(TRAIN_SAMPLE) {
        let Ok((_, episode)) = catalog.episode(&ResetOptions::task(&task.task_id)) else {
            continue;
        };
        (0..episode.scenario().steps())
            .step_by(7)
            .for_each(|step| train.push(&episode.scenario().view(step)));
    }
    let warning = |(index, ((name, _), train)): (usize, (Input, Moments))| {
        let (centre, deviation) =
            (train.mean()?, train.deviation().filter(|deviation| *deviation > 0.0)?);
        let distances: Vec<_> = played
            .iter()
            .filter_map(|episode| *episode.inputs.get(index)?)
            .map(|value| (value - centre) / deviation)
            .collect();
        let far = distances.iter().filter(|distance| distance.abs() > LIMIT_IN_DEVIATIONS).count();
        let overall = mean(distances.iter().copied())?;
        // By chance alone, about one episode in twenty would be that far out.
        (overall.abs() > LIMIT_IN_DEVIATIONS || 5 * far > distances.len()).then(|| {
            format!(
                "{name} lies over two standard deviations from the train split's in {far} of {} episodes ({overall:+.1} on average).",
                distances.len()
            )
        })
    };
    INPUTS.into_iter().zip(train.0).enumerate().filter_map(warning).collect()
}
