//! NdArray, Flex and wgpu agree.

use burn::tensor::Tensor;
use ferulic_classifier::{Device, DeviceChoice, Error, read_values};
use ferulic_pipeline::Pipeline;
use ferulic_training::Settings;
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
    for network in ["network.hidden = [16]\nensemble.members = 2\n", MLP, CNN] {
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
    let settings = Settings::default();
    let is_gpu = |spectra| {
        (DeviceChoice::Auto.open(settings.training_work([6000, 2]), spectra))
            .unwrap()
            .is_gpu()
    };
    assert!(!is_gpu(1e3));
    if let Some(gpu) = gpu().filter(|gpu| gpu.adapter().unwrap().is_software) {
        assert!(!is_gpu(1e12), "{gpu}");
    }
}

/// The CNN's first gradient is a sum of 192,000 terms there.
#[test]
fn devices_finds_the_cpu_s_logits_and_gradients_on_each_adapter_at_6000_bins() {
    if gpu().is_none() {
        return;
    }
    let report = Folder::new().ok("devices --json").json();
    let rows = report["rows"].as_array().unwrap();
    let on_gpu = rows.iter().filter(|row| row["kind"] != "cpu");
    assert!(
        on_gpu
            .clone()
            .any(|row| row["model"] == "narrow cnn" && row["work"] == "training")
    );
    for row in on_gpu {
        assert!(
            row["status"] == "agrees" && row["difference"].as_f64().unwrap() < 3e-3,
            "{row}"
        );
        assert!(row["spectra_per_second"].as_f64().unwrap() > 0.0, "{row}");
        assert!(row["kind"] == "hardware" || row["auto"] == false, "{row}");
    }
}

#[test]
fn what_a_gpu_cannot_hold_is_a_clear_error() {
    let Some(gpu) = gpu() else { return };
    let elements = gpu.adapter().unwrap().largest_buffer / 4 + 1024;
    let sum = Tensor::<1>::ones([elements], gpu.burn()).sum();
    assert!(matches!(read_values(sum), Err(Error::GpuMemory)));

    let rows = elements.div_ceil(WIDTH * 4096) * 2;
    let toml = format!(
        "network = {{ kind = 'cnn', channels = [4096], kernel = 1, pool = {WIDTH}, dense = 1 }}\n\
         training = {{ epochs = 1, batch_size = {} }}",
        2 * rows
    );
    let trainer = trainer(&[&toml]).with_device(DeviceChoice::Gpu);
    let refusal = trainer
        .fit(&simulated(&[rows, rows], 3.0, 0))
        .unwrap_err()
        .to_string();
    assert!(refusal.contains("too little memory"), "{refusal}");
}

#[test]
#[cfg(target_os = "linux")]
fn without_an_adapter_auto_works_and_gpu_is_a_clear_error() {
    let folder = Folder::with_model("");
    let without_drivers = |line| {
        let mut command = folder.command(line, &[]);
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
    assert_eq!(
        without_drivers("predict m.ferulic test.csv --device auto")
            .rows()
            .len(),
        180
    );
    let listed = without_drivers("devices --model linear");
    let rows = listed.rows();
    assert!(
        listed.code == 0 && listed.err.contains("no GPU was found"),
        "{listed:?}"
    );
    assert!(
        rows.len() == 2
            && rows
                .iter()
                .all(|row| row["kind"] == "cpu" && row["status"] == "agrees")
    );
    let refused = without_drivers("predict m.ferulic test.csv --device gpu");
    assert!(
        refused.code == 1 && refused.err.contains("no GPU can be used"),
        "{refused:?}"
    );
}
