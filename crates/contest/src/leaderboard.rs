//! Ranks the entrants by their gain over the benchmark, and marks what the evidence supports.

use schemars::JsonSchema;
use serde::Serialize;
use stocker_schema::text::{counted, with_and};
use stocker_stats::{ENOUGH_EVIDENCE, Evidence, Interval, SIGNIFICANCE, holm};

use crate::entrant::Entrant;
use crate::error::ContestError;
use crate::outcome::benchmark_of;
use crate::store::Ending;
use crate::terms::{FORMAT_VERSION, Terms};

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Leaderboard {
    /// The version of the contest's format, as in its terms.
    pub format_version: u64,
    /// The simulated task that every entrant plays.
    pub task_id: String,
    /// Always true: no contest is played on real history.
    pub simulated: bool,
    /// How many each entrant plays.
    pub episodes: u64,
    /// Whether the contest has ended, and takes no more orders.
    pub closed: bool,
    /// What a gain is measured against, in words, such as `buy-and-hold`.
    pub benchmark: String,
    /// Of a gain: `return`, as a fraction, or `profit`, in ticks.
    pub unit: &'static str,
    /// For the mark `beats_benchmark`. It grows with the number of entrants.
    pub evidence_needed: f64,
    /// In words, which entrants the evidence shows to have beaten the benchmark.
    pub conclusion: String,
    /// Those who have finished, by their gain, and then the others by theirs.
    pub entrants: Vec<Standing>,
}

/// One entrant's row of the leaderboard.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Standing {
    /// Null before its first episode has ended. Equal gains share one.
    pub rank: Option<usize>,
    /// The name under which the entrant was invited.
    pub name: String,
    /// Those that have ended.
    pub episodes: u64,
    /// Those among them that were finished idle, in part or whole.
    pub abandoned: u64,
    /// All its episodes have ended.
    pub finished: bool,
    /// Its mean result less the benchmark's, on its own markets.
    pub gain: Option<f64>,
    /// The lower end of the gain's 95% interval; null before two episodes have ended.
    pub ci_low: Option<f64>,
    /// The upper end of the gain's 95% interval; null before two episodes have ended.
    pub ci_high: Option<f64>,
    /// What a gambler who bet on it against the benchmark made of 1.
    pub evidence: f64,
    /// It has finished, its gain passes the t-test after Holm's correction, and it has `evidence_needed`.
    pub beats_benchmark: bool,
}

impl Leaderboard {
    pub(crate) fn new(
        terms: &Terms,
        game: &str,
        closed: bool,
        entrants: &[Entrant],
    ) -> Result<Self, ContestError> {
        let (mut standings, mut p_values) = (Vec::new(), Vec::new());
        for Entrant { name, store, .. } in entrants {
            let records = store.read(|tables| tables.episodes(name))?;
            let endings: Vec<_> = records.iter().filter_map(|record| record.ending).collect();
            let gain = Interval::of(endings.iter().map(|ending| ending.outcome.gain()));
            let standing = Standing::new(name, &endings, gain, terms.episodes);
            p_values.push(gain.p_value_of_gain().filter(|_| standing.finished));
            standings.push(standing);
        }
        let evidence_needed = ENOUGH_EVIDENCE * entrants.len().max(1) as f64;
        for (standing, p_value) in standings.iter_mut().zip(holm(&p_values)) {
            // One episode gives no interval, and there the evidence alone decides.
            standing.beats_benchmark = standing.finished
                && standing.gain > Some(0.0)
                && p_value.is_none_or(|p| p < SIGNIFICANCE)
                && standing.evidence >= evidence_needed;
        }
        rank(&mut standings);
        let (benchmark, unit) = benchmark_of(game);
        Ok(Self {
            format_version: FORMAT_VERSION,
            task_id: terms.task_id.clone(),
            simulated: true,
            episodes: terms.episodes,
            closed,
            conclusion: conclusion(&standings, &benchmark),
            benchmark,
            unit,
            evidence_needed,
            entrants: standings,
        })
    }
}

impl Standing {
    fn new(name: &str, endings: &[Ending], gain: Interval, all_episodes: u64) -> Self {
        let mut evidence = Evidence::default();
        endings.iter().for_each(|ending| evidence.extend(ending.outcome.log_wealths));
        Self {
            rank: None,
            name: name.to_owned(),
            episodes: endings.len() as u64,
            abandoned: endings.iter().filter(|ending| ending.idle_steps > 0).count() as u64,
            finished: endings.len() as u64 == all_episodes,
            gain: gain.mean,
            ci_low: gain.ci_low,
            ci_high: gain.ci_high,
            evidence: evidence.value(),
            beats_benchmark: false,
        }
    }
}

/// One who stops after a lucky episode stays below all who have finished.
fn rank(standings: &mut [Standing]) {
    let merit = |standing: &Standing| (standing.finished, standing.gain.unwrap_or(f64::MIN));
    standings.sort_by(|first, second| {
        let (first, second) = (merit(first), merit(second));
        second.0.cmp(&first.0).then(second.1.total_cmp(&first.1))
    });
    let mut ahead = 0;
    for equals in standings.chunk_by_mut(|first, second| merit(first) == merit(second)) {
        equals.iter_mut().for_each(|standing| standing.rank = standing.gain.map(|_| ahead + 1));
        ahead += equals.len();
    }
}

fn conclusion(standings: &[Standing], benchmark: &str) -> String {
    let marked = standings.iter().filter(|standing| standing.beats_benchmark);
    let marked: Vec<_> = marked.map(|standing| standing.name.as_str()).collect();
    let claim = match with_and(&marked) {
        Some(names) => format!("There is evidence that {names} beat {benchmark}"),
        None => format!("There is no evidence that any entrant beat {benchmark}"),
    };
    let unfinished = match standings.iter().filter(|standing| !standing.finished).count() {
        0 => String::new(),
        count => format!(
            " No mark is given yet to the {} with episodes left.",
            counted(count, "entrant")
        ),
    };
    format!(
        "{claim}, at 95% confidence after a correction for {}.{unfinished} Each played markets of its own, so a higher rank alone does not show that one is better than another.",
        counted(standings.len(), "entrant"),
    )
}
