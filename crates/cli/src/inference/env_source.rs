use std::sync::Arc;

use stocker_env::{Catalog, Game};
use stocker_rollout::{Agent, Local, Observer, RemoteServer, RolloutError, rollout};
use stocker_schema::ResetOptions;
use tokio_util::sync::CancellationToken;

/// Where episodes are played.
pub(super) enum EnvSource {
    InProcess(Arc<Catalog>),
    Server(RemoteServer),
}

impl EnvSource {
    /// Returns early, and without an error, if `abort` is cancelled.
    pub async fn play<G: Game>(
        &self,
        agent: &mut impl Agent<G::Protocol>,
        options: &ResetOptions,
        observer: &mut impl Observer<G::Protocol>,
        abort: &CancellationToken,
    ) -> Result<(), RolloutError> {
        let outcome = match self {
            Self::InProcess(catalog) => {
                let mut env = Local::<G>::new(Arc::clone(catalog));
                abort.run_until_cancelled(rollout(&mut env, agent, options, observer)).await
            }
            Self::Server(server) => {
                let mut env = server.session_for::<G::Protocol>();
                let outcome =
                    abort.run_until_cancelled(rollout(&mut env, agent, options, observer)).await;
                env.close().await;
                outcome
            }
        };
        outcome.unwrap_or(Ok(()))
    }
}
