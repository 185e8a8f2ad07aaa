//! The file of `--output` is replaced only by a whole run.

use std::os::unix::fs::PermissionsExt;

use serde_json::Value;

use crate::support::assert_has;
use crate::support::process::Sandbox;
use crate::support::stand_in::{Call, StandIn};

fn files(sandbox: &Sandbox) -> Vec<String> {
    let entries = sandbox.path().read_dir().unwrap().map(Result::unwrap);
    let mut names: Vec<_> = entries.map(|entry| entry.file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

#[tokio::test]
async fn a_run_that_fails_leaves_earlier_results_and_keeps_its_own_beside_them() {
    let sandbox = StandIn::start(Call::answer).await.sandbox();
    let run = "--steps 3 --mock-specialists --no-cache --output out.json";
    sandbox.inference(run).await.ok();
    let earlier = sandbox.read("out.json");
    sandbox.inference(&format!("{run} --task task_esay")).await.failed(1, "left as it was");
    assert_eq!(files(&sandbox), ["out.json"]);
    let stopped = sandbox.inference(&format!("{run} --task task_easy --max-calls 2")).await;
    assert_has(stopped.failed(3, "budget").err, "out.json.partial");
    sandbox.inference(&format!("{run} --max-calls 1")).await.failed(3, "out.json.partial-2");
    assert_eq!(sandbox.json("out.json.partial")["tasks"][0]["steps"], 2);
    assert_eq!(sandbox.read("out.json"), earlier);
}

#[tokio::test]
async fn a_whole_run_replaces_the_file_and_keeps_its_permissions() {
    let sandbox = Sandbox::new();
    let mode =
        |name: &str| sandbox.path().join(name).metadata().unwrap().permissions().mode() & 0o777;
    sandbox.write("old.json", "earlier");
    let usual = mode("old.json");
    std::fs::set_permissions(sandbox.path().join("old.json"), PermissionsExt::from_mode(0o640))
        .unwrap();
    for (name, expected) in [("old.json", 0o640), ("new.json", usual)] {
        sandbox.inference(&format!("--mock --steps 2 --output {name}")).await.ok();
        assert_eq!(sandbox.read(name), format!("{:#}\n", sandbox.json(name)));
        assert_eq!((mode(name), &sandbox.json(name)["tasks"][2]["steps"]), (expected, &2.into()));
    }
    assert_eq!(files(&sandbox), ["new.json", "old.json"]);
}

#[tokio::test]
async fn a_stream_is_written_to_and_a_folder_is_refused() {
    let sandbox = Sandbox::new();
    let ran = sandbox.inference("--mock --task task_easy --steps 1 --output /dev/fd/1").await.ok();
    let results: Value = ran.out[ran.out.find("\n{").unwrap()..].parse().unwrap();
    assert_eq!(results["tasks"][0]["task_id"], "task_easy");
    assert_eq!(sandbox.inference("--mock --output .").await.failed(1, "cannot write .").out, "");
}
