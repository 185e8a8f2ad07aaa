//! OpenEnv's task-listing routes.

use std::sync::Arc;

use axum::Json;
use axum::extract::{FromRequestParts, State};
use axum::http::request::Parts;
use serde_json::{Value, json};
use stocker_schema::routes::{OneTask, SplitInfo, TaskCount, TaskList, TaskQuery};
use stocker_schema::{Invalid, Split, TaskInfo};

use super::NAME;
use crate::app::App;
use crate::audience::Audience::{OutsideContests, Visitors};
use crate::body::Body;
use crate::error::ApiError;
use crate::lanes::MEDIUM;
use crate::openapi::Operation;
use crate::route::Route;

pub(super) fn operations() -> Vec<Operation> {
    let of_an_environment = [
        Operation::new(Route::get(OutsideContests, "/{env_name}/splits", splits), "The splits")
            .returns::<Vec<SplitInfo>>(),
        Operation::new(Route::post(OutsideContests, "/{env_name}/tasks", tasks), "A split's tasks")
            .takes::<TaskQuery>()
            .returns::<TaskList>(),
        Operation::new(
            Route::post(OutsideContests, "/{env_name}/num_tasks", count),
            "How many tasks a split has",
        )
        .takes::<TaskQuery>()
        .returns::<TaskCount>(),
        Operation::new(
            Route::post(OutsideContests, "/{env_name}/task", task),
            "One of a split's tasks",
        )
        .takes::<TaskQuery>()
        .returns::<OneTask>(),
        Operation::new(
            Route::post(OutsideContests, "/{env_name}/task_range", range),
            "A slice of a split's tasks",
        )
        .takes::<TaskQuery>()
        .returns::<TaskList>(),
    ];
    let name_it = |operation: Operation| {
        let schema =
            json!({"type": "string", "enum": [NAME], "description": "The only environment."});
        operation
            .parameter("path", "env_name", true, schema)
            .status(404, "There is no such environment")
    };
    let environments = Operation::new(
        Route::get(Visitors, "/list_environments", async || Json([NAME])),
        "The environments served",
    );
    [environments.returns::<Vec<String>>()]
        .into_iter()
        .chain(of_an_environment.map(name_it))
        .collect()
}

/// Proof that the path begins with this environment's name.
struct OurName;

impl<S: Sync> FromRequestParts<S> for OurName {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, ApiError> {
        let is_ours =
            parts.uri.path().split('/').nth(1).is_some_and(|name| name.eq_ignore_ascii_case(NAME));
        is_ours
            .then_some(Self)
            .ok_or_else(|| ApiError::NotFound(format!("env_name: must be {NAME}")))
    }
}

async fn listed(app: &App, body: &Body) -> Result<(TaskQuery, Vec<TaskInfo>), ApiError> {
    let query = body.json(TaskQuery::from_json)?;
    let list = || {
        app.config
            .catalog
            .split_tasks(query.split)
            .filter(|task| query.filter.admits(task))
            .collect()
    };
    let tasks = app.sessions.lanes.run(MEDIUM, list).await;
    Ok((query, tasks))
}

async fn splits(_: OurName) -> Json<[SplitInfo; 3]> {
    Json(Split::ALL.map(|split| SplitInfo { name: split, kind: split }))
}

async fn tasks(
    State(app): State<Arc<App>>,
    _: OurName,
    body: Body,
) -> Result<Json<TaskList>, ApiError> {
    Ok(Json(TaskList { tasks: listed(&app, &body).await?.1, env_name: NAME }))
}

async fn count(
    State(app): State<Arc<App>>,
    _: OurName,
    body: Body,
) -> Result<Json<TaskCount>, ApiError> {
    Ok(Json(TaskCount { num_tasks: listed(&app, &body).await?.1.len() }))
}

async fn task(
    State(app): State<Arc<App>>,
    _: OurName,
    body: Body,
) -> Result<Json<OneTask>, ApiError> {
    let (query, tasks) = listed(&app, &body).await?;
    let missing =
        || ApiError::in_body(Invalid::value("missing", "is required", Value::Null).under("index"));
    let index = query.index.ok_or_else(missing)?;
    let task = usize::try_from(index).ok().and_then(|index| tasks.get(index)).cloned();
    let outside =
        || ApiError::BadRequest(format!("index: must be at least 0 and below {}", tasks.len()));
    Ok(Json(OneTask { task: task.ok_or_else(outside)? }))
}

async fn range(
    State(app): State<Arc<App>>,
    _: OurName,
    body: Body,
) -> Result<Json<TaskList>, ApiError> {
    let (query, tasks) = listed(&app, &body).await?;
    let length = tasks.len() as i64;
    let place = |at: i64| (if at < 0 { at + length } else { at }).clamp(0, length) as usize;
    let (start, stop) = (place(query.start.unwrap_or(0)), place(query.stop.unwrap_or(length)));
    Ok(Json(TaskList { tasks: tasks.into_iter().take(stop).skip(start).collect(), env_name: NAME }))
}
