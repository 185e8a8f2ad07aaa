use super::report::sections;
use super::run::Failure;
use super::summary::Summary;
use super::verdict::Gate;
use crate::page::section::Section;

/// What a command says of a finished evaluation, in any game. `summary.json` has the figures.
#[derive(Clone, Debug)]
pub struct Digest {
    pub evaluated: String,
    pub sections: Vec<Section>,
    pub warnings: Vec<String>,
    pub conclusion: String,
    pub failed: Vec<Failure>,
    pub gate: Option<Gate>,
}

impl From<Summary> for Digest {
    fn from(summary: Summary) -> Self {
        let sections = sections(&summary);
        let Summary { evaluated, warnings, conclusion, failed, gate, .. } = summary;
        Self { evaluated, sections, warnings, conclusion, failed, gate }
    }
}
