//! Attributions: complete, equal to a plain reference, and on the planted peaks.

use ferulic_pipeline::Pipeline;
use ferulic_spectra::{Dataset, Recipe, Simulator, SpectrumKind};
use ndarray::{Array2, ArrayView2, Axis, s};

use crate::support::{
    BRIEF, CNN, Folder, MLP, RESNET, TRANSFORMER, WIDTH, assert_close, simulated, train,
};

const UNSCALED: &str = "input = { transform = 'none' }\n";

/// The first class's logit less the mean of the others', over the temperature, for each row.
fn contrasts(model: &Pipeline, member: usize, features: ArrayView2<f32>) -> Vec<f64> {
    let logits = &model.classifier().logits(features).unwrap()[member];
    let temperature = model.classifier().members()[member].temperature();
    logits
        .rows()
        .into_iter()
        .map(|row| (row[0] - row.slice(s![1..]).mean().unwrap()) / temperature)
        .collect()
}

#[test]
fn attributions_sum_to_the_change_in_the_logit_for_every_network() {
    let data = simulated(&[40, 40, 40], 3.0, 1);
    for network in [MLP, CNN, RESNET, TRANSFORMER] {
        let model = train(
            &[network, BRIEF, UNSCALED, "ensemble = { members = 2 }\n"],
            &data,
        );
        for row in [0, 60, 100] {
            let spectrum = data.features().slice_move(s![row..=row, ..]);
            let explanation = model.explain(spectrum, "a").unwrap();
            let blank = Array2::zeros((1, WIDTH));
            let change = |member| {
                contrasts(&model, member, spectrum)[0] - contrasts(&model, member, blank.view())[0]
            };
            assert_close(
                &explanation.logit_changes,
                &[change(0), change(1)],
                1e-4,
                network,
            );
            let expected = (change(0) + change(1)) / 2.0;
            let of_peaks: f64 = explanation
                .peaks()
                .iter()
                .map(|peak| peak.attribution)
                .sum();
            for sum in [explanation.attribution_sum(), of_peaks] {
                assert!(
                    (sum - expected).abs() <= 0.01 * expected.abs(),
                    "{network}: {sum} against {expected}"
                );
            }
            assert_eq!(explanation.incomplete, 0);
        }
    }
}

#[test]
fn each_attribution_matches_finite_differences() {
    let data = simulated(&[40, 40, 40], 3.0, 1);
    let model = train(&[MLP, BRIEF, UNSCALED], &data);
    let spectrum = data.features().slice_move(s![..1, ..]);
    let explanation = model.explain(spectrum, "a").unwrap();
    let steps = explanation.steps;
    let reference = |bin: usize| {
        let sum_at = |nudge: f32| -> f64 {
            let path = Array2::from_shape_fn((steps, WIDTH), |(step, own)| {
                spectrum[[0, own]] * (step as f32 + 0.5) / steps as f32
                    + if own == bin { nudge } else { 0.0 }
            });
            contrasts(&model, 0, path.view()).iter().sum()
        };
        f64::from(spectrum[[0, bin]]) * (sum_at(0.005) - sum_at(-0.005)) / 0.01 / steps as f64
    };
    let expected: Vec<f64> = (0..WIDTH).map(reference).collect();
    assert!(expected[3] > 1.0, "{expected:?}");
    assert_close(
        explanation.attributions.row(0),
        &expected,
        0.02,
        "attributions",
    );
}

#[test]
fn the_strongest_peaks_of_each_class_are_the_planted_ones() {
    let mut simulator = Simulator::default();
    (
        simulator.samples_per_class,
        simulator.replicates,
        simulator.overlap,
    ) = (30, 1, 0.0);
    let simulation = simulator.simulate(3);
    let recipe = Recipe::default_for(SpectrumKind::Profile);
    let data = Dataset::from_spectra(
        &simulation.spectra,
        simulation.ids.clone(),
        simulation.labels.clone(),
        &recipe,
    )
    .unwrap();
    let model = train(&["ensemble.members = 3\ntraining.epochs = 15"], &data);
    for (class, planted) in simulation.classes.iter().zip(&simulation.planted_peaks) {
        let rows: Vec<usize> = (0..data.len())
            .filter(|&row| data.labels()[row] == *class)
            .take(8)
            .collect();
        let peaks = model
            .explain(data.features().select(Axis(0), &rows).view(), class)
            .unwrap()
            .peaks();
        let present = peaks
            .iter()
            .filter(|peak| peak.is_raised && peak.attribution > 0.0);
        let top: Vec<_> = present.take(planted.len()).collect();
        let is_found = |mz: &&f64| {
            top.iter()
                .any(|peak| (peak.mz.unwrap() / **mz - 1.0).abs() < 0.002)
        };
        let found = planted.iter().filter(is_found).count();
        assert!(
            found + 1 >= planted.len(),
            "{class}: {found} of {planted:?} in {top:?}"
        );
        assert!(
            top[0].columns.len() > 1 && top[0].agreement == Some(1.0) && top[0].spread > Some(0.0),
            "{:?}",
            top[0]
        );
    }
}

#[test]
fn the_command_explains_a_spectrum_or_summarises_classes() {
    let folder = Folder::with_model("--members 3");
    let rows = folder.ok("explain m.ferulic test.csv --top 2").rows();
    for (rows, class) in rows.chunks(2).zip(["a", "b"]) {
        let mut features = [rows[0]["feature"].as_str(), &rows[1]["feature"]];
        features.sort_unstable();
        assert_eq!(
            (features, rows[0]["class"].as_str(), rows[0]["id"].as_str()),
            (["bin3", "bin9"], class, "")
        );
    }
    assert_eq!(rows.len(), 4);

    let run = folder
        .ok("explain m.ferulic test.csv --spectrum test5 --class b --json --report peaks.html");
    let one = &run.json()["explanations"][0];
    let [change, sum] = ["logit_change", "attribution_sum"].map(|name| one[name].as_f64().unwrap());
    assert!(
        one["id"] == "test5" && change < 0.0 && (sum / change - 1.0).abs() <= 0.01,
        "{one}"
    );
    let page = folder.read("peaks.html");
    assert!(page.contains("test5: evidence for b") && page.contains("<svg"));
    assert!(page.contains("not mechanisms") && run.err.contains("not mechanisms"));

    folder.fails(
        "explain m.ferulic test.csv --class z",
        2,
        &["\"z\"", "\"a\", \"b\""],
    );
    folder.fails(
        "explain m.ferulic test.csv --spectrum absent",
        1,
        &["\"absent\"", "test0"],
    );
}
