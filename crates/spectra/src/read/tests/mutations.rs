//! No damage to a file may cause a panic, a value that is not finite, or a lost neighbour.

use super::*;

/// Damages one of `originals` at a time, beside a sound Bruker spot unless it is part of one.
fn survives_damage_to(originals: &[(&str, Vec<u8>)]) {
    ferulic_fuzz::run(400, |case| {
        let (name, bytes) = case.pick(originals);
        let folder = Folder::with(&[("spot/acqu", ACQU), ("spot/fid", &fid(50))]);
        let file = folder.add(name, case.damage(bytes));
        let options = ReadOptions {
            skip_damaged: case.below(2) == 0,
            ..Default::default()
        };
        let alone = All::of(Reader::open(&[file], &options));
        let among_others = folder.read("").unwrap();
        assert!(among_others.ids().contains(&"spot"));
        for all in alone.into_iter().chain([among_others]) {
            assert!(all.features.iter().flatten().all(|value| value.is_finite()));
        }
    });
}

#[test]
fn fuzz_bruker() {
    let calibrations =
        b"##$NTBCal= <V1.0CTOF2CalibrationConstants 1 2 476.3 5461610.9 -0.01 -2e-5 0 2>\n\
        ##$HPClUse= yes\n##$HPClBLo= 2010\n##$HPClBHi= 2100\n##$HPClOrd= 1\n\
        ##$HPCStr= <V1.0VectorDouble 2 0.25 1e-003 c2>\n";
    survives_damage_to(&[
        ("spot/acqu", ACQU.into()),
        ("spot/acqu", [ACQU, calibrations].concat()),
        ("spot/fid", fid(50)),
        (
            "spot/info",
            br#"{"AnalyteUid":"u1","AnalyteId":"336"}"#.into(),
        ),
    ]);
}

#[test]
fn fuzz_xml() {
    let mzxml = |attributes: &str, peaks: &str| {
        let scan = format!(
            "<scan num='1' msLevel='1' peaksCount='1'><peaks {attributes}>{peaks}</peaks></scan>"
        );
        format!("<mzXML><msRun>{scan}</msRun></mzXML>").into_bytes()
    };
    survives_damage_to(&[
        ("a.mzML", mzml(&[("A1", 2001.0), ("A2", 2004.0)]).into()),
        ("a.mzXML", mzxml("precision='32'", "RPogAD+AAAA=")),
        (
            "a.mzXML",
            mzxml(
                "precision='64' byteOrder='network' compressionType='zlib'",
                "eJxzmO/CAAL2H8AUAwAZoQJT",
            ),
        ),
    ]);
}

#[test]
fn fuzz_text() {
    survives_damage_to(&[
        ("a.txt", profile(100)),
        (
            "a.txt",
            "# x\n\"m/z\";\"Intens.\";SN\n2001,5;9;1\n2950,5;4;2\n".into(),
        ),
        (
            "a.txt",
            "bin_index binned_intensity\n0 0.5\n1 1e-05\n2 0\n".into(),
        ),
        ("a", PEAKS.into()),
        (
            "a.csv",
            "id,status,label,P200,P210,P220\na,ok,R,0.5,1,2\nb,ok,S,3,4.25,0\n".into(),
        ),
    ]);
}

#[test]
fn fuzz_archives_and_arrays() {
    let members: Members = &[("a/fid", &fid(9)), ("a/acqu", ACQU), ("b.txt", PEAKS)];
    survives_damage_to(&[
        ("a.zip", zip(members)),
        ("a.tar", tar(members)),
        ("a.txt.gz", gzip(PEAKS)),
        ("a.npy", npy(3, &[1.0; 6])),
    ]);
}
