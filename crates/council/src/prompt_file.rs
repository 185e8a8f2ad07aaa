//! Prompt files: Markdown with optional YAML front matter.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use stocker_net::SetupError;
use yaml_serde::Mapping;

use crate::answer_form::AnswerForm;

/// What to mend in a prompt file.
#[derive(Debug, thiserror::Error)]
pub(crate) enum PromptFileError {
    #[error(transparent)]
    Io(#[from] std::io::Error),
    #[error("it is empty")]
    Empty,
    #[error("the front matter has no closing ---")]
    Unclosed,
    #[error("front matter: {0}")]
    Yaml(#[from] yaml_serde::Error),
    #[error("front matter: max_tokens must be 1 or more")]
    MaxTokens,
    #[error("front matter: temperature must be 0 or more, or null")]
    Temperature,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct FrontMatter {
    #[serde(rename = "description")]
    _description: String,
    /// A system message. Without one, some chat templates put in their own and some servers do not.
    pub system: Option<String>,
    pub max_tokens: u32,
    /// `null` leaves it to the server.
    pub temperature: Option<f64>,
    /// Only one stock's moderator has a choice.
    pub answer: Option<AnswerForm>,
}

impl Default for FrontMatter {
    fn default() -> Self {
        Self {
            _description: String::new(),
            system: None,
            max_tokens: 256,
            temperature: Some(0.2),
            answer: None,
        }
    }
}

impl FrontMatter {
    /// Each setting is that of the last file that has it. They are returned as a file has them, too.
    pub fn of<'a>(
        files: impl Iterator<Item = &'a PromptFile>,
    ) -> Result<(Self, String), PromptFileError> {
        let settings: Mapping = files.flat_map(|file| file.settings.clone()).collect();
        let text = format!("---\n{}---\n", yaml_serde::to_string(&settings)?);
        Ok((yaml_serde::from_value(settings.into())?, text))
    }
}

#[derive(Debug)]
pub(crate) struct PromptFile {
    /// `None` if it is built in.
    pub path: Option<PathBuf>,
    /// The whole file, however it was saved.
    pub text: String,
    settings: Mapping,
    pub body: String,
}

impl PromptFile {
    pub fn parse(text: &str) -> Result<Self, PromptFileError> {
        let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
        let (yaml, body) = match text.trim_start().strip_prefix("---") {
            Some(rest) => rest.split_once("\n---").ok_or(PromptFileError::Unclosed)?,
            None if text.trim().is_empty() => return Err(PromptFileError::Empty),
            None => ("", text.as_str()),
        };
        // Read from the text, an error names its key and its line.
        let own: Option<FrontMatter> = yaml_serde::from_str(yaml)?;
        let FrontMatter { max_tokens, temperature, .. } = own.unwrap_or_default();
        if max_tokens == 0 {
            return Err(PromptFileError::MaxTokens);
        }
        if temperature.is_some_and(|temperature| !(0.0..f64::INFINITY).contains(&temperature)) {
            return Err(PromptFileError::Temperature);
        }
        let settings: Option<Mapping> = yaml_serde::from_str(yaml)?;
        let (settings, body) = (settings.unwrap_or_default(), body.trim().to_owned());
        Ok(Self { path: None, settings, body, text })
    }

    pub fn read(path: &Path) -> Result<Self, SetupError> {
        let text = std::fs::read_to_string(path).map_err(PromptFileError::Io);
        let file = text.and_then(|text| Self::parse(&text));
        let file = file.map_err(|problem| refusal(path.display(), problem))?;
        Ok(Self { path: Some(path.to_owned()), ..file })
    }

    /// Whether it has front matter that is more than a description.
    pub fn has_settings(&self) -> bool {
        self.settings.keys().any(|key| key != "description")
    }

    pub fn sets_the_answer(&self) -> bool {
        self.settings.get("answer").is_some_and(|form| !form.is_null())
    }
}

/// The files of `folder` that have one of `names`. One that only seems meant as a prompt is refused.
pub(crate) fn read_folder(
    folder: &Path,
    names: &[&str],
) -> Result<BTreeMap<String, PromptFile>, SetupError> {
    let listed = || names.iter().map(|name| format!("{name}.md")).collect::<Vec<_>>().join(", ");
    let mut files = BTreeMap::new();
    for entry in folder.read_dir().map_err(|error| refusal(folder.display(), error))? {
        let path = entry.map_err(|error| refusal(folder.display(), error))?.path();
        let file = path.file_name().unwrap_or_default().to_string_lossy();
        let lower_case = file.to_lowercase();
        let is_text = [".md", ".markdown", ".txt"].iter().any(|end| lower_case.ends_with(end));
        let meant =
            names.iter().find(|name| is_text && lower_case.starts_with(&format!("{name}.")));
        let problem = match meant {
            Some(name) if file == format!("{name}.md") => {
                files.insert((*name).to_owned(), PromptFile::read(&path)?);
                continue;
            }
            Some(name) if !folder.join(format!("{name}.md")).exists() => {
                format!("to be used, it must be named {name}.md")
            }
            _ if file.starts_with('.') || file == "README.md" || !file.ends_with(".md") => continue,
            _ => format!("unknown name; the prompts are {}", listed()),
        };
        return Err(refusal(path.display(), problem));
    }
    if files.is_empty() {
        return Err(refusal(folder.display(), format!("the folder holds none of {}", listed())));
    }
    Ok(files)
}

pub(crate) fn refusal(file: impl Display, problem: impl Display) -> SetupError {
    SetupError::Prompt { file: file.to_string(), problem: problem.to_string() }
}
