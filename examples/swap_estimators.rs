//! Trains on simulated spectra, then swaps three estimators behind one trait.
//!
//! Run it with `cargo run --release --example swap_estimators`.

use ferulic_spectra::{Dataset, Recipe, Simulator};
use ferulic_training::{Settings, Trainer};
use ferulic_uncertainty::{
    ConformalPredictor, ConformalSettings, Estimator, LaplaceEstimator, LaplaceSettings,
    McDropoutEstimator,
};

fn main() -> anyhow::Result<()> {
    let mut simulator = Simulator::default();
    (simulator.samples_per_class, simulator.replicates) = (100, 1);
    let simulation = simulator.simulate(0);
    let recipe = Recipe::resolve("driams")?;
    let data = Dataset::from_spectra(
        &simulation.spectra,
        simulation.ids,
        simulation.labels,
        &recipe,
    )?;
    let [training, calibration, test] =
        [0..280, 280..396, 396..400].map(|rows| data.subset(&rows.collect::<Vec<_>>()));

    let settings = Settings::from_toml("ensemble.members = 3\ntraining.epochs = 30")?;
    let model = Trainer::new(settings)?.fit(&training)?;
    let classifier = model.classifier();

    let estimators: [Box<dyn Estimator>; 3] = [
        Box::new(McDropoutEstimator::new(classifier)),
        Box::new(LaplaceEstimator::calibrate(
            classifier,
            training.features(),
            training.labels(),
            &LaplaceSettings::default(),
        )?),
        Box::new(ConformalPredictor::calibrate(
            classifier,
            calibration.features(),
            calibration.labels(),
            &ConformalSettings::default(),
        )?),
    ];
    println!("{:<10} {:?}", "truth", test.labels());
    for estimator in estimators {
        let result = estimator.predict_with_uncertainty(test.features())?;
        println!(
            "{:<10} {:?}, uncertainty {:.2?}",
            result.method.name(),
            result.predictions,
            result.uncertainty
        );
    }
    Ok(())
}
