//! A release's commands print the same lines, from the files that it stored.

use std::path::Path;

use walkdir::WalkDir;

use super::{first_loss, read_json, read_lines, releases};
use crate::support::assert_has;
use crate::support::process::Sandbox;
use crate::support::stand_in::{Call, StandIn};

fn copy_of(release: &Path, model: &StandIn) -> Sandbox {
    let sandbox = model.sandbox();
    for entry in WalkDir::new(release).into_iter().map(Result::unwrap) {
        if entry.file_type().is_file() {
            let name = entry.path().strip_prefix(release).unwrap().to_str().unwrap();
            let name = name.replacen("cache", stocker_council::CACHE_FOLDER, 1);
            sandbox.write(&name, std::fs::read(entry.path()).unwrap());
        }
    }
    sandbox
}

#[track_caller]
fn assert_nothing_lost(release: &Path, sandbox: &Sandbox, old: &str, new: &str) {
    let [old, new] = [release.join(old), sandbox.path().join(new)].map(|path| read_json(&path));
    assert_eq!(first_loss(&old, &new), None);
}

#[tokio::test]
async fn its_log_dataset_and_cache_give_the_same_lines_without_a_call() {
    for release in releases() {
        let model = StandIn::start(Call::answer).await;
        let sandbox = copy_of(&release, &model);
        sandbox.write("results.json", "");
        for recorded in read_lines(&release.join("commands.jsonl")) {
            let command = recorded["command"].as_str().unwrap();
            let ran = match command.split_once(' ').unwrap() {
                ("stocker", args) => sandbox.stocker(args).await,
                (_, args) => sandbox.inference(args).await,
            };
            assert_eq!(ran.ok().out, recorded["stdout"], "{command}");
            assert_eq!(model.take_calls().len(), 0, "{command}");
        }
        assert_nothing_lost(&release, &sandbox, "results.json", "results.json");
    }
}

#[tokio::test]
async fn its_finished_evaluation_reopens_and_repeats_with_the_same_figures() {
    for release in releases() {
        let sandbox = copy_of(&release, &StandIn::start(Call::answer).await);
        let commands = read_json(&release.join("evaluations.json"));
        let command = commands["finished"].as_str().unwrap();
        std::fs::remove_file(sandbox.path().join("finished/summary.json")).unwrap();
        let reopened = sandbox.stocker(&format!("{command} --out finished")).await.ok();
        assert_has(reopened.err, "Resuming: 6 of 6");
        sandbox.stocker("eval --from-manifest finished --out repeated").await.ok();
        for out in ["finished", "repeated"] {
            let summary = format!("{out}/summary.json");
            assert_nothing_lost(&release, &sandbox, "finished/summary.json", &summary);
            // Each of its episodes has five steps, which were taken for five days and are four.
            let [old, new] = [release.join("finished/summary.json"), sandbox.path().join(&summary)]
                .map(|path| {
                    1.0 + read_json(&path)["policies"][1]["annualised_return"].as_f64().unwrap()
                });
            assert!((new - old.powf(5.0 / 4.0)).abs() < 1e-9 || !release.ends_with("28c1af2"));
            let table = std::fs::read_to_string(release.join("finished/summary.csv")).unwrap();
            assert_eq!(sandbox.read(&format!("{out}/summary.csv")), table);
        }
    }
}

#[tokio::test]
async fn its_evaluation_that_was_cut_short_resumes() {
    for release in releases() {
        let model = StandIn::start(Call::answer).await;
        let sandbox = copy_of(&release, &model);
        let commands = read_json(&release.join("evaluations.json"));
        let command = commands["cut-short"].as_str().unwrap();
        let before = sandbox.read("cut-short/journal.jsonl");
        let ran = sandbox.stocker(&format!("{command} --no-cache --out cut-short")).await.ok();
        assert_has(ran.err, "Resuming: 1 of 3");
        assert_eq!(model.take_calls().len(), 2 * 2 * 8, "two episodes of two steps were left");
        assert!(sandbox.read("cut-short/journal.jsonl").starts_with(&before));
        assert_eq!(read_json(&sandbox.path().join("cut-short/summary.json"))["episodes"], 3);
    }
}
