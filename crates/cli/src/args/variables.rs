//! Environment variables. As in Stocker 0.1, `STOCKER_` names ignore case, and blank means unset.

use std::env;
use std::ffi::{OsStr, OsString};

use anyhow::{anyhow, ensure};
use clap::{Arg, Command, Parser};
use stocker_net::Secret;

const SERVER_KEY: &str = "STOCKER_API_KEY";
const HUB_TOKEN: &str = "STOCKER_HUB_TOKEN";

/// Variables of Stocker 0.1 that no longer have an effect.
const RETIRED: [&str; 7] = [
    "STOCKER_ANNUAL_INFLATION_RATE",
    "STOCKER_REWARD_WEIGHT_PERFORMANCE",
    "STOCKER_REWARD_WEIGHT_INFLATION",
    "STOCKER_LOOKAHEAD_STEPS",
    "STOCKER_LOOKAHEAD_WEIGHT",
    "STOCKER_ROLLOUT_HORIZON",
    "STOCKER_CACHE_REPO",
];

/// The variable's name as the environment spells it, and its value.
fn find(name: &str) -> Option<(String, String)> {
    let set = env::vars_os()
        .filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)));
    let matches = |spelt: &str| {
        spelt == name || (name.starts_with("STOCKER_") && spelt.eq_ignore_ascii_case(name))
    };
    // Upper case sorts first, and so wins.
    set.filter(|(spelt, value)| matches(spelt) && !value.trim().is_empty()).min()
}

pub(crate) fn get(name: &str) -> Option<String> {
    find(name).map(|(_, value)| value)
}

/// Whether a flag gave `value`, and not the variable `name`. A variable is set for every command,
/// so one that a command has no use for is no mistake.
pub(super) fn is_from_a_flag(value: Option<impl AsRef<OsStr>>, name: &str) -> bool {
    value.is_some_and(|value| get(name).is_none_or(|variable| value.as_ref() != variable.as_str()))
}

/// Keys have no flag, because other users of a machine can read a command line.
pub(crate) fn model_key(base_url: &str) -> Option<Secret> {
    stocker_llm::choose_key(base_url, get)
}

pub(crate) fn server_key() -> anyhow::Result<Option<Secret>> {
    header_secret(SERVER_KEY)
}

/// For the proxy before a private Space.
pub(crate) fn hub_token() -> anyhow::Result<Option<Secret>> {
    header_secret(HUB_TOKEN)
}

/// Clients disagree on how to send anything but ASCII. A value that is not even text must not pass for no key.
fn header_secret(name: &str) -> anyhow::Result<Option<Secret>> {
    let is_printable = |value: &OsString| {
        value
            .to_str()
            .is_some_and(|text| text.trim().bytes().all(|byte| (b' '..=b'~').contains(&byte)))
    };
    let mut set = env::vars_os().filter(|(spelt, _)| spelt.eq_ignore_ascii_case(name));
    ensure!(
        set.all(|(_, value)| is_printable(&value)),
        "{name} must hold only printable ASCII characters, since it is sent in a header"
    );
    Ok(get(name).as_deref().and_then(Secret::new))
}

/// The variables that are set and hold a key, as the environment spells them. `named` are a council's.
pub(crate) fn holding_keys(named: &[String]) -> Vec<String> {
    let holds_one = |(name, value): &(String, String)| match name.as_str() {
        "API_BASE_URL" => stocker_net::web_url(value).is_some_and(|url| url.password().is_some()),
        _ => {
            [SERVER_KEY, HUB_TOKEN].iter().any(|known| name.eq_ignore_ascii_case(known))
                || stocker_llm::key_variables().any(|known| known == name)
                || named.iter().any(|known| known.eq_ignore_ascii_case(name))
        }
    };
    let text = |text: OsString| text.to_string_lossy().into_owned();
    let set = env::vars_os().map(|(name, value)| (text(name), text(value)));
    set.filter(holds_one).map(|(name, _)| name).collect()
}

pub(crate) fn warn_of_retired() {
    for name in RETIRED.into_iter().filter(|name| find(name).is_some()) {
        tracing::warn!("{name} belongs to Stocker 0.1 and has no effect; see docs/migration.md");
    }
}

/// Exits with a message if the command line is wrong.
pub(crate) fn parse<A: Parser>(command_line: Vec<OsString>) -> A {
    try_parse(command_line).unwrap_or_else(|error| error.exit())
}

/// For a program that must go on if the flags are wrong, and has no usage of ours to show.
pub(crate) fn parse_embedded<A: Parser>(flags: Vec<OsString>) -> anyhow::Result<A> {
    try_parse(["stocker".into()].into_iter().chain(flags).collect()).map_err(|error| {
        let text = error.to_string();
        let cause =
            text.split("\n\nUsage").next().and_then(|text| text.split("\n\nFor more").next());
        anyhow!("{}", cause.unwrap_or_default().trim_start_matches("error: "))
    })
}

fn try_parse<A: Parser>(command_line: Vec<OsString>) -> Result<A, clap::Error> {
    A::from_arg_matches(&bind(A::command()).try_get_matches_from(command_line)?)
}

fn bind(command: Command) -> Command {
    command.mut_args(bind_flag).mut_subcommands(bind)
}

fn bind_flag(flag: Arg) -> Arg {
    let Some(name) = flag.get_env().and_then(|name| name.to_str()).map(str::to_owned) else {
        return flag;
    };
    // A value may be a URL with a password in it.
    let flag = flag.hide_env_values(true);
    match find(&name) {
        Some((spelt, _)) => flag.env(spelt),
        None if env::var_os(&name).is_some() => flag.env(None),
        None => flag,
    }
}
