//! Whether each specialist's votes foretell anything, and whether its confidence means anything.

use serde::Serialize;
use stocker_schema::Specialist;

use crate::stats::{mean, rank_correlation};

/// Specialists are asked about the next five days.
pub(super) const HORIZON: usize = 5;
const CONFIDENCE_BANDS: i16 = 4;

/// Each day's votes, with the return that followed.
#[derive(Debug, Default)]
pub(super) struct VoteOutcomes {
    pub seats: Vec<Specialist>,
    /// Day after day, one for each seat.
    votes: Vec<[i16; 2]>,
    later_returns: Vec<f64>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct SpecialistFigures {
    pub name: Specialist,
    /// Those with a confidence above 0 and five more days in their episode.
    pub votes: usize,
    /// Of the signal with the next five days' return.
    pub rank_correlation: Option<f64>,
    pub calibration: Vec<Calibration>,
}

/// The votes within one band of confidence that named a direction.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Calibration {
    pub confidence_up_to: f64,
    pub votes: usize,
    pub mean_confidence: Option<f64>,
    /// How often the price went that way.
    pub hit_rate: Option<f64>,
}

impl VoteOutcomes {
    pub fn of(seats: Vec<Specialist>) -> Self {
        Self { seats, ..Self::default() }
    }

    /// The votes of the last days have no later return.
    pub fn push(&mut self, votes: &[Vec<[i16; 2]>], later_returns: impl Iterator<Item = f64>) {
        for (row, later) in votes.iter().zip(later_returns) {
            self.votes.extend(row);
            self.later_returns.push(later);
        }
    }

    pub fn figures(&self) -> Vec<SpecialistFigures> {
        (0..self.seats.len()).map(|seat| self.figures_of(seat)).collect()
    }

    fn figures_of(&self, seat: usize) -> SpecialistFigures {
        let own = self.votes.iter().copied().skip(seat).step_by(self.seats.len());
        let votes = own
            .zip(self.later_returns.iter().copied())
            .filter(|([_, confidence], _)| *confidence > 0);
        let pairs: Vec<_> =
            votes.clone().map(|([signal, _], later)| (f64::from(signal), later)).collect();
        let band = |band: i16| {
            let width = 1000 / CONFIDENCE_BANDS;
            let within = votes.clone().filter(|([signal, confidence], _)| {
                *signal != 0 && (confidence - 1) / width == band
            });
            Calibration {
                confidence_up_to: f64::from(band + 1) / f64::from(CONFIDENCE_BANDS),
                votes: within.clone().count(),
                mean_confidence: mean(
                    within.clone().map(|([_, confidence], _)| f64::from(confidence) / 1000.0),
                ),
                hit_rate: mean(
                    within.map(|([signal, _], later)| f64::from(f64::from(signal) * later > 0.0)),
                ),
            }
        };
        let calibration = (0..CONFIDENCE_BANDS).map(band).collect();
        SpecialistFigures {
            name: self.seats[seat],
            votes: pairs.len(),
            rank_correlation: rank_correlation(&pairs),
            calibration,
        }
    }
}
