//! Poor spectra, through the program. All spectra here are simulated.

use std::collections::HashMap;
use std::fmt::Write;

use ferulic_answers::{Answer, Subject};
use ferulic_pipeline::{Block, Pipeline, Session};
use ferulic_spectra::{Dataset, Quality, Recipe, Simulation, Simulator, Spectrum};

use crate::support::*;

type Row = HashMap<String, String>;

const TRAIN: &str = "--labels train.csv --label species --sample isolate --model linear --members 1 --epochs 5 --device cpu";
/// The spectra that are for training; the others are new.
const TRAINED: usize = 72;

/// Two classes in turn, with three replicates of each of 32 isolates.
fn simulation() -> Simulation {
    let mut simulator = Simulator::default();
    (
        simulator.classes,
        simulator.samples_per_class,
        simulator.replicates,
    ) = (2, 16, 3);
    (simulator.overlap, simulator.drift_ppm) = (0.0, 50.0);
    simulator.simulate(0)
}

/// As text, with its masses shifted by `ppm` and ending at m/z `to`.
fn text(spectrum: &Spectrum, ppm: f64, to: f64) -> String {
    let mut text = String::new();
    for (mz, count) in spectrum
        .mz()
        .iter()
        .zip(spectrum.intensity())
        .filter(|it| *it.0 < to)
    {
        writeln!(text, "{:.3} {count}", mz * (1.0 + 1e-6 * ppm)).unwrap();
    }
    text
}

/// Writes `NAME/` and its sheet `NAME.csv`. `fault` gives each row's shift and its end.
fn write(
    folder: &Folder,
    name: &str,
    made: &Simulation,
    rows: std::ops::Range<usize>,
    fault: impl Fn(usize) -> (f64, f64),
) {
    std::fs::create_dir(folder.path(name)).unwrap();
    let mut sheet = "id,species,isolate\n".to_owned();
    for (place, row) in rows.enumerate() {
        let (id, (ppm, to)) = (&made.ids[row], fault(place));
        folder.write(
            &format!("{name}/{id}.txt"),
            text(&made.spectra[row], ppm, to),
        );
        writeln!(sheet, "{id},{},{}", made.labels[row], made.samples[row]).unwrap();
    }
    folder.write(&format!("{name}.csv"), sheet);
}

const SOUND: (f64, f64) = (0.0, 1e9);

/// With `m.ferulic`, and four isolates in `new/`. The first has one cut replicate, and all the
/// second's are shifted.
fn trained() -> (Folder, Simulation) {
    let (folder, made) = (Folder::new(), simulation());
    write(&folder, "train", &made, 0..TRAINED, |_| SOUND);
    write(
        &folder,
        "new",
        &made,
        TRAINED..TRAINED + 12,
        |place| match place {
            0 => (0.0, 8000.0),
            3..=5 => (1000.0, 1e9),
            _ => SOUND,
        },
    );
    folder.ok(&format!("train train {TRAIN} --out m.ferulic"));
    (folder, made)
}

fn poor(rows: &[Row]) -> Vec<usize> {
    Vec::from_iter((0..rows.len()).filter(|&at| rows[at]["referral"] == "poor quality"))
}

fn figure(row: &Row, name: &str) -> f64 {
    row[name].parse().unwrap()
}

#[test]
fn a_poor_spectrum_is_referred_with_its_cause_and_left_out_of_its_pool() {
    let (folder, made) = trained();
    let sheet = "--labels new.csv --sample isolate";
    let run = folder.ok(&format!(
        "predict m.ferulic new {sheet} --no-pool --quality"
    ));
    assert!(
        run.out
            .lines()
            .next()
            .unwrap()
            .ends_with(&format!("notes,{}", Quality::NAMES.join(",")))
    );
    let rows = run.rows();
    assert_eq!(poor(&rows), [0, 3, 4, 5]);
    assert!(
        rows[0]["notes"].contains("only 33% of the mass range") && rows[0]["decision"] == "refer"
    );
    assert!(rows[3]["notes"].starts_with("masses off by +") && rows[3]["status"] == "ok");
    assert!((figure(&rows[3], "mass_error_ppm") - 1000.0).abs() < 250.0);
    assert!(rows[6]["peaks"].parse::<usize>().unwrap().abs_diff(38) <= 3);
    assert!(figure(&rows[6], "replicate_agreement") > 0.9);
    assert!(!run.err.contains("calibration is at fault"), "{}", run.err);

    // The checks run without the flag, for labelled spectra, and on saved features.
    folder.ok("features new --out new.npy");
    folder.ok(&format!(
        "evaluate m.ferulic new {sheet} --no-pool --predictions p.csv"
    ));
    for other in [
        folder.ok("predict m.ferulic new --no-pool").rows(),
        folder.ok("predict m.ferulic new.npy --no-pool").rows(),
        rows_of(&folder.read("p.csv")),
    ] {
        assert_eq!(
            (poor(&other), &other[3]["notes"]),
            (poor(&rows), &rows[3]["notes"])
        );
        assert!(!other[0].contains_key("peaks"));
    }

    let pooled = folder
        .ok(&format!("predict m.ferulic new {sheet} --pool"))
        .rows();
    assert_eq!((pooled.len(), poor(&pooled)), (4, vec![1]));
    let left_out = format!("{} is left out of the pool: only 33%", made.ids[TRAINED]);
    assert!(pooled[0]["notes"].starts_with(&left_out), "{:?}", pooled[0]);
    let sound = mean(rows[1..3].iter().map(|row| figure(row, "p_sim_1")));
    assert_close([&figure(&pooled[0], "p_sim_1")], [&sound], 1e-6, "the pool");
    folder.ok(&format!(
        "evaluate m.ferulic new {sheet} --pool --predictions pooled.csv"
    ));
    assert_eq!(poor(&rows_of(&folder.read("pooled.csv"))), [1]);
}

#[test]
fn a_shifted_plate_blames_the_instrument_until_the_model_is_calibrated_there() {
    let (folder, made) = trained();
    write(&folder, "site", &made, TRAINED..96, |_| (1000.0, 1e9));
    let summary = |model: &str| {
        folder
            .ok(&format!("predict {model} site --no-pool --json"))
            .json()["summary"]
            .clone()
    };
    let blames = |summary: &serde_json::Value| {
        summary["warnings"]
            .to_string()
            .contains("calibration is at fault")
    };
    let before = summary("m.ferulic");
    assert!(
        blames(&before) && before["referrals"]["poor quality"] == 24,
        "{before}"
    );
    assert!(
        !before["warnings"].to_string().contains("adopt"),
        "{before}"
    );
    folder.ok("calibrate m.ferulic site --labels site.csv --sample isolate --method conformal --out c.ferulic");
    let after = summary("c.ferulic");
    assert!(
        !blames(&after) && after["referrals"]["poor quality"].is_null(),
        "{after}"
    );
}

#[test]
fn saved_features_train_the_same_limits_and_cross_validation_refers_by_them() {
    let (folder, made) = trained();
    folder.ok("features train --quality --shard 1/2 --out 1.npy");
    folder.ok("features train --quality --shard 2/2 --out 2.npy");
    folder.ok(&format!("train 1.npy 2.npy {TRAIN} --out saved.ferulic"));
    let names = ["m.ferulic", "saved.ferulic"];
    let [own, saved] =
        names.map(|name| folder.ok(&format!("inspect {name} --json")).json()["quality"].clone());
    assert!(
        own == saved && number(&own["peaks"]) > 10.0,
        "{own} {saved}"
    );
    assert!(
        folder
            .ok("inspect m.ferulic")
            .out
            .contains("85% of the mass range")
    );
    let [own, saved] = names.map(|name| Pipeline::load(folder.path(name)).unwrap());
    let peaks = own.class_reference(0, 1).unwrap();
    assert_eq!(Some(&peaks), saved.class_reference(0, 1).as_ref());
    let is_found = |mz: &f64| peaks.iter().any(|peak| (peak.0 / mz - 1.0).abs() < 5e-4);
    assert!(
        made.planted_peaks[1].iter().all(is_found) && !made.planted_peaks[0].iter().any(is_found)
    );
    assert_eq!(
        (own.class_reference(0, 2), own.class_reference(1, 0)),
        (None, None)
    );

    folder.write(
        &format!("train/{}.txt", made.ids[7]),
        text(&made.spectra[7], 0.0, 9000.0),
    );
    folder.ok(&format!("cv train {TRAIN} --predictions cv.csv"));
    assert_eq!(poor(&rows_of(&folder.read("cv.csv"))), [7]);
}

#[test]
fn without_a_model_spectra_are_measured_beside_one_another() {
    let (folder, made) = (Folder::new(), simulation());
    write(&folder, "new", &made, 0..12, |place| match place {
        0 => (0.0, 8000.0),
        5 => (-1000.0, 1e9),
        _ => SOUND,
    });
    folder.write("new/z.txt", "2001 1\n2002 oops\n");
    let rows = folder.run("features new --quality").rows();
    assert!((figure(&rows[0], "range_covered") - 1.0 / 3.0).abs() < 0.01);
    assert!(figure(&rows[0], "highest_mz") < 8000.0 && figure(&rows[1], "highest_mz") > 12_000.0);
    assert!((figure(&rows[5], "mass_error_ppm") + 1000.0).abs() < 250.0);
    assert_eq!(
        (&rows[12]["status"][..], &rows[12]["peaks"][..]),
        ("damaged", "")
    );
    let listed = folder.run("features new --quality --json").json();
    let inspected = folder.run("inspect new --json").json();
    for name in &Quality::NAMES[..4] {
        let found = [&listed["rows"][5][name], &inspected["quality"][5][name]].map(number);
        assert_eq!(found, [figure(&rows[5], name); 2], "{name}");
    }
    let said = folder.run("inspect new").out;
    assert!(
        said.contains("Poor beside the others (2)") && said.contains("masses off by -"),
        "{said}"
    );

    // The added columns are no features when the table is read back.
    folder.run("features new --quality --out f.csv");
    assert_eq!(folder.run("inspect f.csv --json").json()["features"], 6000);
}

#[test]
fn a_model_of_format_1_refers_a_fraction_of_its_range() {
    let folder = Folder::new();
    let whole = std::fs::read_to_string(fixture("format-1/spectra/new0.txt")).unwrap();
    folder.write("whole.txt", &whole);
    folder.write(
        "cut.txt",
        Vec::from_iter(whole.lines().take(120)).join("\n"),
    );
    let model = fixture("format-1/spectra.ferulic");
    let rows = folder
        .ok_on("predict {} cut.txt whole.txt --no-pool", &[&model])
        .rows();
    let ids = Vec::from_iter(poor(&rows).into_iter().map(|at| &rows[at]["id"][..]));
    assert_eq!(ids, ["cut"]);
}

#[test]
fn a_digest_follows_the_features_and_not_their_order_or_names() {
    let made = simulation();
    let recipe = Recipe::resolve("driams").unwrap();
    let data = Dataset::from_spectra(
        &made.spectra,
        made.ids.clone(),
        made.labels.clone(),
        &recipe,
    );
    let data = data.unwrap().with_samples(made.samples).unwrap();
    let model = train(&[MLP, BRIEF], &data.subset(&Vec::from_iter(0..TRAINED)));
    let digests = |rows: &[usize], pool: bool| {
        let mut options = options(None);
        options.pool = Some(pool);
        let subject = |place: usize| {
            let mut subject = Subject::new(place.to_string());
            subject.sample = Some("one".into());
            subject
        };
        let (mut session, mut answers) = (
            Session::new(&model, &options).unwrap(),
            Vec::<Answer>::new(),
        );
        let take = &mut |block: Block| {
            answers.extend(block.answers);
            Ok::<_, ferulic_pipeline::Error>(())
        };
        let (subjects, chosen) = ((0..rows.len()).map(subject).collect(), data.subset(rows));
        session.add(subjects, chosen.features(), take).unwrap();
        session.finish(take).unwrap();
        Vec::from_iter(answers.iter().map(|it| it.subject.digest.unwrap()))
    };
    let alone = digests(&[72, 73, 72], false);
    assert!(alone[0] == alone[2] && alone[0] != alone[1]);
    assert_eq!(digests(&[72], true), alone[..1]);
    assert_eq!(digests(&[72, 73, 74], true), digests(&[74, 72, 73], true));
    assert_ne!(digests(&[72, 73, 74], true), digests(&[72, 73], true));
}
