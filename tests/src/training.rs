//! Fitting, ensembles and cross-validation.

use std::ops::ControlFlow;

use ferulic_pipeline::Resampling;
use ferulic_spectra::{Dataset, Recipe, Simulator};
use ferulic_training::{Error, Folds, Settings};
use ferulic_uncertainty::{Details, Method};

use crate::support::*;

#[test]
fn every_preset_is_valid_and_the_peers_shapes_are_kept() {
    let device = ferulic_classifier::Device::cpu();
    let count = |name| {
        let network = Settings::resolve(name).unwrap().network;
        burn::module::Module::num_params(
            &ferulic_classifier::Network::random(&network, [6000, 2], 0, &device).unwrap(),
        )
    };
    assert!(Settings::presets().all(|name| count(name) > 0));
    // The floats in the state dictionaries of MaldiDeepKit 0.3.0's default networks.
    assert_eq!(
        ["mlp", "cnn", "resnet", "transformer"].map(count),
        [3_503_234, 6_332_994, 8_724_578, 406_210]
    );
}

#[test]
fn an_unknown_key_or_a_bad_value_is_named() {
    let cases = [
        ("network.hiden = [3]", "hiden"),
        ("trainig.epochs = 3", "trainig"),
        ("training.epochs = 0", "training.epochs"),
        ("training.learning_rate = nan", "training.learning_rate"),
        (
            "network = { kind = 'mlp', hidden = [4] }",
            "3 values for 1 layers",
        ),
        ("network = { kind = 'cnn', hidden = [4] }", "hidden"),
        ("network = { kind = 'transformer', heads = 5 }", "heads"),
        ("network.kind = 'rnn'", "rnn"),
        ("network = 3", "network"),
        ("loss.class_weights = 'equal'", "balanced"),
    ];
    for (toml, word) in cases {
        let message = Settings::from_toml(toml).unwrap_err().to_string();
        assert!(message.contains(word), "{toml}: {message}");
    }
}

#[test]
fn every_network_learns() {
    let [training, test] = [0, 1].map(|seed| simulated(&[100, 100], 8.0, seed));
    // The ResNet averages over m/z, so it must tell the peaks apart by their distance from the edge.
    for network in [
        MLP,
        CNN,
        RESNET,
        TRANSFORMER,
        "base = 'linear'\n",
        "ensemble.members = 3\n",
    ] {
        let model = train(
            &[network, "training = { epochs = 40, learning_rate = 0.01 }"],
            &training,
        );
        let accuracy = evaluate(&model, &test).accuracy;
        assert!(accuracy > 0.9, "{network}: {accuracy}");
    }
}

#[test]
fn a_seed_gives_one_model_whatever_the_threads_and_its_members_differ() {
    let data = simulated(&[40, 40], 2.0, 0);
    for network in [MLP, CNN, ""] {
        let fit = |threads, seed| {
            let pool = rayon::ThreadPoolBuilder::new()
                .num_threads(threads)
                .build()
                .unwrap();
            pool.install(|| {
                trainer(&[network, BRIEF, "ensemble.members = 3"])
                    .with_seed(seed)
                    .fit(&data)
                    .unwrap()
            })
        };
        let model = fit(1, 0);
        assert!(model.to_bytes().unwrap() == fit(3, 0).to_bytes().unwrap());
        let result = score(&model, Method::Ensemble, data.features());
        assert_ne!(
            result.proba_mean,
            score(&fit(1, 1), Method::Ensemble, data.features()).proba_mean
        );
        let Details::Ensemble { members, .. } = result.details else {
            panic!()
        };
        assert!(members[0] != members[1] && members[1] != members[2] && members[0] != members[2]);
    }
}

#[test]
fn early_stopping_restores_the_best_epoch() {
    let data = simulated(&[50, 50], 0.5, 0);
    let toml = |patience| {
        format!(
            "{MLP}training = {{ epochs = 80, learning_rate = 0.02, patience = {patience} }}\ncalibration.validation_share = 0.3"
        )
    };
    let [short, long] = [4, 15].map(|patience| train(&[&toml(patience)], &data));
    let [history, longer] = [&short, &long].map(|model| &model.provenance().members[0]);
    let losses: Vec<f64> = longer
        .epochs
        .iter()
        .map(|epoch| epoch.validation_loss.unwrap())
        .collect();
    assert!(
        losses
            .iter()
            .all(|&loss| loss >= losses[history.kept_epoch - 1])
    );
    assert_eq!(
        [history.epochs.len(), longer.epochs.len()],
        [history.kept_epoch + 4, history.kept_epoch + 15]
    );
    // Eleven more epochs left no trace, in the weights or in BatchNorm's statistics.
    assert_eq!(
        score(&short, Method::Softmax, data.features()),
        score(&long, Method::Softmax, data.features())
    );
}

#[test]
fn a_diverging_fit_is_an_error() {
    let data = simulated(&[40, 40], 1.0, 0);
    for (network, rate) in [(MLP, "1e9"), (MLP, "1000"), ("", "1e9"), (CNN, "1e9")] {
        let outcome = trainer(&[
            network,
            "training = { epochs = 5, learning_rate = ",
            rate,
            " }",
        ])
        .fit(&data);
        assert!(
            matches!(outcome, Err(Error::Diverged { .. })),
            "{network} {rate}"
        );
    }
}

#[test]
fn progress_reaches_the_end_and_can_cancel() {
    let data = simulated(&[40, 40], 1.0, 0);
    let (sender, receiver) = std::sync::mpsc::channel();
    let reporting = trainer(&[MLP, "training.patience = 1\nensemble.members = 2"]).on_progress(
        move |progress| {
            sender.send(progress.share_done).unwrap();
            ControlFlow::Continue(())
        },
    );
    reporting.fit(&data).unwrap();
    assert_close(
        &[receiver.try_iter().fold(0.0, f64::max)],
        &[1.0],
        1e-6,
        "share done",
    );
    assert!(matches!(
        trainer(&[MLP])
            .on_progress(|_| ControlFlow::Break(()))
            .fit(&data),
        Err(Error::Cancelled)
    ));
}

#[test]
fn the_resampling_scheme_and_a_members_missing_class_are_recorded() {
    let model = train(
        &[BRIEF, "ensemble.members = 3"],
        &simulated(&[30, 30, 1], 3.0, 0),
    );
    assert_eq!(model.provenance().resampling, Some(Resampling::Folds));
    let lacking: Vec<_> = model
        .provenance()
        .members
        .iter()
        .flat_map(|member| &member.missing_classes)
        .collect();
    assert_eq!(lacking, ["c"]);
    assert!(
        model
            .provenance()
            .warnings
            .iter()
            .any(|warning| warning.contains("without any spectrum"))
    );
}

#[test]
fn the_smallest_data_sets_train_or_say_why_not() {
    for toml in [MLP, ""] {
        assert_eq!(
            train(&[toml, BRIEF], &simulated(&[2, 2], 3.0, 0))
                .classifier()
                .classes(),
            ["a", "b"]
        );
        assert_eq!(
            train(&[toml, BRIEF], &simulated(&[1, 1], 3.0, 0))
                .classifier()
                .classes(),
            ["a", "b"]
        );
        assert!(matches!(
            trainer(&[toml]).fit(&simulated(&[9], 3.0, 0)),
            Err(Error::Data(_))
        ));
    }
}

#[test]
fn calibrating_on_training_spectra_is_refused_under_any_ids() {
    let [training, fresh] = [0, 1].map(|seed| simulated(&[60, 60], 2.0, seed));
    let model = train(&[BRIEF, "ensemble.members = 2"], &training);
    let calibrate = |model: &ferulic_pipeline::Pipeline, data| {
        model.calibrate_conformal(data, &Default::default(), 0)
    };
    let mut one_leaked = fresh.features().to_owned();
    one_leaked.row_mut(7).assign(&training.features().row(30));
    let one_leaked = Dataset::new(one_leaked, fresh.labels().to_vec()).unwrap();
    assert!(matches!(
        calibrate(&model, &one_leaked),
        Err(ferulic_pipeline::Error::SeenInTraining { seen: 1, .. })
    ));
    assert!(calibrate(&model, &fresh).is_ok());
    // Spectra that fitted the temperature have shaped the model too.
    assert!(
        calibrate(
            &model.calibrate_temperature(&fresh, 0).unwrap().model,
            &fresh
        )
        .is_err()
    );
}

#[test]
fn split_and_cross_conformal_cover_new_spectra() {
    for scheme in ["split", "cross"] {
        let toml = format!(
            "{BRIEF}ensemble.members = 3\ncalibration = {{ scheme = '{scheme}', conformal_share = 0.4, novelty = false }}"
        );
        let coverage = |seed| {
            let model = trainer(&[&toml])
                .with_seed(seed)
                .fit(&simulated(&[50, 50, 50], 1.5, seed))
                .unwrap();
            evaluate(&model, &simulated(&[100, 100, 100], 1.5, 100 + seed))
                .coverage
                .unwrap()
        };
        let mean = (0..16).map(coverage).sum::<f64>() / 16.0;
        // Cross-conformal's sets are wider where its fold models differ, as briefly trained ones do.
        let most = if scheme == "cross" { 0.96 } else { 0.93 };
        assert!((0.875..most).contains(&mean), "{scheme}: {mean}");
    }
}

#[test]
fn a_fold_is_scored_by_a_model_that_its_rows_did_not_shape() {
    let mut simulator = Simulator::default();
    (
        simulator.classes,
        simulator.samples_per_class,
        simulator.replicates,
    ) = (2, 12, 1);
    let simulation = simulator.simulate(0);
    let recipe = Recipe::resolve("driams-aligned").unwrap();
    let folds: Vec<String> = (0..24).map(|row| (row / 8).to_string()).collect();
    let first_answers = |spectra: &[_], labels: Vec<String>| {
        let data = Dataset::from_spectra(spectra, simulation.ids.clone(), labels, &recipe)
            .unwrap()
            .with_groups(simulation.ids.clone())
            .unwrap()
            .with_column("site", folds.clone())
            .unwrap();
        let trainer = trainer(&[BRIEF, "ensemble.members = 2"]);
        trainer
            .cross_validate(&data, &Folds::Column("site".into()), &options(None), false)
            .unwrap()
            .assessments
            .swap_remove(0)
            .tested
    };
    let before = first_answers(&simulation.spectra, simulation.labels.clone());

    // Whatever happens to the rest of fold 0, its first answer stays; those of other folds move.
    let (mut spectra, mut labels) = (simulation.spectra.clone(), simulation.labels.clone());
    (1..8).for_each(|row| spectra[row] = simulation.unfamiliar(row as u64));
    labels[1..8].rotate_left(1);
    let after = first_answers(&spectra, labels);
    assert_close(
        &after[0].estimate().probabilities,
        &before[0].estimate().probabilities,
        1e-6,
        "fold 0",
    );
    assert_eq!(
        after[0].estimate().novelty_p,
        before[0].estimate().novelty_p
    );
    assert_ne!(
        after[8].estimate().probabilities,
        before[8].estimate().probabilities
    );
}
