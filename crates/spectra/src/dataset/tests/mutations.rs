//! No damage to a sheet may cause a panic, or give a spectrum a label from nowhere.

use super::*;

const SHEETS: [&str; 3] = [
    "id,result,patient,date\na,R,p1,2018-03-25\nb,S,p1,2018-04-01\nc,S,p2,2019-01-09\n",
    "Results 2018;;\r\n\r\n;ID;Result;Patient;Date\r\n0;\"a.txt\";R;1,0;25.03.2018\r\n1;b.txt;s;2;1.4.18\r\n",
    "id\tresult\tpatient\tdate\nspectra\\a\t'=R\t\t25 Mar 2018\nb\tS\t7\t3/25/18 10:00\nc\t-\t7\t20180325\n",
];

#[test]
fn fuzz_sheets() {
    let lab = Lab::with_spectra(&["a.txt", "b.txt", "c.txt"]);
    ferulic_fuzz::run(400, |case| {
        let original = case.pick(&SHEETS);
        let bytes = case.damage(original.as_bytes());
        let mut options = LabelOptions {
            sheet: Some(lab.write("sheet.csv", &bytes)),
            group: (case.below(2) == 0).then(|| "patient".into()),
            ..labelled_by("result")
        };
        if case.below(2) == 0 {
            options.filters.push("date=2018".parse().unwrap());
        }
        let Ok(dataset) = lab.load("spectra", &options) else {
            return;
        };
        let sheet = String::from_utf8_lossy(&bytes).to_lowercase();
        for label in dataset.labels() {
            let letters = label.to_lowercase();
            assert!(
                letters
                    .chars()
                    .filter(char::is_ascii_alphabetic)
                    .all(|letter| sheet.contains(letter))
            );
        }
        let own_bins = dataset
            .ids()
            .iter()
            .map(|id| "abc".find(id.as_str()).unwrap());
        assert_eq!(first_bins(dataset.features()), own_bins.collect::<Vec<_>>());
    });
}
