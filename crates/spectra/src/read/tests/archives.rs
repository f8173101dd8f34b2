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

/// A tar with links after its files: each a kind, a name and a target.
fn tar_with_links(files: Members, links: &[(tar::EntryType, &str, &str)]) -> Vec<u8> {
    let mut start = tar(files);
    // The two blocks that end an archive.
    start.truncate(start.len() - 1024);
    let mut builder = tar::Builder::new(start);
    for &(kind, name, target) in links {
        let mut header = tar::Header::new_gnu();
        header.set_entry_type(kind);
        header.set_size(0);
        builder.append_link(&mut header, name, target).unwrap();
    }
    builder.into_inner().unwrap()
}

#[test]
fn the_last_copy_of_a_file_counts() {
    let unpacked: Members = &[
        ("a.txt", &profile(300)),
        ("b/acqu", ACQU),
        ("b/fid", &fid(90)),
        ("c.txt", &profile(200)),
    ];
    let older: Members = &[
        ("a.txt", &profile(100)),
        ("b/acqu", b"cut"),
        ("b/fid", &fid(50)),
    ];
    let updated = tar(&[older, &unpacked[3..], &unpacked[..3]].concat());
    let expected = Folder::with(unpacked).read("").unwrap();
    let all = Folder::with(&[("x.tar", &updated)]).read("x.tar").unwrap();
    assert_eq!(all.ids(), ["a", "b", "c"]);
    assert_eq!(all.features, expected.features);
}

#[test]
fn a_link_stands_for_its_target_or_is_named() {
    use tar::EntryType::{Link, Symlink};
    let files: Members = &[
        ("a/acqu", ACQU),
        ("a/fid", &fid(50)),
        ("raw/b.txt", &profile(9)),
    ];
    let links = [
        (Link, "c/acqu", "./a/acqu"),
        (Link, "c/fid", "a/fid"),
        (Symlink, "d/e.txt", "../f.txt"),
        (Symlink, "f.txt", "raw/b.txt"),
        (Symlink, "g.txt", "../raw/b.txt"),
        (Symlink, "h.txt", "h.txt"),
        (Symlink, "latest", "raw"),
    ];
    let folder = Folder::with(&[("x.tar", &tar_with_links(files, &links))]);
    let all = folder.read("x.tar").unwrap();
    assert_eq!(all.ids(), ["a", "raw/b", "c", "d/e", "f", "g", "h"]);
    let [spot, text] = [0, 1].map(|row| all.features[row].clone());
    assert_eq!(all.features[2..], [spot, text.clone(), text]);
    assert_says(&all.rows[5].status, &["link", "../raw/b.txt"]);
    assert_says(&all.rows[6].status, &["link"]);
    assert_says(all.reader.notes().concat(), &["latest"]);

    let mut writer = zip::ZipWriter::new_append(Cursor::new(zip(files))).unwrap();
    let options = zip::write::SimpleFileOptions::default();
    writer
        .add_symlink("link.txt", "raw/b.txt", options)
        .unwrap();
    folder.add("x.zip", writer.finish().unwrap().into_inner());
    let all = folder.read("x.zip").unwrap();
    assert_eq!(all.ids(), ["a", "link", "raw/b"]);
    assert_eq!(all.features[1], all.features[2]);
}

#[test]
fn zeros_after_gzip_are_padding_and_other_bytes_are_damage() {
    let packed = gzip(&tar(&[("a.txt", PEAKS)]));
    let folder = Folder::with(&[
        ("padded.tgz", &[packed.clone(), vec![0; 200_000]].concat()),
        (
            "a.txt.gz",
            &[gzip(&PEAKS[..7]), vec![0; 3], gzip(&PEAKS[7..])].concat(),
        ),
        (
            "spoilt.tgz",
            &[&packed[..], b"\0\0these are no gzip"].concat(),
        ),
    ]);
    let [padded, joined] = ["padded.tgz", "a.txt.gz"].map(|name| folder.read(name).unwrap());
    assert_eq!(
        (padded.ids(), &padded.features),
        (vec!["a"], &joined.features)
    );
    assert_says(folder.read("spoilt.tgz").unwrap_err(), &["cannot be read"]);
}

#[test]
fn links_count_towards_expansion() {
    let names: Vec<_> = (0..300).map(|link| format!("{link}.txt")).collect();
    let links = Vec::from_iter(
        names
            .iter()
            .map(|name| (tar::EntryType::Link, &name[..], "a.txt")),
    );
    let long = [PEAKS, &vec![b'\n'; 1 << 20]].concat();
    let packed = gzip(&tar_with_links(&[("a.txt", &long)], &links));
    let all = Folder::with(&[("x.tgz", &packed)]).read("x.tgz").unwrap();
    assert_eq!((all.rows.len(), all.features.len()), (301, 1));
    assert_says(&all.rows[1].status, &["too many links"]);
}
