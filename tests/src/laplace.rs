//! The Laplace approximation against dense algebra, and where others' has failed.

use burn::module::Module;
use faer::Mat;
use faer::linalg::solvers::DenseSolveCore;
use ferulic_classifier::{Classifier, Component, Device};
use ferulic_classifier::{Network, Pass, Pointwise, TapKind, Transform, read_matrix};
use ferulic_spectra::Dataset;
use ferulic_training::Settings;
use ferulic_uncertainty::{
    Details, Error, Estimator, Hessian, LaplaceEstimator, LaplaceSettings, LaplaceSplit, Method,
    Subset,
};
use ndarray::{Array1, Array2, ArrayView2, Axis, linalg::kron, s};

use crate::support::*;

fn fit(
    classifier: &Classifier,
    data: &Dataset,
    subset: Subset,
    hessian: Hessian,
    precision: Option<f64>,
) -> Result<LaplaceEstimator, Error> {
    let mut settings = LaplaceSettings::default();
    (settings.subset, settings.hessian, settings.prior_precision) = (subset, hessian, precision);
    LaplaceEstimator::calibrate(classifier, data.features(), data.labels(), &settings)
}

/// One weight or bias for one spectrum: inputs `[positions, inputs]`, and for each class the
/// gradient of its logit `[positions, outputs]`.
struct Local {
    inputs: Array2<f64>,
    gradients: Vec<Array2<f64>>,
    factored: bool,
}

impl Local {
    /// `[classes, inputs × outputs]`
    fn jacobian(&self) -> Array2<f64> {
        let rows: Vec<Array1<f64>> = self
            .gradients
            .iter()
            .map(|gradient| self.inputs.t().dot(gradient).iter().copied().collect())
            .collect();
        ndarray::stack(
            Axis(0),
            &rows.iter().map(|row| row.view()).collect::<Vec<_>>(),
        )
        .unwrap()
    }
}

fn locals(member: &Component, spectrum: ArrayView2<f32>, classes: usize) -> Vec<Local> {
    let network = member.network().clone().train().no_grad();
    let trace = |class| {
        let mut pass = Pass::trace();
        let tape = network
            .forward(member.input(spectrum).autodiff(), &mut pass)
            .narrow(1, class, 1)
            .sum()
            .backward();
        let taps = pass.into_taps().into_iter();
        taps.map(|tap| {
            (
                tap.kind,
                read_matrix(tap.input).unwrap(),
                read_matrix(tap.probe.grad(&tape).unwrap()).unwrap(),
            )
        })
        .collect()
    };
    let traces: Vec<Vec<_>> = (0..classes).map(trace).collect();
    let mut locals = Vec::new();
    for (layer, (kind, inputs, _)) in traces[0].iter().enumerate() {
        let gradients: Vec<Array2<f64>> =
            traces.iter().map(|trace| trace[layer].2.clone()).collect();
        let (ones, factored) = (Array2::ones((inputs.nrows(), 1)), *kind == TapKind::Product);
        locals.push(match factored {
            true => Local {
                inputs: inputs.clone(),
                gradients: gradients.clone(),
                factored,
            },
            false => Local {
                inputs: ones.clone(),
                gradients: gradients.iter().map(|gradient| gradient * inputs).collect(),
                factored,
            },
        });
        locals.push(Local {
            inputs: ones,
            gradients,
            factored,
        });
    }
    locals
}

/// One site's curvature as a dense matrix: the expanded Kronecker product, or a diagonal.
fn dense_curvature(site: &[&Local], probabilities: &Array2<f64>) -> Array2<f64> {
    let (positions, width) = site[0].inputs.dim();
    let outputs = site[0].gradients[0].ncols();
    let (mut a, mut b) = (
        Array2::<f64>::zeros((width, width)),
        Array2::<f64>::zeros((outputs, outputs)),
    );
    let mut diagonal = Array1::<f64>::zeros(width * outputs);
    for (local, p) in site.iter().zip(probabilities.rows()) {
        let lambda = Array2::from_shape_fn((p.len(), p.len()), |(k, l)| {
            p[k] * (f64::from(k == l) - p[l])
        });
        a += &(local.inputs.t().dot(&local.inputs) / (site.len() * positions) as f64);
        for ((k, l), &weight) in lambda.indexed_iter() {
            b.scaled_add(weight, &local.gradients[k].t().dot(&local.gradients[l]));
        }
        diagonal += &local
            .jacobian()
            .t()
            .dot(&lambda)
            .dot(&local.jacobian())
            .diag();
    }
    if site[0].factored {
        kron(&a, &b)
    } else {
        Array2::from_diag(&diagonal)
    }
}

#[test]
fn all_weights_kron_equals_its_expanded_kronecker_product() {
    const PRECISION: f64 = 0.7;
    let test = simulated(&[1, 1, 1], 3.0, 2);
    // With 9 rows the first dense layer's input factor is thin; with 45 it is whole.
    for (network, rows) in [(MLP, 3), (MLP, 15), (CNN, 3), (CNN, 15)] {
        let model = train(
            &[network, BRIEF, "calibration.temperature = false"],
            &simulated(&[30, 30, 30], 3.0, 0),
        );
        let (member, data) = (
            &model.classifier().members()[0].components()[0],
            simulated(&[rows; 3], 3.0, 1),
        );
        let of_rows = |data: &Dataset| -> Vec<_> {
            (0..data.len())
                .map(|row| locals(member, data.features().slice(s![row..=row, ..]), 3))
                .collect()
        };
        let (fitted, tested) = (of_rows(&data), of_rows(&test));
        let probabilities = score(&model, Method::Softmax, data.features()).proba_mean;

        let mut expected = Array2::zeros((3, 3));
        for site in 0..fitted[0].len() {
            let curvature = dense_curvature(
                &fitted.iter().map(|row| &row[site]).collect::<Vec<_>>(),
                &probabilities,
            );
            let size = curvature.nrows();
            let precision = Mat::from_fn(size, size, |i, j| {
                curvature[[i, j]] + PRECISION * f64::from(i == j)
            });
            let covariance = precision.llt(faer::Side::Lower).unwrap().inverse();
            let covariance = Array2::from_shape_fn((size, size), |index| covariance[index]);
            for (mut variances, row) in expected.rows_mut().into_iter().zip(&tested) {
                variances += &row[site]
                    .jacobian()
                    .dot(&covariance)
                    .dot(&row[site].jacobian().t())
                    .diag();
            }
        }
        let laplace = fit(
            model.classifier(),
            &data,
            Subset::All,
            Hessian::Kron,
            Some(PRECISION),
        )
        .unwrap();
        let Details::Laplace { logit_variance, .. } = laplace
            .predict_with_uncertainty(test.features())
            .unwrap()
            .details
        else {
            panic!()
        };
        assert_close(&logit_variance, &expected, 2e-4, (network, rows));
    }
}

const VARIANTS: [(Subset, Hessian); 5] = [
    (Subset::LastLayer, Hessian::Diag),
    (Subset::LastLayer, Hessian::Kron),
    (Subset::LastLayer, Hessian::Full),
    (Subset::All, Hessian::Diag),
    (Subset::All, Hessian::Kron),
];

#[test]
fn separable_data_keep_their_accuracy_and_a_strong_prior_gives_the_network_back() {
    let data = simulated(&[40, 40, 40], 30.0, 0);
    let model = train(
        &[
            MLP,
            "training = { epochs = 40, learning_rate = 0.01 }\ncalibration.temperature = false",
        ],
        &data,
    );
    let plain = score(&model, Method::Softmax, data.features());
    assert_eq!(plain.predictions, data.labels());
    for (subset, hessian) in VARIANTS {
        let predict = |precision| {
            fit(model.classifier(), &data, subset, hessian, precision)
                .unwrap()
                .predict_with_uncertainty(data.features())
                .unwrap()
        };
        assert_eq!(
            predict(None).predictions,
            data.labels(),
            "{subset:?} {hessian:?}"
        );
        assert_close(
            &predict(Some(1e9)).proba_mean,
            &plain.proba_mean,
            1e-5,
            (subset, hessian),
        );
    }
}

/// A fallback to the plain network would have none.
fn assert_has_logit_variance(result: &ferulic_uncertainty::UncertaintyResult) {
    let Details::Laplace { logit_variance, .. } = &result.details else {
        panic!("{:?}", result.method)
    };
    assert!(
        logit_variance
            .iter()
            .all(|&variance| variance > 0.0 && variance.is_finite())
    );
}

#[test]
fn duplicated_and_all_zero_features_give_finite_results() {
    let data = simulated(&[30, 30], 3.0, 0);
    let mut features = data.features().to_owned();
    features.slice_mut(s![.., 12..]).fill(0.0);
    features.column_mut(0).assign(&data.features().column(3));
    let data = Dataset::new(features, data.labels().to_vec()).unwrap();
    let model = train(&["base = 'linear'\n", BRIEF], &data);
    for (subset, hessian) in VARIANTS {
        let result = fit(model.classifier(), &data, subset, hessian, None)
            .unwrap()
            .predict_with_uncertainty(data.features())
            .unwrap();
        assert!(
            result
                .proba_mean
                .iter()
                .chain(result.epistemic.as_ref().unwrap())
                .all(|value| (0.0..=1.0).contains(value))
        );
        assert_has_logit_variance(&result);
    }
}

/// An untrained classifier, with one row of data for each of two classes.
fn untrained(toml: &str, width: usize, classes: usize) -> (Classifier, Dataset) {
    let (architecture, device) = (Settings::from_toml(toml).unwrap().network, Device::cpu());
    let network = Network::random(&architecture, [width, classes], 0, &device).unwrap();
    let member = Component::new(
        architecture,
        network,
        Transform::unscaled(Pointwise::Identity, width),
        &device,
    )
    .unwrap();
    let classifier = Classifier::new(
        (0..classes).map(|class| class.to_string()).collect(),
        vec![member.into()],
        None,
    )
    .unwrap();
    let features = Array2::from_shape_fn((2, width), |(row, bin)| ((row + bin) % 5) as f32);
    (
        classifier,
        Dataset::new(features, vec!["0".into(), "1".into()]).unwrap(),
    )
}

#[test]
fn a_thousand_classes_work_factored_and_a_full_hessian_is_refused_with_its_size() {
    let (classifier, data) = untrained("base = 'linear'", 128, 1000);
    for hessian in [Hessian::Diag, Hessian::Kron] {
        let result = fit(&classifier, &data, Subset::LastLayer, hessian, None)
            .unwrap()
            .predict_with_uncertainty(data.features())
            .unwrap();
        assert_close(
            &result.proba_mean.sum_axis(Axis(1)),
            &[1.0; 2],
            1e-9,
            hessian,
        );
        assert_has_logit_variance(&result);
    }
    for subset in [Subset::LastLayer, Subset::All] {
        let refusal = fit(&classifier, &data, subset, Hessian::Full, None).unwrap_err();
        assert!(
            matches!(
                refusal,
                Error::TooLarge {
                    numbers: 16_641_000_000,
                    ..
                }
            ),
            "{refusal}"
        );
    }
}

#[test]
fn all_weights_are_refused_for_a_resnet_by_name() {
    let (classifier, data) = untrained(RESNET, WIDTH, 2);
    assert!(
        fit(&classifier, &data, Subset::All, Hessian::Diag, None)
            .unwrap_err()
            .to_string()
            .contains("resnet")
    );
}

#[test]
fn the_drawn_variance_equals_its_first_order_value_under_a_narrow_posterior() {
    let data = simulated(&[40, 40], 1.0, 0);
    let model = train(&[MLP, BRIEF], &data);
    let laplace = fit(
        model.classifier(),
        &data,
        Subset::LastLayer,
        Hessian::Diag,
        Some(1e4),
    )
    .unwrap()
    .with_draws(20_000)
    .unwrap();
    let features = data.features();
    let result = laplace
        .predict_with_uncertainty(features.slice(s![..5, ..]))
        .unwrap();
    let entropy_split = laplace
        .with_split(LaplaceSplit::Entropy)
        .predict_with_uncertainty(features.slice(s![..5, ..]))
        .unwrap();
    let Details::Laplace {
        logit_variance,
        predictive_variance,
        ..
    } = &result.details
    else {
        panic!()
    };
    for (row, drawn) in predictive_variance.iter().enumerate() {
        let slope = result.proba_mean[[row, 0]] * result.proba_mean[[row, 1]];
        let of_difference = logit_variance.row(row).sum();
        let information = slope * of_difference / 2.0 / 2f64.ln();
        let ratios = [
            drawn / (slope * slope * of_difference),
            entropy_split.epistemic.as_ref().unwrap()[row] / information,
        ];
        assert_close(&ratios, &[1.0; 2], 0.05, row);
        assert_close(
            &result.epistemic.as_ref().unwrap()[row..=row],
            &[1.0 - (-drawn).exp()],
            1e-12,
            row,
        );
    }
}
