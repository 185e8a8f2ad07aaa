//! The flags for the reset options, made from the options' own declaration.

use clap::builder::PossibleValuesParser;
use clap::{Arg, ArgAction, ArgGroup, ArgMatches, Args, Command, FromArgMatches, value_parser};
use serde_json::{Map, Value};
use stocker_schema::{Allowed, Invalid, OptionSpec, ResetOptions};

/// The reset options other than the task, as they were typed.
#[derive(Debug)]
pub(crate) struct TermsArgs(Map<String, Value>);

impl TermsArgs {
    /// Each is also the id of its flag.
    pub fn names() -> impl Iterator<Item = &'static str> {
        specs().map(|spec| spec.name)
    }

    /// Only those that were typed.
    pub fn given(&self) -> Result<ResetOptions, Invalid> {
        ResetOptions::from_json(&self.0.clone().into())
    }

    pub fn options(&self) -> Result<ResetOptions, Invalid> {
        let options = self.given()?;
        // Stored manifests spell these two out, and a run resumes only with an equal manifest.
        Ok(ResetOptions { seed: Some(options.seed()), mask: Some(options.mask()), ..options })
    }
}

/// Each command has its own flag for tasks, and none for an episode's id.
fn specs() -> impl Iterator<Item = OptionSpec> {
    ResetOptions::specs().into_iter().filter(|spec| !["task_id", "episode_id"].contains(&spec.name))
}

/// A flag that is on by default takes a value, so that it can be turned off.
fn is_a_switch(allowed: &Allowed, default: Option<&Value>) -> bool {
    *allowed == Allowed::Flag && default != Some(&Value::Bool(true))
}

fn flag(OptionSpec { name, help, allowed, default, .. }: OptionSpec) -> Arg {
    let is_a_switch = is_a_switch(&allowed, default.as_ref());
    let help = match default.filter(|_| !is_a_switch) {
        Some(default) => format!(
            "{} [default: {}]",
            help.trim_end_matches('.'),
            default.to_string().trim_matches('"').trim_end_matches(".0")
        ),
        None => help.trim_end_matches('.').to_owned(),
    };
    let flag = Arg::new(name).long(name.replace('_', "-")).help(help);
    // A value is held to its bounds later, by the reader that a request goes through.
    let flag = match allowed {
        Allowed::Flag if is_a_switch => flag.action(ArgAction::SetTrue),
        Allowed::Flag => flag
            .value_name("BOOL")
            .value_parser(value_parser!(bool))
            .num_args(0..=1)
            .default_missing_value("true"),
        Allowed::Names => flag.value_name("A,B").value_delimiter(',').action(ArgAction::Append),
        Allowed::Text => flag.value_name(name.to_uppercase()),
        Allowed::Integer(_) => flag.value_name("N").value_parser(value_parser!(u64)),
        Allowed::Number(_) => flag.value_name("NUMBER").value_parser(value_parser!(f64)),
        Allowed::OneOf(words) => {
            flag.value_name(name.to_uppercase()).value_parser(PossibleValuesParser::new(words))
        }
    };
    match name {
        "split" | "tickers" => flag.conflicts_with("ticker"),
        "start" | "until" => flag.value_name("YYYY-MM-DD"),
        "fee_rate" => flag.env("STOCKER_TRANSACTION_COST_RATE"),
        _ => flag,
    }
}

impl Args for TermsArgs {
    fn augment_args(command: Command) -> Command {
        // A log names its own tasks, so a replay has no flag for them.
        let has_tasks = command.get_arguments().any(|flag| flag.get_id() == "task");
        let command = command
            .next_help_heading("Episodes")
            .allow_negative_numbers(true)
            .args(specs().map(flag));
        if !has_tasks {
            return command;
        }
        let market = ArgGroup::new("market").args(["ticker", "task"]).multiple(true);
        command.group(market).mut_arg("start", |flag| flag.requires("market"))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl FromArgMatches for TermsArgs {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let given = |OptionSpec { name, allowed, default, .. }| {
            let value = match allowed {
                _ if is_a_switch(&allowed, default.as_ref()) => {
                    matches.get_flag(name).then_some(true)?.into()
                }
                Allowed::Flag => (*matches.get_one::<bool>(name)?).into(),
                Allowed::Names => matches.get_many::<String>(name)?.cloned().collect(),
                // The readers take a number as text, and JSON has no other way to carry a NaN to them.
                _ => matches.get_raw(name)?.next()?.to_str()?.into(),
            };
            Some((name.to_owned(), value))
        };
        Ok(Self(specs().filter_map(given).collect()))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        self.0.extend(Self::from_arg_matches(matches)?.0);
        Ok(())
    }
}
