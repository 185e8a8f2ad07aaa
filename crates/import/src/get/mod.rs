//! Whole public datasets, each read from one pinned archive as it streams by.

mod archive;
mod download;
mod recipe;
mod sp500;
mod stockbench;
mod stocknet;

use std::io::Read;
use std::path::Path;

use stocker_data::Files;
use stocker_schema::text::one_line;

use self::archive::Archive;
pub use self::download::{Download, download};
use self::recipe::Contents;
pub use self::recipe::Recipe;
use crate::batch::Batch;
use crate::error::ImportError;
use crate::manifest;

pub static RECIPES: [&Recipe; 3] = [&stockbench::RECIPE, &stocknet::RECIPE, &sp500::RECIPE];

impl Recipe {
    /// Fails unless `folder` has no dataset, or has the one that this recipe makes.
    pub fn check_folder(&self, folder: &Path) -> Result<(), ImportError> {
        let files = Files::read(folder)?;
        if files.is_empty() || files.manifest_text()?.contains(self.commit) {
            return Ok(());
        }
        let folder = one_line(&folder.to_string_lossy());
        Err(ImportError::Refused(format!(
            "{folder} holds another dataset; choose a new folder with --data"
        )))
    }

    /// Reads a `.tar.gz` to its end. Returns the rows, and notes on what was left out or assumed.
    pub fn read(&self, archive: impl Read) -> Result<(Batch, Vec<String>), ImportError> {
        let contents = (self.read)(Archive::new(Box::new(archive), self.commit));
        let Contents { mut batch, notes } = contents.map_err(|problem| {
            ImportError::Refused(format!(
                "{problem}\nThe archive of {} is at {}",
                self.name,
                self.url()
            ))
        })?;
        batch.manifest = Some(format!(
            "# From github.com/{} at {}.\n# {}\n# The names, sectors and aliases below are model-labelled.\n{}\n{}",
            self.repository,
            self.commit,
            self.terms,
            manifest::blank(),
            self.manifest
        ));
        Ok((batch, notes))
    }
}
