//! Folders of many files.

use crate::support::assert_has;
use crate::support::process::Sandbox;

#[tokio::test]
async fn a_folder_names_its_ticker_and_sidecars_are_passed_over_aloud() {
    let sandbox = Sandbox::new();
    for (folder, title) in [("news/ACME/2024", "a"), ("news/ticker=BOLT", "b")] {
        sandbox.write(&format!("{folder}/05-07.csv"), format!("date,title\n2024-05-07,{title}"));
        sandbox.write(&format!("{folder}/05-07.csv.sha256"), "0f3a");
    }
    sandbox.write("news/README.txt", "Headlines, by day");
    let said = sandbox.stocker("data import news news --data d --ticker BOLT").await.ok().out;
    assert_has(&said, "not read, as its path names another ticker");
    assert_has(&said, "and 2 more files: not read, as by its name it is a checksum");
    assert_eq!(sandbox.exported("news").await, ["BOLT,2024-05-07,b,unknown,unknown"]);
    sandbox.stocker("data import news news --data d").await.ok();
    assert_eq!(sandbox.exported("news").await[0], "ACME,2024-05-07,a,unknown,unknown");
}

#[tokio::test]
async fn many_files_of_many_forms_get_one_short_summary() {
    let sandbox = Sandbox::new();
    for (at, letter) in ('A'..='Z').enumerate() {
        let (close, separator) =
            (["close", "last", "price", "kurs", "cours"][at % 5], [",", ";", "\t", "|"][at % 4]);
        let file = format!("date,{close}\n2024-05-07,5\n2024-05-08,\n2024-06-07,50");
        sandbox.write(&format!("all/{letter}{letter}.csv"), file.replace(',', separator));
    }
    let ran = sandbox.stocker("data import prices all --data d").await.ok();
    assert_has(
        &ran.out,
        "all/AA.csv and 25 more files: 52 rows of AA, BB, CC, DD, EE, … (26 in all)",
    );
    assert_has(&ran.out, "26 rows left out for having no value");
    assert_has(&ran.err, "`stocker data check` lists 25 more like that");
    assert!(ran.out.lines().count() + ran.err.lines().count() <= 24, "{}{}", ran.out, ran.err);
}
