//! The latest evaluation, in the shape of Stocker 0.1's training metrics.

use std::path::Path;
use std::sync::Arc;

use axum::Json;
use axum::extract::State;
use stocker_schema::round_to;
use stocker_schema::routes::{RunRow, TrainingMetrics};

use crate::app::App;
use crate::audience::Audience::OutsideContests;
use crate::error::ApiError;
use crate::openapi::Operation;
use crate::route::Route;

const TABLE: &str = "summary.csv";

pub(super) fn operations() -> Vec<Operation> {
    vec![
        Operation::new(
            Route::get(OutsideContests, "/training/metrics", metrics),
            "The latest evaluation in the runs folder",
        )
        .returns::<TrainingMetrics>(),
    ]
}

async fn metrics(State(app): State<Arc<App>>) -> Result<Json<TrainingMetrics>, ApiError> {
    let latest = tokio::task::spawn_blocking(move || latest_run(&app.config.runs_folder)).await;
    let (run_name, summary) =
        latest.map_err(|error| ApiError::Internal(error.to_string()))?.unzip();
    let summary: Vec<RunRow> = summary.unwrap_or_default();
    let alpha =
        summary.iter().fold(0.0, |sum, row| sum + row.alpha_pct) / summary.len().max(1) as f64;
    Ok(Json(TrainingMetrics {
        status: if run_name.is_some() { "completed" } else { "no_runs" },
        run_name,
        summary,
        mean_alpha_pct: round_to(alpha, 2),
        reward_curve_png: None,
        portfolio_curve_png: None,
    }))
}

/// The newest run that can be read: `folder` itself, or a folder in it.
fn latest_run(folder: &Path) -> Option<(String, Vec<RunRow>)> {
    let folders = folder
        .read_dir()
        .ok()?
        .filter_map(|entry| Some(entry.ok()?.path()))
        .chain([folder.to_owned()]);
    let mut runs: Vec<_> = folders
        .filter_map(|run| Some((run.join(TABLE).metadata().ok()?.modified().ok()?, run)))
        .collect();
    runs.sort();
    runs.into_iter().rev().find_map(|(_, run)| {
        let rows = csv::Reader::from_path(run.join(TABLE))
            .and_then(|table| table.into_deserialize().collect());
        let rows = rows
            .inspect_err(|error| tracing::warn!("passing over the run in {run:?}: {error}"))
            .ok()?;
        Some((run.file_name().unwrap_or_default().to_string_lossy().into_owned(), rows))
    })
}
