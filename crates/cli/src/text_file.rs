use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use anyhow::{Context, ensure};

/// A user's file, or with `-` standard input. It may be UTF-16, as Windows PowerShell writes it.
pub(crate) fn read_text(path: &Path, most_bytes: u64) -> anyhow::Result<String> {
    let mut bytes = Vec::new();
    let mut read =
        |source: &mut dyn Read| source.take(most_bytes.saturating_add(1)).read_to_end(&mut bytes);
    let length = match path == Path::new("-") {
        true => read(&mut io::stdin()),
        false => File::open(path).and_then(|mut file| read(&mut file)),
    };
    let length = length.with_context(|| format!("cannot read {}", path.display()))?;
    ensure!(length as u64 <= most_bytes, "{} is longer than {most_bytes} bytes", path.display());
    // The mark at the start of such a file overrides the encoding that is named here.
    Ok(encoding_rs::UTF_8.decode(&bytes).0.into_owned())
}
