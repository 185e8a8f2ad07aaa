//! The HTTP routes, one module for each resource.

mod about;
mod corpus;
mod council;
mod docs;
mod episode;
mod schema;
mod tasks;
mod training;

use std::sync::Arc;

use axum::routing::{MethodRouter, get};
use stocker_schema::routes::SessionClosed;

use crate::app::App;
use crate::openapi::Operation;
use crate::{mcp, socket, web};

const NAME: &str = "stocker";
const DESCRIPTION: &str = "Trade one stock on daily bars. The reward is the growth of your wealth.";

fn operations() -> Vec<Operation> {
    let mcp = vec![
        Operation::post("/mcp", mcp::post, "MCP, in OpenEnv's dialect or the standard one")
            .takes::<mcp::Request>()
            .in_session()
            .returns::<mcp::Response>()
            .status(202, "The request was a notification")
            .status(404, "Mcp-Session-Id names no live session"),
        Operation::delete("/mcp", mcp::close_session, "End the session that Mcp-Session-Id names")
            .returns::<SessionClosed>()
            .status(404, "Mcp-Session-Id names no live session"),
    ];
    let groups = [
        episode::operations(),
        council::operations(),
        mcp,
        tasks::operations(),
        corpus::operations(),
        training::operations(),
        about::operations(),
    ];
    groups.into_iter().flatten().collect()
}

/// Every route. A path with several methods may be listed for each.
pub(crate) fn all() -> Vec<(&'static str, MethodRouter<Arc<App>>)> {
    let described = operations().into_iter().map(|operation| (operation.path, operation.handler));
    let sockets = [("/ws", get(socket::openenv)), ("/mcp", get(socket::mcp))];
    described.chain(docs::routes()).chain(web::routes()).chain(sockets).collect()
}
