use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, bail};
use stocker_council::CouncilConfig;

use crate::process::note;

#[derive(Debug, clap::Subcommand)]
pub(crate) enum Command {
    /// Write the built-in council and its prompts into a folder, to edit
    Init {
        #[arg(value_name = "DIR")]
        folder: PathBuf,
    },
}

pub(crate) fn run(Command::Init { folder }: &Command) -> anyhow::Result<()> {
    let files: Vec<_> =
        CouncilConfig::starter_files().map(|(path, text)| (folder.join(path), text)).collect();
    if let Some((path, _)) = files.iter().find(|(path, _)| path.exists()) {
        bail!("{} exists already, so nothing was written; choose another folder", path.display());
    }
    for (path, text) in &files {
        write_new(path, text).with_context(|| format!("cannot write {}", path.display()))?;
    }
    let file = files[0].0.display();
    note(format_args!(
        "Edit {file} and the prompts beside it. Then play it, and compare it with the built-in council:\n  \
         stocker-inference --council {file}\n  \
         stocker eval --policy council council@{file} --task sim_easy --episodes 20 --out runs/councils"
    ));
    Ok(())
}

fn write_new(path: &Path, text: &str) -> std::io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    File::create_new(path)?.write_all(text.as_bytes())
}
