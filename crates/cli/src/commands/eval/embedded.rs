//! `stocker eval` within another program. It takes the same flags, so that the two cannot drift apart.

use std::ffi::OsString;
use std::sync::Arc;

use stocker_data::Files;
use stocker_env::{Catalog, Settings};
use tokio_util::sync::CancellationToken;

use super::args::Args;
use super::stages::{Finished, Host, evaluate};
use crate::args::variables;

#[derive(Debug)]
pub struct Request(Args);

impl Request {
    pub fn parse(flags: Vec<OsString>) -> anyhow::Result<Self> {
        variables::parse_embedded(flags).map(Self)
    }

    /// Blocks until the results are in the folder, or until `stop`. Without `data`, the flags choose it.
    /// Returns how many episodes had been begun before.
    pub fn run(
        self,
        data: Option<(Arc<Catalog>, Files)>,
        host: Host,
        stop: &CancellationToken,
    ) -> anyhow::Result<usize> {
        let (catalog, files) = data.map_or_else(|| self.0.data.open(Settings::default()), Ok)?;
        let finished = tokio::runtime::Runtime::new()?.block_on(evaluate(
            &self.0,
            catalog,
            &files,
            Some(host),
            stop,
        ));
        let Finished { answered, resumed, .. } = finished?;
        answered?;
        Ok(resumed)
    }
}
