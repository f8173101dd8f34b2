//! Laboratory numbers.

use super::*;

#[test]
fn biotyper_replicates_share_their_laboratory_number() {
    let listed = "\u{feff}{\"Analytes\":[{\"AnalyteUid\":\"u1\",\"AnalyteId\":\"KPN336\"}]}";
    let members: Members = &[
        ("p/u1/0_A1/1/1SLin/fid", &fid(50)),
        ("p/u1/0_A1/1/1SLin/acqu", ACQU),
        ("p/u1/info", br#"{"AnalyteUid":"u1","AnalyteId":"336"}"#),
        ("p/u2/0_A2/1/1SLin/acqu", ACQU),
        ("p/u2/0_A2/1/1SLin/fid", &fid(90)),
        ("p/u2/info", br#"{"AnalyteUid":"u2","AnalyteId":"337"}"#),
        ("p/runInfo.json", listed.as_bytes()),
    ];
    let folder = Folder::with(members);
    folder.add("p.tar", tar(members));
    for name in ["p", "p.tar", "p/u1/0_A1/1/1SLin/fid"] {
        let all = folder.read(name).unwrap();
        let first = &all.rows[0].identity;
        assert!(first.id.ends_with("u1/0_A1/1/1SLin"), "{first:?}");
        assert_eq!(first.sample.as_deref(), Some("KPN336"));
        assert!(
            ["KPN336", "336", "u1"]
                .iter()
                .all(|&alias| first.aliases.contains(&alias.into()))
        );
        assert!(
            all.rows[1..]
                .iter()
                .all(|row| row.identity.sample.as_deref() == Some("337"))
        );
    }
}

#[test]
fn a_number_in_two_runs_is_two_samples() {
    let folder = Folder::with(&[]);
    let analytes = [
        ("p", "Monday", "1"),
        ("p", "Monday", "1"),
        ("p", "Monday", "2"),
        ("q", "Tuesday", "01"),
        ("r", "Tuesday", "1"),
    ];
    for (uid, (run, name, number)) in analytes.into_iter().enumerate() {
        let info = serde_json::json!({"ProjectUid": run, "ProjectName": name, "AnalyteId": number, "Spot": "D12:0"});
        folder.add(&format!("{run}/{uid}/info"), info.to_string());
        folder.add(&format!("{run}/{uid}/1/acqu"), ACQU);
        folder.add(&format!("{run}/{uid}/1/fid"), fid(50));
    }
    let samples =
        |all: &All| Vec::from_iter(all.rows.iter().flat_map(|row| row.identity.sample.clone()));
    let all = folder.read("").unwrap();
    assert_eq!(samples(&all), ["Monday#1", "Monday#1", "2", "q#01", "r#1"]);
    assert_eq!(all.positions(), ["D12"; 5]);
    let runs = all.rows.iter().flat_map(|row| row.identity.run.as_deref());
    assert_eq!(
        Vec::from_iter(runs),
        ["Monday", "Monday", "Monday", "q", "r"]
    );
    assert!(all.rows[0].identity.aliases.contains(&"1".into()));
    assert_eq!(samples(&folder.read("p").unwrap()), ["1", "1", "2"]);
}

#[test]
fn runs_that_were_saved_apart_stay_apart() {
    let analyte = "0".repeat(36);
    let table = |ids: [&str; 2]| {
        let row = |id| format!("{id}/{analyte}/0_A1/1/1SLin,ok,1,2,3,1,A1\n");
        format!(
            "id,status,bin0,bin1,bin2,sample,position\n{}",
            ids.map(row).concat()
        )
    };
    let ids = |run| format!("id,recipe,sample,position,aliases\n{run}a,driams,1,A1,{run}#1|1\n");
    let array = npy(6000, &[2e-4; 6000]);
    let folder = Folder::with(&[
        ("a.csv", table(["p", "q"]).as_bytes()),
        ("b.csv", table(["copy/p", "copy/q"]).as_bytes()),
        ("p.npy", &array),
        ("p.ids.csv", ids("p").as_bytes()),
        ("q.npy", &array),
        ("q.ids.csv", ids("q").as_bytes()),
    ]);
    for (names, expected) in [
        (["a.csv", "b.csv"], &["1", "q#1", "1", "q#1"][..]),
        (["p.npy", "q.npy"], &["1", "q#1"]),
    ] {
        let paths = names.map(|name| folder.path(name));
        let all = All::of(Reader::open(&paths, &ReadOptions::default())).unwrap();
        let samples = all
            .rows
            .iter()
            .flat_map(|row| row.identity.sample.as_deref());
        assert_eq!(Vec::from_iter(samples), expected);
    }
}
