//! The HTTP routes, one module for each resource.

mod about;
mod contest;
mod corpus;
mod council;
mod docs;
mod episode;
mod in_words;
mod replay;
mod schema;
mod tasks;
mod training;

use stocker_env::Games;
use stocker_schema::routes::SessionClosed;

use crate::audience::Audience::Players;
use crate::openapi::Operation;
use crate::route::Route;
use crate::{mcp, socket, web};

const NAME: &str = "stocker";
const DESCRIPTION: &str = "Trade one stock on daily bars. The reward is the growth of your wealth.";

/// They describe the actions of `game`.
fn operations(game: &str) -> Vec<Operation> {
    let mcp = vec![
        Operation::new(
            Route::post(Players, "/mcp", mcp::post),
            "MCP, in OpenEnv's dialect or the standard one",
        )
        .takes::<mcp::Request>()
        .in_session()
        .returns::<mcp::Response>()
        .status(202, "The request was a notification")
        .status(404, "Mcp-Session-Id names no live session"),
        Operation::new(
            Route::delete(Players, "/mcp", mcp::close_session),
            "End the session that Mcp-Session-Id names",
        )
        .returns::<SessionClosed>()
        .status(404, "Mcp-Session-Id names no live session"),
    ];
    let groups = [
        episode::operations(game),
        contest::operations(),
        council::operations(game),
        replay::operations(),
        mcp,
        tasks::operations(),
        corpus::operations(),
        training::operations(),
        about::operations(),
    ];
    groups.into_iter().flatten().collect()
}

/// Every route. A path with several methods may be listed for each.
pub(crate) fn all() -> Vec<Route> {
    let described =
        operations(Games::built_in().default_game()).into_iter().map(|operation| operation.route);
    let sockets =
        [Route::get(Players, "/ws", socket::openenv), Route::get(Players, "/mcp", socket::mcp)];
    described.chain(docs::routes()).chain(web::routes()).chain(sockets).collect()
}
