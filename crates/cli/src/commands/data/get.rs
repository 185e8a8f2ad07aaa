use std::fs::File;
use std::path::PathBuf;

use anyhow::Context;
use stocker_import::get::{Download, RECIPES, Recipe, download};
use stocker_import::{Destination, Saved};
use stocker_net::web_url;
use stocker_schema::text::one_line;
use tokio_util::sync::CancellationToken;

use super::print_saved;
use crate::args::one_of;
use crate::process::{Stopped, note, print};
use crate::report::bytes_bar;

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    #[arg(value_name = "NAME", value_parser = one_of(RECIPES, |recipe: &Recipe| recipe.name))]
    recipe: &'static Recipe,
    /// A new folder for the dataset
    #[arg(long, env = "STOCKER_DATA", value_name = "DIR")]
    data: PathBuf,
    /// The archive as a .tar.gz file, or another URL of it [default: its address on GitHub]
    #[arg(long, value_name = "ARCHIVE")]
    from: Option<PathBuf>,
}

pub(super) async fn run(
    Args { recipe, data, from }: Args,
    stop: &CancellationToken,
) -> anyhow::Result<()> {
    recipe.check_folder(&data)?;
    let Recipe { name, repository, commit, terms, .. } = recipe;
    note(format_args!(
        "Source: {name}, from github.com/{repository} at {}\nTerms:  {terms}",
        &commit[..10]
    ));
    let read = async {
        let Download { length, bytes } = open(from.unwrap_or_else(|| recipe.url().into())).await?;
        let bar = bytes_bar(length);
        anyhow::Ok(tokio::task::spawn_blocking(move || recipe.read(bar.wrap_read(bytes))).await??)
    };
    let (batch, notes) = stop
        .run_until_cancelled(read)
        .await
        .ok_or(Stopped::Interrupted)?
        .context("nothing was saved")?;
    let destination = Destination { folder: &data, from_bundle: false, replace: false };
    let Saved { summary, warnings } = batch.save(destination).context("nothing was saved")?;
    print_saved(&data, &summary)?;
    notes.iter().try_for_each(|line| print(format_args!("note: {line}")))?;
    if !warnings.is_empty() {
        print("note: The source has some gaps or odd bars, which `stocker data check` lists.")?;
    }
    Ok(print(
        "note: The companies' names, sectors and aliases in manifest.toml are model-labelled.",
    )?)
}

async fn open(from: PathBuf) -> anyhow::Result<Download> {
    if let Some(url) = from.to_str().and_then(web_url) {
        return Ok(download(&url).await?);
    }
    let name = || one_line(&from.to_string_lossy());
    anyhow::ensure!(!from.is_dir(), "{} is a folder; give the .tar.gz file itself", name());
    let file = File::open(&from).with_context(name)?;
    let length = file.metadata().ok().map(|metadata| metadata.len()).filter(|length| *length > 0);
    Ok(Download { length, bytes: Box::new(file) })
}
