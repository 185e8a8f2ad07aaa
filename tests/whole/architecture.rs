//! Holds the sources to the boundaries that `docs/architecture.md` draws.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

fn crates() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap().to_owned()
}

fn crate_names() -> Vec<String> {
    crates()
        .read_dir()
        .unwrap()
        .map(|entry| entry.unwrap().file_name().into_string().unwrap())
        .collect()
}

/// Each module's path, such as `routes::episode`, and its code without comments or tests.
fn modules(name: &str) -> BTreeMap<String, String> {
    let root = crates().join(name).join("src");
    let files = WalkDir::new(&root).into_iter().map(|entry| entry.unwrap().into_path());
    let module = |file: PathBuf| {
        let path = file.strip_prefix(&root).unwrap().with_extension("");
        let parts: Vec<_> =
            path.iter().map(|part| part.to_str().unwrap()).filter(|part| *part != "mod").collect();
        let text = std::fs::read_to_string(&file).unwrap();
        let lines = text.lines().take_while(|line| *line != "#[cfg(test)]");
        let code: Vec<_> = lines.filter(|line| !line.trim_start().starts_with("//")).collect();
        (parts.join("::"), code.join("\n"))
    };
    files.filter(|file| file.extension().is_some_and(|ending| ending == "rs")).map(module).collect()
}

fn is_in_a_name(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

#[test]
fn no_crate_depends_on_what_it_must_not_know() {
    let forbidden = [
        ("market", &["schema", "env", "data"][..]),
        ("schema", &["market", "env"]),
        ("env", &["data", "net", "llm", "council", "policy", "chart"]),
        ("llm", &["schema", "market", "env"]),
        ("policy", &["market", "env", "data"]),
        ("council", &["market", "env", "data"]),
        ("import", &["env", "council", "llm"]),
        ("rollout", &["data", "eval", "train", "server"]),
        ("train", &["data", "eval", "server"]),
        ("contest", &["data", "server", "eval", "net"]),
        ("server", &["data", "eval", "train"]),
    ];
    let dependencies = |name: &str| {
        let manifest = std::fs::read_to_string(crates().join(name).join("Cargo.toml")).unwrap();
        manifest
            .parse::<toml::Table>()
            .unwrap()
            .get("dependencies")
            .and_then(toml::Value::as_table)
            .cloned()
            .unwrap_or_default()
    };
    for (name, others) in forbidden {
        for other in others {
            assert!(
                !dependencies(name).contains_key(&format!("stocker-{other}")),
                "{name} uses {other}"
            );
        }
    }
    let names = crate_names().into_iter();
    let polars: Vec<_> = names
        .flat_map(|name| {
            dependencies(&name).into_iter().map(move |(used, _)| format!("{name}: {used}"))
        })
        .filter(|pair| pair.contains("polars"))
        .collect();
    assert_eq!(polars, ["data: polars", "data: polars-parquet"]);
}

#[test]
fn the_server_names_the_stock_games_types_only_in_its_council_replay_and_schema_routes() {
    let types = [
        "Envelope",
        "EnvironmentState",
        "Episode",
        "EpisodeHistory",
        "MarketObservation",
        "MarketView",
        "OhlcvResult",
        "Order",
        "ResetResult",
        "Side",
        "StepInfo",
        "StepRequest",
        "StepResult",
        "StockProtocol",
        "StockerEnv",
        "TradeAction",
        "TradeInfo",
        "run_of",
    ];
    let names_one = |code: &str| {
        // Every other piece is within quotes.
        let mut words =
            code.replace("\\\"", "").split('"').step_by(2).collect::<Vec<_>>().join(" ");
        words = words.replace(|c| !is_in_a_name(c), " ");
        // A dataset's stocks have a type of the same name as the game.
        let is_the_game = |word| word == "Stock" && !code.contains("use stocker_market::{");
        words.split(' ').any(|word| types.contains(&word) || is_the_game(word))
    };
    let naming: Vec<_> = modules("server")
        .into_iter()
        .filter(|(_, code)| names_one(code))
        .map(|(path, _)| path)
        .collect();
    assert_eq!(naming, ["routes::council", "routes::replay", "routes::schema"]);
}

/// The modules that `module` imports from, other than those that hold it or that it holds.
fn imports(module: &str, all: &BTreeMap<String, String>) -> BTreeSet<String> {
    let parent =
        module.rsplit_once("::").map_or(String::new(), |(parent, _)| format!("{parent}::"));
    let holds = |outer: &str, inner: &str| format!("{inner}::").starts_with(&format!("{outer}::"));
    // `crate::{a, b}` becomes `crate::a crate::b`.
    let spread = |statement: &str| match statement.trim().split_once("::{") {
        Some((prefix @ ("use crate" | "use super"), list)) => {
            format!("{prefix}::{}", list.replace(", ", &format!(" {prefix}::")))
        }
        _ => statement.to_owned(),
    };
    let code = all[module].split(';').map(spread).collect::<Vec<_>>().join(" ");
    let paths = code.split(|c| !is_in_a_name(c) && c != ':').filter_map(|path| {
        path.strip_prefix("crate::")
            .map(str::to_owned)
            .or_else(|| Some(parent.clone() + path.strip_prefix("super::")?))
    });
    let source = |path: String| all.keys().filter(|known| holds(known, &path)).max().cloned();
    paths
        .filter_map(source)
        .filter(|other| !holds(other, module) && !holds(module, other))
        .collect()
}

#[test]
fn no_files_import_each_other() {
    let mut seen = 0;
    for name in crate_names() {
        let all = modules(&name);
        let mut left: BTreeMap<_, _> =
            all.keys().map(|module| (module.clone(), imports(module, &all))).collect();
        seen += left.values().map(BTreeSet::len).sum::<usize>();
        // Whatever imports nothing that is left is in no cycle.
        while let Some(leaf) =
            left.iter().find(|(_, used)| !used.iter().any(|other| left.contains_key(other)))
        {
            left.remove(&leaf.0.clone());
        }
        assert!(left.is_empty(), "in {name}, some of these import each other: {left:#?}");
    }
    assert!(seen > 200, "only {seen} imports were found");
}
