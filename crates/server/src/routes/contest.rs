//! What anyone may know of a contest.

use std::sync::Arc;

use axum::Json;
use axum::extract::State;
use stocker_contest::{Announcement, Leaderboard};

use crate::app::App;
use crate::audience::Audience::Visitors;
use crate::error::ApiError;
use crate::extract::Sender;
use crate::hall::Hall;
use crate::openapi::Operation;
use crate::route::Route;

const NO_CONTEST: &str = "this server hosts no contest";

pub(super) fn operations() -> Vec<Operation> {
    vec![
        Operation::new(
            Route::get(Visitors, "/contest", announcement),
            "The contest's terms, its secret's hash, and after the close its secret",
        )
        .returns::<Announcement>()
        .status(404, NO_CONTEST),
        Operation::new(
            Route::get(Visitors, "/leaderboard", leaderboard),
            "The entrants, by their gain over the benchmark",
        )
        .returns::<Leaderboard>()
        .status(404, NO_CONTEST),
    ]
}

fn hall(app: &App) -> Result<&Hall, ApiError> {
    app.hall.as_ref().ok_or_else(|| ApiError::NotFound(NO_CONTEST.to_owned()))
}

async fn announcement(
    State(app): State<Arc<App>>,
    Sender(pass): Sender,
) -> Result<Json<Announcement>, ApiError> {
    let mut announcement = hall(&app)?.announcement(&app.sessions).await?;
    if let Some(entrant) = pass.as_ref().and_then(|pass| pass.desk.entrant()) {
        announcement.you = Some(app.sessions.lanes.run_with_disk(0, || entrant.progress()).await?);
    }
    Ok(Json(announcement))
}

async fn leaderboard(State(app): State<Arc<App>>) -> Result<Json<Arc<Leaderboard>>, ApiError> {
    Ok(Json(hall(&app)?.leaderboard(&app.sessions).await?))
}
