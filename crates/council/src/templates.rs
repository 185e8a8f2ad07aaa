//! The prompts' texts and settings: the built-in ones, changed by a user's files, and each tried once.

use std::collections::BTreeMap;
use std::error::Error;
use std::path::Path;

use minijinja::{Environment, UndefinedBehavior};
use serde::Serialize;
use stocker_llm::sha256;
use stocker_net::SetupError;
use stocker_schema::auction::AuctionObservation;
use stocker_schema::portfolio::PortfolioObservation;
use stocker_schema::{MarketObservation, MarketView, Order, Specialist};

use crate::answer_form::AnswerForm;
use crate::config::CouncilConfig;
use crate::error::CouncilError;
use crate::evidence::{self, Placeholders};
use crate::probe::Candidates;
use crate::prompt_file::{FrontMatter, PromptFile, read_folder, refusal};
use crate::prompt_names::{AUCTION_TRADER, BUILT_IN, DEBATE, MEMORY, PORTFOLIO_MODERATOR, SHARED};
use crate::question::Role;
use crate::{allocation, debate, memory, quoting, risk};

#[derive(Debug)]
pub(crate) struct Templates {
    texts: Environment<'static>,
    prompts: BTreeMap<&'static str, Loaded>,
}

#[derive(Debug)]
pub(crate) struct Loaded {
    pub settings: FrontMatter,
    /// Of the files that it was made from.
    pub sha256: String,
    pub text: PromptText,
}

/// Joined, these are a file that gives the same prompt, whatever files it was made from.
#[derive(Clone, Debug, Serialize)]
pub struct PromptText {
    pub front_matter: String,
    pub body: String,
}

impl Templates {
    /// The files that `config` names outrank those of `folder`.
    pub fn load(folder: Option<&Path>, config: &CouncilConfig) -> Result<Self, SetupError> {
        let (users, seats) = (users_files(folder, config)?, &config.procedure.seats);
        let mut texts = Environment::new();
        texts.set_undefined_behavior(UndefinedBehavior::Strict);
        let mut templates = Self { texts, prompts: BTreeMap::new() };
        let mut all = BTreeMap::from_iter(seats.iter().map(|seat| (seat.as_str(), None)));
        all.extend(BUILT_IN.map(|(name, text)| (name, Some(text))));
        for (name, built_in) in all {
            let is_a_seat = seats.iter().any(|seat| seat.as_str() == name);
            let (shared, own) = (users.get(SHARED).filter(|_| is_a_seat), users.get(name));
            templates.add(name, built_in, shared, own).map_err(|problem| {
                match own.and_then(|file| file.path.as_ref()) {
                    Some(path) => refusal(path.display(), problem),
                    None => refusal(format!("{name}.md"), problem),
                }
            })?;
        }
        Ok(templates)
    }

    pub fn get(&self, name: &str) -> Option<&Loaded> {
        self.prompts.get(name)
    }

    pub fn all(&self) -> BTreeMap<&'static str, &PromptText> {
        self.prompts.iter().map(|(name, prompt)| (*name, &prompt.text)).collect()
    }

    pub fn render(&self, name: &str, values: &Placeholders) -> Result<String, CouncilError> {
        let text = self.texts.get_template(name).and_then(|template| template.render(values));
        text.map_err(|error| CouncilError::Prompt(error.to_string()))
    }

    /// The system message of a prompt that has one of its own.
    pub fn render_system(&self, name: &str, values: &Placeholders) -> Result<String, CouncilError> {
        self.render(&system_of(name), values)
    }

    /// A user's file without text changes only settings. Its own outrank those of the `shared` file.
    fn add(
        &mut self,
        name: &'static str,
        built_in: Option<&str>,
        shared: Option<&PromptFile>,
        users: Option<&PromptFile>,
    ) -> Result<(), Box<dyn Error>> {
        let built_in = built_in.map(PromptFile::parse).transpose()?;
        let replacement = users.filter(|file| !file.body.is_empty());
        let kept = built_in.as_ref().filter(|_| replacement.is_none());
        let file = replacement.or(kept).ok_or("a new seat's prompt needs a text")?;
        let (settings, front_matter) =
            FrontMatter::of([kept, shared, users].into_iter().flatten())?;
        let problem = match users {
            Some(file) if [DEBATE, MEMORY].contains(&name) && file.has_settings() => {
                Some("its text is added to another prompt, so it takes no settings")
            }
            Some(file) if file.sets_the_answer() && name != Role::Moderator.as_str() => {
                Some("only moderator.md takes the key answer")
            }
            _ if kept.is_some()
                && settings.answer.is_some_and(|form| form != AnswerForm::Order) =>
            {
                Some("the built-in text asks for an order, so this answer needs a text")
            }
            _ if name == SHARED && settings.system.is_some() => {
                Some("its text is the system message, so it takes no key system")
            }
            _ => None,
        };
        problem.map_or(Ok(()), Err)?;
        self.add_text(name, name.to_owned(), &file.body, file)?;
        if let Some(system) = &settings.system {
            self.add_text(name, system_of(name), system, users.unwrap_or(file))?;
        }
        let whole: String = [kept, users].into_iter().flatten().map(|file| &*file.text).collect();
        let text = PromptText { front_matter, body: file.body.clone() };
        self.prompts.insert(name, Loaded { settings, sha256: sha256(whole.as_bytes()), text });
        Ok(())
    }

    /// Adds a text of the prompt `prompt`, which stands in `file`, and tries it on its placeholders.
    fn add_text(
        &mut self,
        prompt: &str,
        name: String,
        text: &str,
        file: &PromptFile,
    ) -> Result<(), Box<dyn Error>> {
        let lines_before = file.text.rfind(text).map(|at| file.text[..at].matches('\n').count());
        let on_line = |line: Option<usize>, problem: String| match line.zip(lines_before) {
            Some((line, before)) => format!("{problem} (line {})", before + line),
            None => problem,
        };
        let explain = |error: minijinja::Error| {
            let detail = error.detail().map(|detail| format!(": {detail}")).unwrap_or_default();
            on_line(error.line(), format!("{}{detail}", error.kind()))
        };
        // The templates would drop a last line end, which a system message may have.
        self.texts.add_template_owned(name.clone(), format!("{text}\n")).map_err(explain)?;
        let (template, sample) = (self.texts.get_template(&name)?, sample_for(prompt));
        let used = template.undeclared_variables(false);
        if let Some(unknown) = used.iter().filter(|used| !sample.contains_key(used.as_str())).min()
        {
            let is_in =
                |line: &str| line.split_once('{').is_some_and(|(_, rest)| rest.contains(unknown));
            let known = sample.into_keys().collect::<Vec<_>>().join(", ");
            let problem = format!("unknown placeholder {unknown}; this prompt may use {known}");
            return Err(on_line(text.lines().position(is_in).map(|at| at + 1), problem).into());
        }
        template.render(&sample).map_err(explain)?;
        Ok(())
    }
}

fn users_files(
    folder: Option<&Path>,
    config: &CouncilConfig,
) -> Result<BTreeMap<String, PromptFile>, SetupError> {
    let sources = &config.prompts;
    let mut names = BUILT_IN.map(|(name, _)| name).to_vec();
    names.extend(sources.other_names.iter().map(String::as_str));
    let read =
        |folder: Option<&Path>| folder.map_or(Ok(BTreeMap::new()), |at| read_folder(at, &names));
    let (mut files, mut own) = (read(folder)?, read(sources.folder.as_deref())?);
    for (name, path) in &sources.files {
        own.insert((*name).to_owned(), PromptFile::read(path)?);
    }
    for (name, file) in own {
        if files.get(&name).is_some_and(|outranked| outranked.text != file.text) {
            tracing::warn!(
                "{name}.md of --prompts is not used, since the council's file gives its own"
            );
        }
        files.insert(name, file);
    }
    Ok(files)
}

fn sample_for(prompt: &str) -> Placeholders {
    let (market, seen) = (MarketView::default(), MarketObservation::default());
    match prompt {
        PORTFOLIO_MODERATOR => allocation::placeholders(&[], &PortfolioObservation::default()),
        AUCTION_TRADER => quoting::placeholders(&AuctionObservation::default()),
        DEBATE => debate::placeholders(Specialist::News, &[], 1),
        MEMORY => memory::placeholders(String::new()),
        _ if prompt == Role::Moderator.as_str() => evidence::for_moderator(&[], &seen),
        _ if prompt == Role::RiskOfficer.as_str() => {
            risk::placeholders(&seen, &[], &Order::HOLD, "")
        }
        _ if prompt == Role::Probe.as_str() => evidence::for_probe(&market, &Candidates::default()),
        _ => evidence::for_specialists(&market),
    }
}

/// The name of the template of a prompt's own system message.
fn system_of(prompt: &str) -> String {
    format!("{prompt}'s system")
}
