//! No damage to a sheet may cause a panic, or change the label of a spectrum whose row is whole.

use super::*;

/// Each labels `a` R, and `b` and `c` S.
const SHEETS: [&str; 3] = [
    "id,result,patient,date\na,R,p1,2018-03-25\nb,S,p1,2018-04-01\nc,S,p2,2018-01-09\n",
    "Results 2018;;\r\n\r\n;ID;Result;Patient;Date\r\n0;\"a.txt\";R;1,0;25.03.2018\r\n1;b.txt;s;2;1.4.18\r\n2;C;S;;2.4.18\r\n",
    "id\tresult\tpatient\tdate\nc\tS\t7\t20180325\nspectra\\a\tresistant\t\t25 Mar 2018\nb\tS\t7\t3/25/18 10:00\n",
];
const LABELS: [&str; 3] = ["R", "S", "S"];

fn load_sheet(lab: &Lab, bytes: &[u8], by_group: bool, by_date: bool) -> Result<Labelled> {
    let options = LabelOptions {
        sheet: Some(lab.write("sheet.csv", bytes)),
        group: by_group.then(|| "patient".into()),
        filters: Vec::from_iter(by_date.then(|| "date=2018".parse().unwrap())),
        ..labelled_by("result")
    };
    lab.load("spectra", &options)
}

/// The line of `sheet` that is about the spectrum `id`.
fn line_of<'a>(sheet: &'a str, id: &str) -> &'a str {
    let names_it = |line: &&str| {
        let mut words = line.split([',', ';', '\t', '"', '.', '\\']);
        words.any(|word| word.eq_ignore_ascii_case(id))
    };
    sheet.lines().find(names_it).unwrap()
}

#[test]
fn whole_sheets_give_the_right_labels() {
    let lab = Lab::with_spectra(&["a.txt", "b.txt", "c.txt"]);
    for sheet in SHEETS {
        let data = load_sheet(&lab, sheet.as_bytes(), true, true).unwrap();
        assert_eq!(data.labels(), LABELS, "{sheet}");
    }
}

#[test]
fn fuzz_sheets() {
    let lab = Lab::with_spectra(&["a.txt", "b.txt", "c.txt"]);
    let checked = std::sync::atomic::AtomicUsize::new(0);
    ferulic_fuzz::run(400, |case| {
        let original = case.pick(&SHEETS);
        let bytes = case.damage(original.as_bytes());
        let data = match load_sheet(&lab, &bytes, case.below(2) == 0, case.below(2) == 0) {
            Ok(data) => data,
            Err(error) => {
                let message = error.to_string();
                let is_located = ["sheet.csv", "no labelled spectrum is left"];
                return assert!(
                    is_located.iter().any(|words| message.contains(words)),
                    "{message}"
                );
            }
        };
        let damaged = String::from_utf8_lossy(&bytes);
        let is_whole = |line: &str| damaged.lines().any(|other| other == line);
        let header = original
            .lines()
            .find(|line| line.to_lowercase().contains("patient"));
        for ((id, label), bin) in data
            .ids()
            .iter()
            .zip(data.labels())
            .zip(first_bins(data.features()))
        {
            assert_eq!(*id, ["a", "b", "c"][bin]);
            if is_whole(header.unwrap()) && is_whole(line_of(original, id)) {
                let phenotypes = [label, LABELS[bin]].map(crate::Phenotype::of);
                assert_eq!(phenotypes[0], phenotypes[1], "{id} in {damaged:?}");
                checked.fetch_add(1, std::sync::atomic::Ordering::Relaxed);
            }
        }
    });
    assert!(checked.into_inner() > 50, "nearly every sheet was refused");
}
