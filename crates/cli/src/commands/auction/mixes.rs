//! Who plays in an experiment: mixes that are named, read from a file, or made by a design.

use std::path::{Path, PathBuf};

use anyhow::{Context, bail, ensure};
use clap::ArgGroup;
use stocker_auction::{Mix, Refused, Strategy};
use stocker_eval::experiment::Trial;

use crate::text_file::read_text;

const LONGEST_FILE: u64 = 1 << 20;

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Traders", group = ArgGroup::new("design").multiple(true).args(["balanced", "one_in_many"]))]
pub(super) struct MixArgs {
    /// The robots on each side. Repeat it for more mixes [default: zic:10,zip:10]
    #[arg(long, value_name = "MIX")]
    traders: Vec<Mix>,
    /// A file with one such mix on each line
    #[arg(long, value_name = "FILE")]
    mixes: Option<PathBuf>,
    /// The first robot against each of the others, half and half
    #[arg(long, value_name = "A,B", value_delimiter = ',', action = clap::ArgAction::Set)]
    balanced: Vec<Strategy>,
    /// One of the first robot a side, among each of the others. Each session is also played without it
    #[arg(long, value_name = "A,B", value_delimiter = ',', action = clap::ArgAction::Set)]
    one_in_many: Vec<Strategy>,
    /// How many traders a side those two designs have
    #[arg(long, value_name = "N", default_value_t = 20, value_parser = clap::value_parser!(u16).range(2..), requires = "design")]
    size: u16,
}

impl MixArgs {
    pub fn trials(&self) -> anyhow::Result<Vec<Trial>> {
        let listed = self.mixes.as_deref().map(read_mixes).transpose()?.unwrap_or_default();
        let mut trials: Vec<_> =
            self.traders.iter().cloned().chain(listed).map(Trial::from).collect();
        ensure!(
            self.balanced.is_empty() || self.size.is_multiple_of(2),
            "--balanced needs an even --size"
        );
        trials.extend(self.design("--balanced", &self.balanced, Trial::balanced)?);
        trials.extend(self.design("--one-in-many", &self.one_in_many, Trial::one_in_many)?);
        if trials.is_empty() {
            trials.push(Mix::usual().into());
        }
        Ok(trials)
    }

    fn design(
        &self,
        flag: &'static str,
        robots: &[Strategy],
        trial: fn(Strategy, Strategy, usize) -> Result<Trial, Refused>,
    ) -> anyhow::Result<Vec<Trial>> {
        match robots {
            [] => Ok(Vec::new()),
            [_] => bail!("{flag} needs two robots or more, such as dtx,zip"),
            [first, rivals @ ..] => rivals
                .iter()
                .map(|rival| trial(*first, *rival, self.size.into()).context(flag))
                .collect(),
        }
    }
}

/// `#` begins a comment. A spreadsheet's quotes, and its rows of empty cells, are passed over.
fn read_mixes(path: &Path) -> anyhow::Result<Vec<Mix>> {
    let text = read_text(path, LONGEST_FILE)?.replace("\r\n", "\n").replace('"', "");
    let lines = text.split(['\n', '\r']).map(|line| line.split('#').next().unwrap_or_default());
    let lines = (1..)
        .zip(lines)
        .filter(|(_, line)| !line.chars().all(|c| c.is_whitespace() || ",;".contains(c)));
    let read = |(number, line): (usize, &str)| {
        line.parse().with_context(|| format!("{}, line {number}", path.display()))
    };
    let mixes = lines.map(read).collect::<anyhow::Result<Vec<_>>>()?;
    ensure!(!mixes.is_empty(), "{} has no mix, such as zic:10,zip:10", path.display());
    Ok(mixes)
}
