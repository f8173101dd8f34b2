//! The page of `predict`, and the quick route to the peaks that it marks.

use std::fmt::Write;

use ferulic_pipeline::Pipeline;
use ferulic_spectra::Site;
use ndarray::{ArrayView2, Axis, s};

use crate::support::{BRIEF, CNN, Folder, MLP, Run, WIDTH, simulated, train};

/// The line of the page's row for this id.
#[track_caller]
fn row_of<'a>(page: &'a str, id: &str) -> &'a str {
    let start = format!("<tr data-id=\"{id}\"");
    let found = page.lines().find(|line| line.starts_with(&start));
    found.unwrap_or_else(|| panic!("no row for {id}"))
}

/// How far across a row's spectrum its tallest peak is, from 0 to 1.
fn tallest(row: &str) -> Option<f64> {
    let trace = row.split_once("data-trace=\"")?.1.split_once('"')?.0;
    Some(trace.find('z')? as f64 / trace.len() as f64)
}

/// The first and last rows' attributions are those of `explain`, within a share of the largest.
#[track_caller]
fn assert_as_explained(model: &Pipeline, target: usize, features: ArrayView2<f32>, what: &str) {
    let names = model.targets()[target].classes();
    let classes = Vec::from_iter((0..features.nrows()).map(|row| row % names.len()));
    let each = (model.strongest_peaks(target, features, &classes, usize::MAX)).unwrap();
    assert_eq!(each.len(), features.nrows(), "{what}");
    for row in [0, 1, features.nrows() - 2, features.nrows() - 1] {
        let spectrum = features.slice(s![row..=row, ..]);
        let plain = (model.explain_target(target, spectrum, &names[classes[row]])).unwrap();
        let means = plain.attributions.mean_axis(Axis(0)).unwrap();
        let strongest = plain.peaks()[0].attribution.abs();
        // `explain` may take as few as 18 steps.
        let tolerance = 0.1 * strongest;
        assert!(
            (each[row][0].attribution.abs() - strongest).abs() <= tolerance,
            "{what}"
        );
        for peak in &each[row] {
            let expected = means.slice(s![peak.columns.clone()]).sum();
            assert!(
                (peak.attribution - expected).abs() <= tolerance,
                "{what}: {peak:?} against {expected}"
            );
        }
    }
}

#[test]
fn the_peaks_of_many_spectra_are_those_that_explain_gives() {
    let data = simulated(&[30, 30, 30], 3.0, 1);
    for (network, rows) in [
        ("ensemble.members = 3\n", 90),
        ("network = { kind = 'mlp', hidden = [], gate = false }\n", 4),
        (
            "network = { kind = 'mlp', hidden = [16], dropout = 0.2, batch_norm = false, gate = false }\n",
            90,
        ),
        (
            "network = { kind = 'mlp', hidden = [16], dropout = 0.2, batch_norm = true, gate = false }\n",
            4,
        ),
        (MLP, 70),
        (CNN, 4),
    ] {
        let model = train(&[network, BRIEF], &data);
        assert_as_explained(&model, 0, data.features().slice(s![..rows, ..]), network);
    }

    let mut site = Site::default();
    site.bins = 60;
    let data = site.simulate(200, 0).unwrap();
    let model = train(&["ensemble.members = 3\n", BRIEF], &data);
    assert_as_explained(
        &model,
        1,
        data.features().slice(s![..4, ..]),
        "a panel's drug",
    );
    assert!(
        model
            .strongest_peaks(1, data.features().slice(s![..1, ..]), &[2], 1)
            .is_err()
    );
}

#[test]
fn each_row_shows_its_own_spectrum_whether_pooled_or_not() {
    let folder = Folder::with_model("--sample patient --pool");
    let mut table = folder.read("test.csv").lines().next().unwrap().to_owned();
    // The mean of p's two replicates is tallest in bin 12, though neither of them is.
    for (id, sample, peaks) in [
        ("first", "p", [(2, 90), (12, 80)]),
        ("blank", "p", [(0, 0), (0, 0)]),
        ("alone", "q", [(7, 90), (8, 10)]),
        ("second", "p", [(20, 90), (12, 80)]),
    ] {
        write!(table, "\n{id},a,{sample}").unwrap();
        for bin in 0..WIDTH {
            let height = peaks
                .iter()
                .find(|peak| peak.0 == bin)
                .map_or(0, |peak| peak.1);
            write!(table, ",{height}").unwrap();
        }
    }
    folder.write("new.csv", table + "\n");
    for (flag, expected) in [
        (
            "--no-pool",
            &[("first", 2.0), ("alone", 7.0), ("second", 20.0)][..],
        ),
        ("", &[("p", 12.0), ("q", 7.0)]),
    ] {
        let run = folder.run(&format!(
            "predict m.ferulic new.csv --sample patient --report r.html {flag}"
        ));
        assert_eq!(run.code, 3, "{}", run.err);
        let page = folder.read("r.html");
        for (id, bin) in expected {
            let row = row_of(&page, id);
            let found = tallest(row).unwrap() * (WIDTH - 1) as f64;
            assert!(
                (found - bin).abs() < 0.5 && row.contains("<li data-place"),
                "{row}"
            );
        }
        let blank = row_of(&page, "blank");
        assert!(
            blank.contains("Spot again") && tallest(blank).is_none(),
            "{blank}"
        );
    }
}

#[test]
fn the_head_has_the_fingerprint_and_the_promise_that_applies() {
    for (flags, promise, other) in [
        (
            "--resistant a --very-major 0.2 --major 0.2",
            "at most 20% of the resistant",
            "true label",
        ),
        ("--alpha 0.2", "80% of spectra", "resistant"),
        ("--conformal none", "rule of thumb", "true label"),
    ] {
        let folder = Folder::with_model(flags);
        folder.ok("predict m.ferulic test.csv --report r.html");
        let page = folder.read("r.html");
        let head = page
            .split_once("<header>")
            .unwrap()
            .1
            .split_once("</header>")
            .unwrap()
            .0;
        let file = std::fs::read(folder.path("m.ferulic")).unwrap();
        let file = String::from_utf8_lossy(&file);
        let fingerprint = &file.split_once("sha256:").unwrap().1[..16];
        for part in [promise, fingerprint, " UTC"] {
            assert!(head.contains(part), "{part} is not in {head}");
        }
        assert!(!head.contains(other), "{head}");
    }
}

#[test]
fn a_real_plate_is_drawn_and_each_row_says_what_its_referral_means() {
    let Some(data) = ferulic_shared_data::find("data/bruker_species") else {
        return;
    };
    let (archive, sheet) = (data.join("spectra.tar.gz"), data.join("labels.csv"));
    let folder = Folder::new();
    folder.ok_on(
        "train {} --labels {} --label species --group spot --members 2 --epochs 10 --out m.ferulic",
        &[&archive, &sheet],
    );
    let rows = Run::of(folder.command("predict m.ferulic {} --report r.html", &[&archive])).rows();
    let page = folder.read("r.html");
    assert_eq!(rows.len(), 96);
    for answer in &rows {
        let (row, spot) = (row_of(&page, &answer["id"]), &answer["position"]);
        let action = match answer["referral"].as_str() {
            "" => "report",
            "unreadable" | "poor quality" => "again",
            _ => "other",
        };
        assert!(
            row.contains(&format!("data-do=\"{action}\" data-spots=\"{spot}\"")),
            "{row}"
        );
        assert_eq!(row.matches("<li data-place").count(), 6, "{row}");
        assert!(page.contains(&format!("value=\"{spot}\"")), "{spot}");
    }
    let references = page
        .lines()
        .filter(|line| line.starts_with("<template data-reference"));
    assert_eq!(references.filter_map(tallest).count(), 4);
    assert!(page.contains("of 96 spots, measured 2014-05-06"));
}
