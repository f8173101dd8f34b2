use super::*;

#[test]
fn an_archive_reads_as_its_folder_does() {
    let members: Members = &[
        ("a/0_A1/1/1SLin/fid", &fid(50)),
        ("b.txt.gz", &gzip(&profile(100))),
        ("c", &profile(200)),
        ("__MACOSX/._c", b"\0"),
        ("a/0_A1/1/1SLin/acqu", ACQU),
    ];
    let expected = Folder::with(members).read("").unwrap();
    assert_eq!(expected.ids(), ["a/0_A1/1/1SLin", "b", "c"]);
    let packed = gzip(&tar(members));
    let folder = Folder::with(&[
        ("x.zip", &zip(members)),
        ("x.tar", &tar(members)),
        ("x.tgz", &packed),
        ("inner/x.tar.gz", &packed),
        ("nested.zip", &zip(&[("x.tar.gz", &packed)])),
        ("nested.tar", &tar(&[("x.zip", &zip(members))])),
    ]);
    for name in [
        "x.zip",
        "x.tar",
        "x.tgz",
        "inner/x.tar.gz",
        "inner",
        "nested.zip",
        "nested.tar",
    ] {
        let prefix = if name.contains("x.") { "" } else { "x/" };
        let all = folder.read(name).unwrap();
        let ids: Vec<_> = expected
            .ids()
            .iter()
            .map(|id| format!("{prefix}{id}"))
            .collect();
        assert_eq!(all.ids(), ids, "{name}");
        assert_eq!(all.features, expected.features, "{name}");
    }
}

#[test]
fn a_damaged_archive_is_an_error_alone_and_a_row_among_others() {
    let whole = gzip(&tar(&[("a.txt", &profile(100)), ("b.txt", &profile(200))]));
    let mut flipped = whole.clone();
    flipped[whole.len() - 6] ^= 1;
    for bytes in [&whole[..whole.len() / 2], &flipped] {
        let folder = Folder::with(&[("run.tgz", bytes), ("sound.txt", &profile(9))]);
        assert_says(
            folder.read("run.tgz").unwrap_err(),
            &["run.tgz", "cannot be read"],
        );
        let all = folder.read("").unwrap();
        assert_eq!(
            (all.ids(), all.statuses()),
            (vec!["run", "sound"], vec!["damaged", "ok"])
        );
    }
}

#[test]
fn nesting_is_limited() {
    let nest = |bytes: Vec<u8>, _| zip(&[("n.zip", &bytes)]);
    let nested = |depth| (1..depth).fold(zip(&[("a.txt", PEAKS)]), nest);
    let folder = Folder::with(&[("three.zip", &nested(3)), ("four.zip", &nested(4))]);
    assert_eq!(folder.read("three.zip").unwrap().ids(), ["n/n/a"]);
    assert_says(
        folder.read("four.zip").unwrap_err(),
        &["deeper than the limit of 3"],
    );
}

#[test]
fn expansion_is_limited() {
    let mut header = tar::Header::new_gnu();
    header.set_path("a.txt").unwrap();
    header.set_size(400 << 20);
    header.set_cksum();
    let zeros = gzip(&vec![0; 1 << 20]).repeat(400);
    let folder = Folder::with(&[(
        "bomb.tgz",
        &[gzip(header.as_bytes()), zeros.clone()].concat(),
    )]);
    assert_says(
        folder.read("bomb.tgz").unwrap_err(),
        &["200 times its size"],
    );
    folder.add("spot/fid.gz", zeros);
    folder.add("spot/acqu", ACQU);
    assert_says(
        &folder.read("spot").unwrap().rows[0].status,
        &["larger than the limit"],
    );
}
