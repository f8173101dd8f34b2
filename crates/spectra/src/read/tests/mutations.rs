//! No damage to a file may cause a panic, a value that is not finite, or a lost neighbour.
//! For a long run, set `PROPTEST_CASES` and `PROPTEST_RNG_SEED`.

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

use super::*;

/// Pieces that mean something to one parser or another.
const TOKENS: [&str; 24] = [
    "\n",
    "\r",
    ",",
    ";",
    "\t",
    " ",
    "\"",
    "#",
    ".",
    "-",
    "e",
    "0",
    "<",
    ">",
    "/",
    "é",
    "\0",
    "NaN",
    "inf",
    "e308",
    "e-320",
    "99999999999999999999",
    "\u{feff}",
    "bin_index ",
];

#[derive(Clone, Debug)]
enum Edit {
    Set(u8),
    Insert(&'static str),
    Remove(usize),
    Repeat(usize),
    Truncate,
}

fn edits() -> impl Strategy<Value = Vec<(Index, Edit)>> {
    let edit = prop_oneof![
        3 => any::<u8>().prop_map(Edit::Set),
        6 => select(&TOKENS[..]).prop_map(Edit::Insert),
        3 => (1..20_usize).prop_map(Edit::Remove),
        2 => (1..200_usize).prop_map(Edit::Repeat),
        1 => Just(Edit::Truncate),
    ];
    prop::collection::vec((any::<Index>(), edit), 1..5)
}

fn mutate(mut bytes: Vec<u8>, edits: &[(Index, Edit)]) -> Vec<u8> {
    for (place, edit) in edits {
        let at = place.index(bytes.len() + 1);
        let span = |length: usize| at..bytes.len().min(at + length);
        let (range, new) = match *edit {
            Edit::Set(byte) => (span(1), vec![byte]),
            Edit::Insert(token) => (span(0), token.into()),
            Edit::Remove(length) => (span(length), Vec::new()),
            Edit::Repeat(length) => (span(0), bytes[span(length)].to_vec()),
            Edit::Truncate => (span(bytes.len()), Vec::new()),
        };
        bytes.splice(range, new);
    }
    bytes
}

fn originals() -> Vec<(&'static str, Vec<u8>)> {
    let calibrations =
        b"##$NTBCal= <V1.0CTOF2CalibrationConstants 1 2 476.3 5461610.9 -0.01 -2e-5 0 2>\n\
        ##$HPClUse= yes\n##$HPClBLo= 2010\n##$HPClBHi= 2100\n##$HPClOrd= 1\n\
        ##$HPCStr= <V1.0VectorDouble 2 0.25 1e-003 c2>\n";
    let mzxml = "<mzXML><scan num='1' peaksCount='1'><peaks precision='32'>RPogAD+AAAA=</peaks>\
        </scan></mzXML>";
    let members: Members = &[("a/fid", &fid(9)), ("a/acqu", ACQU), ("b.txt", PEAKS)];
    vec![
        ("spot/acqu", ACQU.into()),
        ("spot/acqu", [ACQU, calibrations].concat()),
        ("spot/fid", fid(50)),
        (
            "spot/info",
            br#"{"AnalyteUid":"u1","AnalyteId":"336"}"#.into(),
        ),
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
        ("a.mzML", mzml(&[("A1", 2001.0), ("A2", 2004.0)]).into()),
        ("a.mzXML", mzxml.into()),
        ("a.zip", zip(members)),
        ("a.tar", tar(members)),
        ("a.txt.gz", gzip(PEAKS)),
        (
            "a.csv",
            "id,status,label,P200,P210,P220\na,ok,R,0.5,1,2\nb,ok,S,3,4.25,0\n".into(),
        ),
        ("a.npy", npy(3, &[1.0; 6])),
    ]
}

fn config() -> ProptestConfig {
    let mut config = ProptestConfig {
        failure_persistence: None,
        ..Default::default()
    };
    if config.rng_seed == RngSeed::Random {
        (config.rng_seed, config.cases) = (RngSeed::Fixed(0), 1500);
    }
    config
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn a_mutated_file_gives_rows_or_an_error(which: Index, edits in edits(), skip_damaged: bool) {
        static ORIGINALS: std::sync::LazyLock<Vec<(&str, Vec<u8>)>> = std::sync::LazyLock::new(originals);
        let (name, bytes) = which.get(&ORIGINALS).clone();
        let folder = Folder::with(&[("spot/acqu", ACQU), ("spot/fid", &fid(50))]);
        let file = folder.add(name, mutate(bytes, &edits));
        let options = ReadOptions { skip_damaged, ..Default::default() };
        let alone = All::of(Reader::open(&[file], &options));
        let among_others = folder.read("").unwrap();
        prop_assert!(among_others.ids().contains(&"spot"));
        for all in alone.into_iter().chain([among_others]) {
            prop_assert!(all.features.iter().flatten().all(|value| value.is_finite()));
        }
    }
}
