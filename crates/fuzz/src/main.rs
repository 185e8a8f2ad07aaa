//! Feeds any bytes to the parser that `STOCKER_FUZZ` names. `scripts/fuzz.sh` runs it.
//!
//! One binary serves them all, since each would take as long to link and to start.

#![no_main]

use std::io::{Cursor, Write};
use std::num::NonZeroU32;
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use jiff::tz::TimeZone;
use libfuzzer_sys::fuzz_target;
use serde_json::Value;
use stocker_council::{Council, read_action, read_vote};
use stocker_env::{Catalog, Settings, Stock, StockerEnv};
use stocker_import::{Batch, Options, Table, summarise};
use stocker_policy::RuleModerator;
use stocker_schema::{EnvironmentState, ResetOptions, Specialist};
use stocker_server::{Limits, ServerConfig};
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

/// As in the binaries. Polars reserves gigabytes for some damaged footers, and malloc refuses that.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

static CATALOG: LazyLock<Arc<Catalog>> = LazyLock::new(|| {
    let settings = Settings { max_steps: 50, shared_views: 256, ..Settings::default() };
    Arc::new(Catalog::new(stocker_data::bundle().unwrap(), settings))
});

static TARGET: LazyLock<fn(&[u8])> =
    LazyLock::new(|| match std::env::var("STOCKER_FUZZ").as_deref() {
        Ok("reply") => reply,
        Ok("import" | "parquet") => import,
        Ok("workbook") => workbook,
        Ok("log") => log,
        Ok("snapshot") => snapshot,
        Ok("socket") => socket,
        _ => {
            panic!("STOCKER_FUZZ must be reply, import, parquet, workbook, log, snapshot or socket")
        }
    });

fuzz_target!(init: stocker_data::parquet::silence_caught_panics(), |bytes: &[u8]| TARGET(bytes));

fn reply(bytes: &[u8]) {
    let text = String::from_utf8_lossy(bytes);
    if let Ok(vote) = read_vote(Specialist::News, &text) {
        assert!(vote.signal.get().abs() <= 1.0 && (0.0..=1.0).contains(&vote.confidence.get()));
    }
    let _ = read_action(&text);
}

/// A first line such as `--map date=1,close=2` is taken as that flag.
fn import(bytes: &[u8]) {
    let flag = bytes.strip_prefix(b"--map ").and_then(|rest| {
        let end = rest.iter().position(|byte| *byte == b'\n')?;
        Some((str::from_utf8(&rest[..end]).ok()?, &rest[end + 1..]))
    });
    let (pairs, bytes) = flag.unwrap_or(("", bytes));
    let pairs = pairs.split(',').filter_map(|pair| pair.split_once('='));
    let map = pairs.map(|(field, column)| (field.to_owned(), column.to_owned())).collect();
    read(bytes.to_vec(), Options { map, ..Options::default() });
}

/// Each line is one part of an xlsx file. It is packed here, as changes break an archive's checksums.
fn workbook(bytes: &[u8]) {
    const PARTS: [&str; 6] = [
        "_rels/.rels",
        "xl/_rels/workbook.xml.rels",
        "xl/workbook.xml",
        "xl/styles.xml",
        "xl/sharedStrings.xml",
        "xl/sheet.xml",
    ];
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    let stored = SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored);
    for (name, part) in PARTS.into_iter().zip(bytes.split(|byte| *byte == b'\n')) {
        archive.start_file(name, stored).unwrap();
        archive.write_all(part).unwrap();
    }
    read(archive.finish().unwrap().into_inner(), Options::default());
}

fn read(file: Vec<u8>, options: Options) {
    let zone = TimeZone::get("America/New_York").unwrap();
    let table = Table::ALL[file.len() % Table::ALL.len()];
    let ticker = (table != Table::Macro).then(|| "X".to_owned());
    let options = Options { ticker, skip_bad_rows: true, ..options };
    let said = match Batch::from_bytes(table, file, &options, &zone) {
        Ok((_, understood)) => summarise(&[understood]),
        Err(error) => error.to_string(),
    };
    assert!(!said.contains(|c: char| c.is_control() && c != '\n'), "{said:?}");
}

fn log(bytes: &[u8]) {
    for episode in stocker_rollout::parse_log(&String::from_utf8_lossy(bytes)).unwrap_or_default() {
        let _ = stocker_rollout::verify::<Stock>(&CATALOG, &ResetOptions::default(), &episode);
    }
}

/// What is restored must give a snapshot that restores to the same.
fn snapshot(bytes: &[u8]) {
    let restore = |json: &Value| {
        let mut env = StockerEnv::new(Arc::clone(&CATALOG));
        env.load_snapshot(&EnvironmentState::from_json(json).ok()?).ok()?;
        env.history().unwrap();
        Some(serde_json::to_value(env.state()).unwrap())
    };
    if let Some(state) = serde_json::from_slice(bytes).ok().and_then(|json| restore(&json)) {
        assert_eq!(restore(&state), Some(state));
    }
}

fn socket(bytes: &[u8]) {
    let limits = Limits {
        max_sessions: 4,
        idle_timeout: Duration::MAX,
        ping_interval: Duration::MAX,
        max_body_bytes: usize::MAX,
        max_frame_bytes: usize::MAX,
        stall_timeout: Duration::MAX,
        council_concurrency: 1,
        council_per_minute: NonZeroU32::MIN,
    };
    let config = ServerConfig {
        catalog: Arc::clone(&CATALOG),
        council: Council::mock(RuleModerator::default()),
        limits,
        runs_folder: Default::default(),
        api_key: None,
        allowed_origins: Vec::new(),
    };
    let text = String::from_utf8_lossy(bytes);
    for reply in stocker_server::answer_all(config, &text.lines().collect::<Vec<_>>()) {
        assert!(reply.starts_with(r#"{"type":""#), "{reply}");
        serde_json::from_str::<&serde_json::value::RawValue>(&reply).unwrap();
    }
}
