//! Each training recipe has the effect that it is for.

use ferulic_pipeline::Pipeline;
use ferulic_spectra::Dataset;
use ferulic_uncertainty::Method;
use ndarray::{Array2, Axis, s};

use crate::support::*;

/// A plain network on all rows, so that nothing hides the recipe under test.
fn plain(training: &str, rest: &str, data: &Dataset) -> Pipeline {
    let toml = format!(
        "network = {{ kind = 'mlp', hidden = [16], dropout = 0, batch_norm = false, gate = false }}
         input.transform = 'standardise'
         calibration = {{ scheme = 'none', temperature = false, novelty = false }}
         {rest}
         [training]
         patience = 0
         {}",
        if training.contains("epochs") {
            training.into()
        } else {
            format!("epochs = 30\nlearning_rate = 0.01\n{training}")
        }
    );
    train(&[&toml], data)
}

fn probabilities(model: &Pipeline, data: &Dataset) -> Array2<f64> {
    score(model, Method::Softmax, data.features()).proba_mean
}

fn mean_top_probability(model: &Pipeline, data: &Dataset) -> f64 {
    probabilities(model, data)
        .map_axis(Axis(1), |p| p.fold(0.0, |top: f64, &p| top.max(p)))
        .mean()
        .unwrap()
}

fn recall_of_second(model: &Pipeline, data: &Dataset) -> f64 {
    evaluate(model, data).per_class[1].sensitivity.unwrap()
}

fn weights(model: &Pipeline) -> Vec<f32> {
    model.classifier().members()[0].components()[0]
        .network()
        .weights()
        .unwrap()
        .into_values()
        .flatten()
        .collect()
}

fn distance(first: &Pipeline, second: &Pipeline) -> f32 {
    weights(first)
        .iter()
        .zip(weights(second))
        .map(|(first, second)| (first - second).powi(2))
        .sum::<f32>()
        .sqrt()
}

fn changed(data: &Dataset, change: impl FnOnce(&mut Array2<f32>)) -> Dataset {
    let mut features = data.features().to_owned();
    change(&mut features);
    Dataset::new(features, data.labels().to_vec()).unwrap()
}

#[test]
fn class_sample_and_group_weights_each_recover_a_rare_class() {
    let training = simulated(&[900, 60], 0.8, 0);
    let cells = |rare: &dyn Fn(usize) -> String, common: &dyn Fn(usize) -> String| {
        (0..960)
            .map(|row| if row < 900 { common(row) } else { rare(row) })
            .collect()
    };
    let training = training
        .with_column("weight", cells(&|_| "15,0".into(), &|_| "1".into()))
        .unwrap();
    let training = training
        .with_groups(cells(&|row| format!("rare{row}"), &|row| {
            format!("common{}", row / 15)
        }))
        .unwrap();
    let test = simulated(&[200, 200], 0.8, 1);
    let recall = |loss| {
        recall_of_second(
            &plain("epochs = 3\nlearning_rate = 0.01", loss, &training),
            &test,
        )
    };
    assert!(recall("") < 0.1);
    for loss in [
        "loss.class_weights = 'balanced'",
        "loss.class_weights = { b = 15 }",
        "loss.weight_column = 'weight'",
        "loss.equal_groups = true",
    ] {
        assert!(recall(loss) > 0.4, "{loss}: {}", recall(loss));
    }
}

#[test]
fn label_smoothing_focal_loss_and_mixup_each_lower_confidence() {
    let data = simulated(&[80, 80], 6.0, 0);
    let confidence = |recipe| mean_top_probability(&plain("", recipe, &data), &data);
    assert!(confidence("") > 0.99);
    // The best answer to targets smoothed by 0.4 is 0.8.
    assert_close(
        &[confidence("loss.label_smoothing = 0.4")],
        &[0.8],
        0.02,
        "smoothing",
    );
    assert!(confidence("loss.focal_gamma = 3") < 0.96);
    assert!(confidence("augmentation.mixup = 2") < 0.96);
}

#[test]
fn warm_up_starts_from_a_small_rate() {
    let data = simulated(&[80, 80], 3.0, 0);
    let [cold, warm] = ["", "warmup = 0.5"].map(|recipe| {
        plain(recipe, "", &data).provenance().members[0]
            .epochs
            .clone()
    });
    assert_close(
        &[warm[0].learning_rate, warm[14].learning_rate],
        &[0.01 / 15.0, 0.01],
        1e-12,
        "rates",
    );
    assert!(warm[1].training_loss > cold[1].training_loss + 0.05);
}

#[test]
fn clipping_bounds_the_gradient_that_adam_sees() {
    // Adam ignores the scale of gradients, until they fall below its epsilon of 1e-8.
    let data = simulated(&[80, 80], 3.0, 0);
    let untrained = plain("epochs = 1\nlearning_rate = 1e-12", "", &data);
    let [free, loose, tight] = ["", "gradient_clip = 1000", "gradient_clip = 1e-10"]
        .map(|recipe| plain(recipe, "", &data));
    assert_eq!(weights(&free), weights(&loose));
    // At most 150 steps of rate × clip / epsilon.
    assert!(distance(&tight, &untrained) < 0.015 && distance(&free, &untrained) > 1.0);
}

#[test]
fn averages_lag_behind_the_weights_and_vanish_at_their_limits() {
    let data = simulated(&[80, 80], 3.0, 0);
    let untrained = plain("epochs = 1\nlearning_rate = 1e-12", "", &data);
    let last = plain("", "", &data);
    for (none, much) in [
        (
            "averaging = 'ema'\nema_decay = 0",
            "averaging = 'ema'\nema_decay = 0.999",
        ),
        (
            "averaging = 'swa'\nswa_start = 1",
            "averaging = 'swa'\nswa_start = 0",
        ),
    ] {
        assert!(distance(&plain(none, "", &data), &last) < 1e-6, "{none}");
        let lag = distance(&plain(much, "", &data), &untrained) / distance(&last, &untrained);
        assert!((0.5..0.95).contains(&lag), "{much}: {lag}");
    }
}

#[test]
fn sam_ends_where_an_uphill_step_costs_less() {
    use burn::module::Module;
    use burn::tensor::activation::log_softmax;
    use ferulic_classifier::{Network, Pass, upload};

    let data = simulated(&[80, 80], 0.8, 0);
    let rise_on = |member: &ferulic_classifier::Component, batch: &Dataset| {
        let targets = batch
            .labels()
            .iter()
            .flat_map(|label| [label == "a", label == "b"].map(f32::from));
        let targets =
            upload(targets.collect(), [batch.len(), 2], member.device().burn()).autodiff();
        let loss = |network: &Network| {
            let logits = network.forward(
                member.input(batch.features()).autodiff(),
                &mut Pass::predict(),
            );
            (log_softmax(logits, 1) * targets.clone()).mean().neg()
        };
        let network = member.network().clone().train();
        // Power iteration finds the direction in which the loss rises most.
        let mut uphill = network.clone();
        for _ in 0..5 {
            let gradients: Vec<_> = uphill
                .gradients(loss(&uphill))
                .into_iter()
                .flatten()
                .collect();
            let squares = gradients
                .iter()
                .map(|gradient| gradient.clone().square().sum().into_scalar::<f64>());
            let length = 0.2 / squares.sum::<f64>().sqrt();
            uphill = network
                .clone()
                .with_values(|index, value| value + gradients[index].clone() * length);
        }
        loss(&uphill).into_scalar::<f64>() - loss(&network).into_scalar::<f64>()
    };
    let rise = |recipe| {
        let model = plain(recipe, "", &data);
        let batches = (0..5).map(|first| data.subset(&(first..160).step_by(5).collect::<Vec<_>>()));
        batches
            .map(|batch| rise_on(&model.classifier().members()[0].components()[0], &batch))
            .sum::<f64>()
    };
    let (sharp, flat) = (rise(""), rise("sam_radius = 0.2"));
    assert!(flat < 0.8 * sharp, "{flat} against {sharp}");
}

#[test]
fn the_group_lasso_silences_useless_features() {
    let data = simulated(&[200, 200], 3.0, 0);
    let share_of_noise = |recipe| {
        let weights = plain(recipe, "", &data).classifier().members()[0].components()[0]
            .network()
            .weights()
            .unwrap();
        let lengths = weights["backbone.blocks.0.linear.weight"]
            .mapv(|weight| weight * weight)
            .sum_axis(Axis(1));
        1.0 - (lengths[3] + lengths[9]) / lengths.sum()
    };
    let (free, penalised) = (share_of_noise(""), share_of_noise("group_lasso = 0.3"));
    assert!(free > 0.3 && penalised < 0.05, "{free} {penalised}");
}

#[test]
fn each_augmentation_protects_against_its_own_kind_of_change() {
    let [training, test] = [0, 1].map(|seed| simulated(&[150, 150], 6.0, seed));
    let shifted = |features: &mut Array2<f32>| {
        let original = features.clone();
        features
            .slice_mut(s![.., 1..])
            .assign(&original.slice(s![.., ..-1]));
    };
    type Change<'a> = &'a dyn Fn(&mut Array2<f32>);
    let cases: [(&str, Change); 4] = [
        ("shift = 1.5", &shifted),
        ("intensity = 0.7", &|features| *features *= 3.0),
        ("peak_dropout = 0.3", &|features| {
            features.slice_mut(s![.., 11..]).fill(0.0)
        }),
        ("noise = 2", &|features| {
            *features += &((&simulated(&[300], 0.0, 2).features() - 5.0) * 4.0)
        }),
    ];
    let unaugmented = plain("", "", &training);
    for (recipe, change) in cases {
        let augmented = plain("", &format!("augmentation.{recipe}"), &training);
        let [with, without] =
            [&augmented, &unaugmented].map(|model| evaluate(model, &changed(&test, change)).nll);
        assert!(with < 0.8 * without, "{recipe}: {with} against {without}");
    }
}

#[test]
fn a_tuned_threshold_recovers_a_rare_class_and_a_temperature_repairs_overconfidence() {
    let (training, test) = (
        simulated(&[900, 100], 1.0, 0),
        simulated(&[900, 100], 1.0, 1),
    );
    let toml = |calibration| {
        format!(
            "{MLP}training = {{ epochs = 40, patience = 0, learning_rate = 0.02 }}\ncalibration = {{ validation_share = 0.4, {calibration} }}"
        )
    };
    let [raw, tempered, tuned] = [
        "temperature = false",
        "temperature = true",
        "tune_threshold = true",
    ]
    .map(|line| train(&[&toml(line)], &training));
    assert!(tempered.classifier().members()[0].temperature() > 1.2);
    assert!(evaluate(&tempered, &test).nll < 0.9 * evaluate(&raw, &test).nll);
    assert!(tuned.classifier().threshold().unwrap() < 0.4);
    assert!(recall_of_second(&tuned, &test) > recall_of_second(&tempered, &test) + 0.15);
}

#[test]
fn fine_tuning_adapts_to_a_new_site_and_can_leave_the_backbone() {
    let base = train(
        &[MLP, "training = { epochs = 30, learning_rate = 0.01 }"],
        &simulated(&[300, 300], 3.0, 0),
    );
    let at_new_site = |rows, seed| {
        changed(&simulated(&[rows; 2], 3.0, seed), |features| {
            features.column_mut(3).mapv_inplace(|value| value + 4.0)
        })
    };
    let (few, test) = (at_new_site(25, 1), at_new_site(200, 2));
    let schedule = "training = { epochs = 20, learning_rate = 0.002, patience = 0 }\n";
    let tuned = |extra| {
        trainer(&[MLP, schedule, extra])
            .starting_from(base.clone())
            .fit(&few)
            .unwrap()
    };
    let [before, scratch, after] = [&base, &train(&[MLP, schedule], &few), &tuned("")]
        .map(|model| evaluate(model, &test).accuracy);
    assert!(
        after > before + 0.1 && after > scratch + 0.05,
        "{before} {scratch} {after}"
    );

    let [old, new] = [&base, &tuned("fine_tuning.head_only = true")].map(|model| {
        model.classifier().members()[0].components()[0]
            .network()
            .weights()
            .unwrap()
    });
    for (name, tensor) in &old {
        assert_eq!(*tensor == new[name], name.starts_with("backbone"), "{name}");
    }
}
