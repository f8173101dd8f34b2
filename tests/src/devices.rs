//! NdArray, Flex and wgpu agree.

use ferulic_classifier::{Device, DeviceChoice};
use ferulic_pipeline::Pipeline;
use ferulic_uncertainty::{Hessian, LaplaceSettings, Method, Subset};

use crate::support::*;

fn gpu() -> Option<Device> {
    Device::gpu()
        .inspect_err(|error| ferulic_shared_data::skip(&error.to_string()))
        .ok()
}

/// Calibrates and scores on `device`, against the same on Flex.
fn assert_agrees_with_flex(device: &Device, networks: &[&str]) {
    let [training, calibration, test] = [0, 1, 2].map(|seed| simulated(&[16, 16, 16], 3.0, seed));
    for &network in networks {
        let flex = train(&[network, BRIEF], &training);
        let pair = [flex.to_device(device).unwrap(), flex];
        let agree = |calibrate: &dyn Fn(&Pipeline) -> Pipeline, method| {
            let [found, expected] = pair
                .each_ref()
                .map(|model| score(&calibrate(model), method, test.features()));
            assert_same_answers(&found, &expected, 1e-4, (network, method));
        };
        agree(&Pipeline::clone, Method::McDropout);
        agree(
            &|model| {
                model
                    .calibrate_conformal(&calibration, &Default::default(), 0)
                    .unwrap()
                    .model
            },
            Method::Conformal,
        );
        let mut variants = vec![
            (Subset::LastLayer, Hessian::Diag),
            (Subset::LastLayer, Hessian::Kron),
        ];
        if [MLP, CNN].contains(&network) {
            variants.push((Subset::All, Hessian::Kron));
        }
        for variant in variants {
            let mut settings = LaplaceSettings::default();
            (settings.subset, settings.hessian) = variant;
            agree(
                &|model| model.calibrate_laplace(&training, &settings).unwrap().model,
                Method::Laplace,
            );
        }
    }
}

/// A few steps from one seed end where Flex's do, and the saved model runs on the CPU.
fn assert_trains_as_flex_does(device: DeviceChoice) {
    let data = simulated(&[24, 24], 3.0, 0);
    for network in [MLP, CNN] {
        let toml = [
            network,
            "training = { epochs = 2, patience = 0 }\ncalibration.temperature = false",
        ];
        let elsewhere = trainer(&toml).with_device(device).fit(&data).unwrap();
        let reloaded = Pipeline::from_bytes(&elsewhere.to_bytes().unwrap()).unwrap();
        let [there, here, flex] = [&elsewhere, &reloaded, &train(&toml, &data)]
            .map(|model| score(model, Method::Softmax, data.features()));
        assert_same_answers(&here, &there, 1e-4, network);
        // Adam turns the rounding noise in a gradient that is truly zero into whole steps.
        assert_same_answers(&there, &flex, 1e-2, network);
    }
}

#[test]
fn ndarray_scores_as_flex_does() {
    assert_agrees_with_flex(&Device::ndarray(), &[MLP, CNN, RESNET, TRANSFORMER]);
}

#[test]
fn ndarray_trains_as_flex_does() {
    assert_trains_as_flex_does(DeviceChoice::Ndarray);
}

#[test]
fn wgpu_scores_as_flex_does() {
    if let Some(gpu) = gpu() {
        assert_agrees_with_flex(&gpu, &[MLP, CNN, RESNET, TRANSFORMER]);
    }
}

#[test]
fn wgpu_trains_as_flex_does() {
    if gpu().is_some() {
        assert_trains_as_flex_does(DeviceChoice::Gpu);
    }
}

#[test]
fn auto_passes_over_a_software_adapter_and_small_jobs() {
    assert!(!DeviceChoice::Auto.open(1e6).unwrap().is_gpu());
    if let Some(gpu) = gpu().filter(|gpu| gpu.to_string().contains("llvmpipe")) {
        assert!(!DeviceChoice::Auto.open(1e18).unwrap().is_gpu(), "{gpu}");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn without_an_adapter_auto_works_and_gpu_is_a_clear_error() {
    let folder = Folder::with_model("");
    let without_drivers = |device| {
        let mut command = folder.command(
            &format!("predict m.ferulic test.csv --device {device}"),
            &[],
        );
        command.envs(
            [
                "VK_ICD_FILENAMES",
                "VK_DRIVER_FILES",
                "__EGL_VENDOR_LIBRARY_FILENAMES",
            ]
            .map(|name| (name, folder.path("none.json"))),
        );
        Run::of(command)
    };
    assert_eq!(without_drivers("auto").rows().len(), 180);
    let refused = without_drivers("gpu");
    assert!(
        refused.code == 1 && refused.err.contains("no GPU can be used"),
        "{refused:?}"
    );
}
