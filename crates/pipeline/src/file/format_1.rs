//! Format 1, frozen, and its upgrade. These types describe files that exist: never change them.
//!
//! When a live type changes its stored form, [`upgrade`] must make the new form from the old.

use ferulic_answers::{Samples, Skill};
use ferulic_uncertainty::uniform_draw;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::container::{Arrays, Fault};
use super::layout;
use crate::pipeline::Pipeline;

/// Declares a record of these fields and no others. Names of choices are kept as text.
macro_rules! frozen {
    ($($name:ident { $($field:ident: $kind:ty),* $(,)? })*) => {$(
        #[derive(Serialize, Deserialize)]
        #[serde(deny_unknown_fields)]
        pub(super) struct $name { $($field: $kind),* }
    )*};
}

frozen! {
    Model {
        classes: Vec<String>, threshold: Option<f64>, features: Features, labels: Labels, members: Vec<Member>,
        laplace: Option<Laplace>, conformal: Option<Conformal>, novelty: bool, provenance: Provenance,
    }
    Preprocessing { recipe: Recipe, kind: String, alignment: Option<Reference> }
    Recipe {
        transform: String, normalisation: String, smoothing: Option<Smoothing>, baseline: Option<Baseline>,
        alignment: Option<Alignment>, bins: Bins,
    }
    Smoothing { half_window: usize, order: usize, clip_negative: bool }
    Baseline { half_windows: Vec<usize>, edges: String }
    Alignment { max_shift_ppm: f64, tolerance_ppm: f64, segments: usize, min_frequency: f64 }
    Bins { from: f64, to: f64, width: f64, closed: String }
    Reference { log_mz: Vec<f64> }
    Labels {
        label: Option<String>, map: Vec<(String, String)>, intermediate: Option<String>, species: Vec<String>,
        species_column: Option<String>,
    }
    Member { architecture: Architecture, pointwise: String, temperature: f64 }
    Mlp {
        input_dropout: f64, first_layer_scale: f64, hidden: Vec<usize>, dropout: PerLayer<f64>, batch_norm: bool,
        gate: bool,
    }
    Cnn { channels: Vec<usize>, kernel: PerLayer<usize>, pool: PerLayer<usize>, dense: usize, dropout: f64 }
    Resnet {
        stem_channels: usize, stem_kernel: usize, stem_stride: usize, stem_pool: bool, channels: Vec<usize>,
        blocks: PerLayer<usize>, kernel: usize, dropout: f64,
    }
    Transformer {
        patch: usize, width: usize, depth: usize, heads: usize, feed_forward: usize, layer_scale: f64,
        pooling: String, dense: usize, dropout: f64, attention_dropout: f64, stochastic_depth: f64,
    }
    Laplace { settings: LaplaceSettings, posteriors: Vec<Posterior> }
    LaplaceSettings { subset: String, hessian: String, prior_precision: Option<f64> }
    Posterior { blocks: usize, prior_precision: f64, log_marginal_likelihood: f64 }
    Conformal { settings: Sets, decisions: Option<Bounds>, pooled: bool, cross: bool, seed: u64 }
    Sets {
        alpha: f64, score: String, randomised: bool, raps_penalty: f64, raps_free_ranks: usize, per_class: bool,
        confidence: Option<f64>,
    }
    Bounds { resistant: String, very_major: f64, major: f64, confidence: Option<f64> }
    Provenance {
        version: String, origin: String, seed: Option<u64>, settings: Value, resampling: Option<String>,
        parts: Vec<Part>, class_counts: Vec<usize>, members: Vec<History>, warnings: Vec<String>,
    }
    Part { name: String, spectra: usize, groups: usize }
    History { epochs: Vec<Epoch>, kept_epoch: usize, missing_classes: Vec<String>, converged: bool }
    Epoch { training_loss: f64, validation_loss: Option<f64>, learning_rate: f64 }
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Features {
    Width(usize),
    Names(Vec<String>),
    Preprocessing(Box<Preprocessing>),
}

#[derive(Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
enum Architecture {
    Mlp(Mlp),
    Cnn(Cnn),
    Resnet(Resnet),
    Transformer(Transformer),
}

#[derive(Serialize, Deserialize)]
#[serde(untagged)]
enum PerLayer<T> {
    All(T),
    Each(Vec<T>),
}

/// The model that gives the probabilities, novelty and decisions that this one gave.
pub(super) fn upgrade(old: Model, file: &Arrays) -> Result<Pipeline, Fault> {
    fn with(record: &impl Serialize, key: &str, value: Value) -> Value {
        let mut record = json!(record);
        record[key] = value;
        record
    }
    let calibration = old.conformal.as_ref().map(|conformal| {
        let temperature = |member: &Member| if conformal.cross { 1.0 } else { member.temperature };
        let bounds = conformal.decisions.as_ref().map(|bounds| with(bounds, "strict", json!(true)));
        json!({
            "arrays": "conformal",
            "promises": { "sets": conformal.settings, "bounds": bounds, "pooled": conformal.pooled },
            "temperatures": old.members.iter().map(temperature).collect::<Vec<_>>(),
            "cross": conformal.cross,
            "seed": conformal.seed,
        })
    });
    let laplace = old.laplace.as_ref().map(|laplace| {
        let posteriors = laplace
            .posteriors
            .iter()
            .enumerate()
            .map(|(index, posterior)| {
                let posterior = with(posterior, "temperature", json!(1.0));
                with(
                    &posterior,
                    "arrays",
                    json!(format!("members.{index}.laplace")),
                )
            });
        json!({
            "settings": with(&laplace.settings, "prior", json!("marginal-likelihood")),
            "posteriors": posteriors.collect::<Vec<_>>(),
        })
    });
    let network = |(index, member): (usize, &Member)| json!({ "arrays": format!("members.{index}"), "kind": "", "architecture": member.architecture, "pointwise": member.pointwise });
    let member = |(index, member): (usize, &Member)| json!({ "networks": [[index, 1.0]], "temperature": member.temperature });
    let members = || old.members.iter().enumerate();
    let metadata = json!({
        "features": old.features,
        "labels": old.labels,
        "networks": members().map(network).collect::<Vec<_>>(),
        "targets": [{
            "classes": old.classes, "threshold": old.threshold, "members": members().map(member).collect::<Vec<_>>(),
            "calibration": calibration, "laplace": laplace, "kinds": [],
        }],
        "novelty": old.novelty,
        "named_groups": false,
        "provenance": old.provenance,
    });
    let mut model = layout::read(serde_json::from_value(metadata)?, file)?;
    model.seen.groups = file.list("seen.groups")?;

    // Randomised scores took their draws from hashes that stood beside the labels. Those are used
    // here, and never written again.
    let target = &mut model.targets[0];
    if let Some(calibration) = target.calibration.take() {
        let mut hashes: Vec<u64> = file.list("conformal.fingerprints")?;
        let samples = match target.promises.pooled {
            true => Samples::by_name(calibration.samples()),
            false => Samples::each_alone(calibration.labels().len()),
        };
        samples.check(hashes.len())?;
        let mut draws = vec![0.0; hashes.len()];
        for rows in samples.iter() {
            let draw = uniform_draw(calibration.seed(), rows.iter().map(|&row| hashes[row]));
            rows.iter().for_each(|&row| draws[row] = draw);
        }
        target.skill = Skill::of(&calibration);
        target.calibration = Some(calibration.with_draws(draws)?);
        hashes.sort_unstable();
        model.seen.calibration = hashes;
    }
    Ok(model)
}
