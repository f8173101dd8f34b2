//! What holds for every estimator on every network.

use ferulic_answers::Promises;
use ferulic_pipeline::Pipeline;
use ferulic_uncertainty::{
    Details, EnsembleEstimator, Estimator, McDropoutEstimator, Method, Samples, Score,
    UncertaintyResult,
};
use ndarray::{Axis, s};

use crate::support::*;

fn models() -> impl Iterator<Item = Pipeline> {
    let extras = "ensemble.members = 2\nconformal = { score = 'aps', randomised = true }\n";
    let data = simulated(&[40, 40, 40], 3.0, 0);
    let variants = [
        (MLP, "laplace = { subset = 'all', hessian = 'kron' }"),
        (CNN, "laplace.hessian = 'full'"),
        (RESNET, ""),
        (TRANSFORMER, "laplace.hessian = 'kron'"),
    ];
    variants
        .into_iter()
        .map(move |(network, laplace)| train(&[network, BRIEF, extras, laplace], &data))
}

fn rows(result: &UncertaintyResult, rows: &[usize]) -> UncertaintyResult {
    let pick = |values: &Vec<f64>| rows.iter().map(|&row| values[row]).collect();
    let mut picked = result.clone();
    picked.proba_mean = result.proba_mean.select(Axis(0), rows);
    picked.uncertainty = pick(&result.uncertainty);
    picked.epistemic = result.epistemic.as_ref().map(pick);
    picked.aleatoric = result.aleatoric.as_ref().map(pick);
    picked.sets = result.sets.as_ref().map(|sets| sets.select(Axis(0), rows));
    picked
}

#[test]
fn an_answer_depends_on_its_spectrum_alone_and_predicting_changes_nothing() {
    let test = simulated(&[22, 21, 21], 3.0, 1);
    let one_thread = rayon::ThreadPoolBuilder::new()
        .num_threads(1)
        .build()
        .unwrap();
    for model in models() {
        let before = model.to_bytes().unwrap();
        let plain = score(&model, Method::Softmax, test.features());
        for method in model.methods() {
            let what = (
                model.classifier().members()[0].components()[0]
                    .architecture()
                    .kind(),
                method,
            );
            let all = score(&model, method, test.features());
            for chosen in [vec![40], (0..64).rev().collect(), (0..22).collect()] {
                let features = test.features().select(Axis(0), &chosen);
                assert_same_answers(
                    &score(&model, method, features.view()),
                    &rows(&all, &chosen),
                    1e-5,
                    what,
                );
            }
            assert_same_answers(
                &one_thread.install(|| score(&model, method, test.features())),
                &all,
                1e-6,
                what,
            );
            assert_eq!(score(&model, method, test.features()), all, "{what:?}");
            assert!(
                score(&model, method, test.features().slice(s![..0, ..]))
                    .predictions
                    .is_empty()
            );
        }
        assert_eq!(score(&model, Method::Softmax, test.features()), plain);
        assert!(model.to_bytes().unwrap() == before);
    }
}

#[test]
fn mc_dropout_depends_on_the_seed_but_not_the_batch_size_and_adds_up() {
    let test = simulated(&[10, 10, 10], 3.0, 1);
    for model in models() {
        let dropout = McDropoutEstimator::new(model.classifier()).keeping_passes();
        let run = |dropout: McDropoutEstimator| {
            dropout.predict_with_uncertainty(test.features()).unwrap()
        };
        let result = run(dropout.clone());
        assert_same_answers(
            &run(dropout.clone().with_batch_size(7)),
            &result,
            1e-5,
            "batch size",
        );
        assert_ne!(run(dropout.with_seed(1)).proba_mean, result.proba_mean);

        let Details::McDropout {
            per_pass: Some(passes),
            ..
        } = &result.details
        else {
            panic!()
        };
        assert_eq!(passes.dim(), (60, 30, 3));
        assert_close(
            &passes.mean_axis(Axis(0)).unwrap(),
            &result.proba_mean,
            1e-12,
            "mean",
        );
        let within = passes
            .mapv(|p| -p * p.ln() / 3f64.ln())
            .sum_axis(Axis(2))
            .mean_axis(Axis(0))
            .unwrap();
        assert_close(
            &within,
            result.aleatoric.as_ref().unwrap(),
            1e-12,
            "aleatoric",
        );
        let sums: Vec<f64> = within
            .iter()
            .zip(result.epistemic.as_ref().unwrap())
            .map(|(within, between)| within + between)
            .collect();
        assert_close(&sums, &result.uncertainty, 1e-12, "total");
        assert!(result.epistemic.unwrap().iter().all(|&part| part > 0.0));
    }
}

#[test]
fn a_network_without_dropout_warns_and_has_no_epistemic_part() {
    let data = simulated(&[30, 30], 3.0, 0);
    let model = train(
        &[
            "network = { kind = 'mlp', hidden = [8], dropout = 0 }\n",
            BRIEF,
        ],
        &data,
    );
    let dropout = McDropoutEstimator::new(model.classifier());
    assert!(dropout.warnings()[0].contains("no dropout"));
    assert_eq!(
        dropout
            .predict_with_uncertainty(data.features())
            .unwrap()
            .epistemic,
        Some(vec![0.0; 60])
    );
}

#[test]
fn a_pooled_answer_is_the_mean_of_its_replicates_for_every_method() {
    let test = simulated(&[2, 2, 2], 3.0, 1);
    let model = models().next().unwrap();
    for method in model.methods() {
        let mut options = options(Some(method));
        options.pool = Some(true);
        let samples = Samples::by_name(["x", "y", "x", "z", "y", "x"]);
        let pooled = model
            .estimator(0, &options)
            .unwrap()
            .predict_samples(test.features(), &samples)
            .unwrap();
        let single = score(&model, method, test.features()).proba_mean;
        for (answer, rows) in samples.iter().enumerate() {
            assert_close(
                pooled.proba_mean.row(answer),
                &single.select(Axis(0), rows).mean_axis(Axis(0)).unwrap(),
                1e-6,
                method,
            );
        }
    }
}

#[test]
fn all_weight_on_one_member_leaves_no_disagreement() {
    let test = simulated(&[5, 5, 5], 3.0, 1);
    let model = models().next().unwrap();
    let ensemble = EnsembleEstimator::new(model.classifier()).unwrap();
    let result = ensemble
        .clone()
        .with_weights(&[0.0, 3.0])
        .unwrap()
        .predict_with_uncertainty(test.features())
        .unwrap();
    let Details::Ensemble { members, .. } = &result.details else {
        panic!()
    };
    assert_close(&result.proba_mean, &members[1], 1e-12, "mean");
    assert_close(&result.epistemic.unwrap(), &[0.0; 15], 1e-12, "between");
    assert!(ensemble.with_weights(&[1.0, -1.0]).is_err());
}

#[test]
fn another_alpha_without_the_data_equals_calibrating_at_that_alpha() {
    let [training, calibration, test] = [0, 1, 2].map(|seed| simulated(&[50, 50, 50], 1.5, seed));
    let model = train(&[MLP, BRIEF], &training);
    let mut wanted = Promises::default();
    let first = model
        .calibrate_conformal(&calibration, &wanted, 0)
        .unwrap()
        .model;
    let settings = &mut wanted.sets;
    (settings.alpha, settings.score, settings.per_class) = (0.3, Score::Raps, true);
    let direct = score(
        &model
            .calibrate_conformal(&calibration, &wanted, 0)
            .unwrap()
            .model,
        Method::Conformal,
        test.features(),
    );

    let mut options = options(Some(Method::Conformal));
    options.conformal = Some(wanted.sets);
    assert_eq!(
        first
            .estimator(0, &options)
            .unwrap()
            .predict_with_uncertainty(test.features())
            .unwrap(),
        direct
    );
    assert_ne!(
        score(&first, Method::Conformal, test.features()).sets,
        direct.sets
    );
}

#[test]
fn every_method_hands_on_the_plain_logits_and_so_gives_the_same_referrals() {
    let test = simulated(&[20, 20, 20], 1.5, 1);
    let samples = Samples::by_name((0..60).map(|row| row % 25));
    for model in models() {
        let plain = model.classifier().logits(test.features()).unwrap();
        let referrals = |method, block_size| -> Vec<_> {
            let mut options = options(method);
            options.block_size = block_size;
            let answers = answers(&model, &options, test.features()).unwrap();
            answers.into_iter().map(|answer| answer.referral).collect()
        };
        for method in model.methods() {
            let mut pooling = options(Some(method));
            pooling.pool = Some(true);
            let (_, logits) = model
                .estimator(0, &pooling)
                .unwrap()
                .predict_with_logits(test.features(), &samples)
                .unwrap();
            assert_close(
                logits.iter().flatten(),
                plain.iter().flatten(),
                1e-5,
                method,
            );
            assert_eq!(
                referrals(Some(method), Some(7)),
                referrals(None, None),
                "{method:?}"
            );
        }
    }
}
