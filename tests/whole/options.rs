//! A reset option's one declaration reaches the flags, the schema and the manual.

use stocker_schema::ResetOptions;

use crate::support::assert_has;
use crate::support::process::Sandbox;
use crate::support::server::Server;

#[tokio::test]
async fn every_option_has_a_flag_a_schema_and_a_row_in_the_manual() {
    let (sandbox, server) = (Sandbox::new(), Server::start("").await);
    let schema = server.http().get("/schema").await.1["reset_options"]["properties"].take();
    let mut helps = vec![sandbox.inference("--help").await.ok().out];
    for command in ["eval", "precache", "replay"] {
        helps.push(sandbox.stocker(&format!("{command} --help")).await.ok().out);
    }
    for spec in ResetOptions::specs() {
        assert_eq!(schema[spec.name]["description"], spec.help);
        assert_has(include_str!("../../docs/environment.md"), &format!("`{}`", spec.name));
        if !spec.name.ends_with("_id") {
            helps
                .iter()
                .for_each(|help| assert_has(help, &format!("--{}", spec.name.replace('_', "-"))));
        }
    }
}

#[tokio::test]
async fn a_flag_is_held_to_the_options_bounds() {
    let cases = [
        ("--steps 0", 1, "steps: must be a whole number from 1 to 50000"),
        ("--fee-rate NaN", 1, "fee_rate: must be a number from 0 to 0.1"),
        ("--slippage -1", 1, "slippage: must be a number from 0 to 0.05"),
        ("--steps many", 2, "invalid value 'many' for '--steps <N>'"),
        ("--fill noon", 2, "possible values: close, next_open"),
        ("--start 2018-01-02", 2, "--ticker"),
        ("--split test --ticker AAPL", 2, "cannot be used with"),
    ];
    for (flags, status, cause) in cases {
        Sandbox::new().inference(&format!("--mock {flags}")).await.failed(status, cause);
    }
}
