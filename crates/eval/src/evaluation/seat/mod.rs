//! Measures an evaluation in an auction's seat. There is no capital, so its unit is profit, and its
//! benchmarks are the robots in that same seat.

mod replay;
mod summary;
mod tables;

use serde_json::json;
use stocker_policy::Parameters;

use self::summary::SeatSummary;
use super::digest::Digest;
use super::manifest::Manifest;
use super::run::Run;
use crate::error::EvalError;
use crate::folder::RunFolder;
use crate::page::Page;

/// Fails for a flag that would change nothing.
pub(super) fn check_flags(Manifest { spec, chart, .. }: &Manifest) -> Result<(), EvalError> {
    let flags = [
        ("--ablate", spec.ablate),
        ("--walk-forward", spec.walk_forward),
        ("--trials", spec.trials.is_some()),
        ("--margin", spec.margin != 0.0),
        ("--params", spec.parameters != Parameters::default()),
        ("--chart", *chart),
    ];
    let given = flags.into_iter().find(|(_, is_given)| *is_given);
    given.map_or(Ok(()), |(flag, _)| {
        Err(EvalError::Refused(format!("{flag} has no meaning in an auction")))
    })
}

pub(super) fn finish(
    run: &Run<'_>,
    folder: &RunFolder,
    is_stopped: &dyn Fn() -> bool,
) -> Result<Digest, EvalError> {
    let names: Vec<_> = run.standing.all_policies().iter().map(ToString::to_string).collect();
    let summary = SeatSummary::new(run, &replay::replay(run, &names, folder, is_stopped)?);
    let sections = tables::sections(&summary);
    let opening = (include_str!("report.html"), json!({"summary": summary}));
    Page { title: "evaluation", opening, sections: &sections, manifest: run.manifest }
        .write(folder)?;
    folder.write_summary(&summary)?;
    let SeatSummary { evaluated, warnings, conclusion, failed, gate, .. } = summary;
    Ok(Digest { evaluated, sections, warnings, conclusion, failed, gate })
}
