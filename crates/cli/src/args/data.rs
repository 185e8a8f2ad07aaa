use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Context;
use clap::Args;
use stocker_data::Files;
use stocker_env::{Catalog, Games, Settings};
use stocker_market::Dataset;

use super::variables;

#[derive(Debug, Args)]
pub(crate) struct DataArgs {
    /// A dataset folder to use instead of the bundled data
    #[arg(long, env = "STOCKER_DATA", value_name = "DIR")]
    pub data: Option<PathBuf>,
}

impl DataArgs {
    pub fn has_flag(&self) -> bool {
        variables::is_from_a_flag(self.data.as_ref(), "STOCKER_DATA")
    }

    pub fn catalog(&self, settings: Settings) -> anyhow::Result<Arc<Catalog>> {
        Ok(self.open(settings)?.0)
    }

    pub fn catalog_of(&self, games: Games, settings: Settings) -> anyhow::Result<Arc<Catalog>> {
        Ok(Arc::new(Catalog::with_games(self.read()?.0, settings, games)))
    }

    /// The catalog, and the files that it was made from.
    pub fn open(&self, settings: Settings) -> anyhow::Result<(Arc<Catalog>, Files)> {
        let (dataset, files) = self.read()?;
        Ok((Arc::new(Catalog::new(dataset, settings)), files))
    }

    fn read(&self) -> anyhow::Result<(Dataset, Files)> {
        let read = Files::read_or_bundle(self.data.as_deref())
            .and_then(|files| Ok((files.dataset()?, files)));
        read.context("the dataset cannot be opened")
    }
}
