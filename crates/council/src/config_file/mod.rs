//! A council's file: TOML, with its prompts beside it.

mod mistake;
mod model_choice;
mod tables;

use std::path::{Path, PathBuf};

use serde::Deserialize;
use stocker_schema::Specialist;
use toml::Spanned;

pub use self::mistake::ConfigError;
use self::mistake::Mistake;
use self::model_choice::{Variables, choose, name};
use self::tables::{CouncilTable, Key, ModelKeys, SeatTable};
use crate::config::{CouncilConfig, ModelChoice};
use crate::prompt_names::{BUILT_IN, EXAMPLE_SEAT, is_reserved};
use crate::question::Role;

const FORMAT_VERSION: i64 = 1;
const MOST_SEATS: usize = 32;
const MOST_ROUNDS: usize = 10;
const LONGEST_MEMORY: usize = 50;

impl CouncilConfig {
    /// Reads `text`, which is that of the file at `path`. `variables` are the environment's.
    pub fn parse(
        text: &str,
        path: &Path,
        variables: &dyn Fn(&str) -> Option<String>,
    ) -> Result<Self, ConfigError> {
        let folder = path.parent().unwrap_or(path);
        Reader { config: Self::default(), folder, variables }
            .read(text)
            .map_err(|mistake| mistake.in_file(path, text))
    }

    /// The built-in council as files to edit, each with its path.
    pub fn starter_files() -> impl Iterator<Item = (PathBuf, &'static str)> {
        let prompts = BUILT_IN.map(|(name, text)| (format!("prompts/{name}.md").into(), text));
        [("council.toml".into(), include_str!("../../council.toml"))].into_iter().chain(prompts)
    }
}

struct Reader<'a> {
    config: CouncilConfig,
    folder: &'a Path,
    variables: Variables<'a>,
}

impl Reader<'_> {
    fn read(mut self, text: &str) -> Result<CouncilConfig, Mistake> {
        check_version(text)?;
        let file: CouncilTable = toml::from_str(text)?;
        self.config.common_model =
            choose(file.model_keys(), &ModelChoice::default(), Some(self.variables))?;
        self.note_key(file.model_keys());
        self.config.prompts.folder = self.path(&file.prompts, "folder", Path::is_dir)?;

        let mut seats: Vec<_> = file.seats.iter().collect();
        seats.sort_by_key(|(name, _)| name.span().start);
        for (name, table) in seats {
            self.add_seat(name, table)?;
        }
        let moderator = &file.moderator;
        self.add_role(Role::Moderator, &moderator.prompt, moderator.model_keys(), true)?;
        self.config.adapter = name("adapter", &moderator.adapter)?;
        if let Some(officer) = &file.risk_officer {
            let is_enabled = officer.enabled.unwrap_or(true);
            self.add_role(Role::RiskOfficer, &officer.prompt, officer.model_keys(), is_enabled)?;
            self.config.procedure.has_risk_officer = is_enabled;
        }

        let procedure = &mut self.config.procedure;
        procedure.rounds = count("rounds", &file.rounds, MOST_ROUNDS)?;
        procedure.memory = count("memory", &moderator.memory, LONGEST_MEMORY)?;
        procedure.max_confidence = share("max_confidence", &file.max_confidence)?;
        procedure.max_order = share("max_order", &file.max_order)?;
        let switches = file.seats.values().filter_map(|seat| seat.enabled.as_ref());
        match (procedure.seats.len(), switches.max_by_key(|key| key.span().start), &file.rounds) {
            (0, Some(last), _) => Err(Mistake::at(last, "no seat is left to vote")),
            (1, _, Some(rounds)) if procedure.rounds > 0 => {
                Err(Mistake::at(rounds, "a debate needs two seats or more"))
            }
            _ => Ok(self.config),
        }
    }

    fn add_seat(&mut self, name: &Spanned<String>, table: &SeatTable) -> Result<(), Mistake> {
        let seat: Specialist =
            name.get_ref().parse().map_err(|why| Mistake::at(name, format!("{why}")))?;
        let is_enabled = table.enabled.as_ref().is_none_or(|enabled| *enabled.get_ref());
        if !seat.is_built_in() {
            self.check_new_seat(name, table)?;
            self.config.prompts.other_names.push(name.get_ref().clone());
            self.config.procedure.seats.push(seat);
        }
        self.add_role(Role::Specialist(seat), &table.prompt, table.model_keys(), is_enabled)?;
        let procedure = &mut self.config.procedure;
        procedure.seats.retain(|other| is_enabled || *other != seat);
        procedure.chart_readers.retain(|other| *other != seat);
        if is_enabled && table.chart.unwrap_or(seat == Specialist::ChartPattern) {
            procedure.chart_readers.push(seat);
        }
        procedure.chart_readers.sort();
        Ok(())
    }

    /// Even a seat that is not enabled needs its prompt, or a misspelt name would remove nobody.
    fn check_new_seat(&self, name: &Spanned<String>, table: &SeatTable) -> Result<(), Mistake> {
        let (seat, folder) = (name.get_ref(), self.config.prompts.folder.as_ref());
        let has_a_prompt = table.prompt.is_some()
            || seat == EXAMPLE_SEAT
            || folder.is_some_and(|folder| folder.join(format!("{seat}.md")).is_file());
        let problem = if is_reserved(seat) {
            format!("{seat} is the name of another role or prompt, and cannot be a seat's")
        } else if !has_a_prompt {
            let built_in = Specialist::ALL.map(Specialist::as_str).join(", ");
            format!(
                "the new seat {seat} needs prompt = \"FILE.md\"; the built-in seats are {built_in}"
            )
        } else if self.config.procedure.seats.len() >= MOST_SEATS {
            format!("a council may have {MOST_SEATS} seats at most")
        } else {
            return Ok(());
        };
        Err(Mistake::at(name, problem))
    }

    fn add_role(
        &mut self,
        role: Role,
        prompt: &Key<String>,
        keys: ModelKeys<'_>,
        is_enabled: bool,
    ) -> Result<(), Mistake> {
        let choice = choose(keys, &self.config.common_model, is_enabled.then_some(self.variables))?;
        self.note_key(keys);
        let prompt = self.path(prompt, "file", Path::is_file)?;
        let stem = prompt.as_deref().and_then(Path::file_stem);
        self.config.prompts.other_names.extend(stem.map(|stem| stem.to_string_lossy().into()));
        if is_enabled {
            self.config.models.insert(role, choice);
            self.config.prompts.files.extend(prompt.map(|path| (role.as_str(), path)));
        }
        Ok(())
    }

    fn note_key(&mut self, keys: ModelKeys<'_>) {
        self.config
            .key_variables
            .extend(keys.key_variable.iter().map(|name| name.get_ref().clone()));
    }

    fn path(
        &self,
        given: &Key<String>,
        kind: &str,
        exists: fn(&Path) -> bool,
    ) -> Result<Option<PathBuf>, Mistake> {
        let Some(given) = given else { return Ok(None) };
        match self.folder.join(given.get_ref()) {
            path if exists(&path) => Ok(Some(path)),
            path => Err(Mistake::at(given, format!("there is no {kind} {}", path.display()))),
        }
    }
}

/// First, since a later format's keys would be called unknown.
fn check_version(text: &str) -> Result<(), Mistake> {
    #[derive(Deserialize)]
    struct Versioned {
        format_version: Key<i64>,
    }
    match toml::from_str::<Versioned>(text)?.format_version {
        Some(version) if *version.get_ref() != FORMAT_VERSION => Err(Mistake::at(
            &version,
            format!("this Stocker reads format_version {FORMAT_VERSION}"),
        )),
        _ => Ok(()),
    }
}

fn count(key: &str, given: &Key<i64>, most: usize) -> Result<usize, Mistake> {
    let Some(given) = given else { return Ok(0) };
    let count = usize::try_from(*given.get_ref()).ok().filter(|count| *count <= most);
    count.ok_or_else(|| Mistake::at(given, format!("{key} must be from 0 to {most}")))
}

/// 1 is no limit, though an order that turns a portfolio round trades more than its worth.
fn share(key: &str, given: &Key<f64>) -> Result<Option<f64>, Mistake> {
    match given {
        Some(given) if !(0.01..=1.0).contains(given.get_ref()) => {
            Err(Mistake::at(given, format!("{key} must be from 0.01 to 1")))
        }
        _ => Ok(given.as_ref().map(|given| *given.get_ref()).filter(|share| *share < 1.0)),
    }
}
