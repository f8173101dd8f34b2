//! Which array and which metadata field holds each part of a pipeline.

use ferulic_answers::{Calibration, Promises, Skill};
use ferulic_classifier::{Architecture, Classifier, Device, Member, Network, Pointwise, Transform};
use ferulic_labels::LabelRules;
use ferulic_novelty::Novelty;
use ferulic_spectra::FeatureSpace;
use ferulic_uncertainty::{Block, Factor, LaplaceEstimator, LaplaceSettings, Posterior};
use serde::{Deserialize, Serialize};

use super::container::{Arrays, Fault, Writer};
use crate::pipeline::{Pipeline, Target};
use crate::provenance::Provenance;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Metadata {
    features: FeatureSpace,
    targets: Vec<TargetEntry>,
    members: Vec<MemberEntry>,
    laplace: Option<LaplaceEntry>,
    novelty: bool,
    /// Whether training had named groups, which are recorded beside the file and not in it.
    named_groups: bool,
    provenance: Provenance,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct TargetEntry {
    classes: Vec<String>,
    threshold: Option<f64>,
    labels: LabelRules,
    calibration: Option<CalibrationEntry>,
    skill: Option<Skill>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct CalibrationEntry {
    /// What the names of its arrays start with.
    arrays: String,
    promises: Promises,
    temperatures: Vec<f64>,
    cross: bool,
    seed: u64,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct MemberEntry {
    architecture: Architecture,
    pointwise: Pointwise,
    temperature: f64,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct LaplaceEntry {
    settings: LaplaceSettings,
    posteriors: Vec<PosteriorEntry>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct PosteriorEntry {
    blocks: usize,
    prior_precision: f64,
    temperature: f64,
    log_marginal_likelihood: f64,
}

pub(super) fn write(model: &Pipeline) -> Result<Vec<u8>, Fault> {
    let mut file = Writer::default();
    let (classifier, seen) = (&model.classifier, &model.seen);
    let members = classifier.members().iter().enumerate();
    let metadata = Metadata {
        features: model.space.clone(),
        targets: (model.targets.iter().enumerate())
            .map(|(index, target)| write_target(&mut file, index, target, classifier))
            .collect(),
        members: members
            .map(|(index, member)| write_member(&mut file, index, member))
            .collect::<Result<_, _>>()?,
        laplace: model
            .laplace
            .as_ref()
            .map(|laplace| write_laplace(&mut file, laplace)),
        novelty: model.novelty.is_some(),
        named_groups: seen.lacks_groups || !seen.groups.is_empty(),
        provenance: model.provenance.clone(),
    };
    if let Some((singles, doubles)) = model.novelty.as_ref().map(Novelty::to_arrays) {
        singles
            .iter()
            .for_each(|(name, array)| file.array(format!("novelty.{name}"), array.view()));
        doubles
            .iter()
            .for_each(|(name, array)| file.array(format!("novelty.{name}"), array.view()));
    }
    file.list("seen.spectra".into(), &seen.spectra);
    if !seen.calibration.is_empty() {
        file.list("seen.calibration".into(), &seen.calibration);
    }
    file.finish(&metadata)
}

pub(super) fn read(metadata: Metadata, file: &Arrays) -> Result<Pipeline, Fault> {
    let Ok([target]) = <[_; 1]>::try_from(metadata.targets) else {
        return Err(Fault::Damaged("it does not have exactly one target".into()));
    };
    let members = metadata.members.into_iter().enumerate();
    let members =
        members.map(|(index, entry)| read_member(file, index, entry, target.classes.len()));
    let members = members.collect::<Result<_, _>>()?;
    let classifier = Classifier::new(target.classes, members, target.threshold)?;
    let mut model = Pipeline::new(
        classifier,
        metadata.features,
        target.labels,
        metadata.provenance,
    )?;
    model.targets[0].skill = target.skill;
    if let Some(entry) = target.calibration {
        let calibration = read_calibration(file, &entry, model.classifier.classes())?;
        model = model.with_calibration(calibration, entry.promises, entry.temperatures)?;
    }
    model.laplace = metadata
        .laplace
        .map(|entry| read_laplace(file, entry, &model.classifier))
        .transpose()?;
    if metadata.novelty {
        model.novelty = Some(Novelty::from_arrays(
            model.classifier.width(),
            file.below("novelty.")?,
            file.below("novelty.")?,
        )?);
    }
    model.seen.spectra = file.list("seen.spectra")?;
    if file.has("seen.calibration") {
        model.seen.calibration = file.list("seen.calibration")?;
    }
    model.seen.lacks_groups = metadata.named_groups;
    Ok(model)
}

fn write_member(file: &mut Writer, index: usize, member: &Member) -> Result<MemberEntry, Fault> {
    for (path, array) in member.network().weights()? {
        file.array(format!("members.{index}.network.{path}"), array.view());
    }
    let transform = member.transform();
    file.list(
        format!("members.{index}.transform.centre"),
        &transform.centre,
    );
    file.list(format!("members.{index}.transform.scale"), &transform.scale);
    Ok(MemberEntry {
        architecture: member.architecture().clone(),
        pointwise: transform.pointwise,
        temperature: member.temperature(),
    })
}

fn read_member(
    file: &Arrays,
    index: usize,
    entry: MemberEntry,
    classes: usize,
) -> Result<Member, Fault> {
    let transform = Transform {
        pointwise: entry.pointwise,
        centre: file.list(&format!("members.{index}.transform.centre"))?,
        scale: file.list(&format!("members.{index}.transform.scale"))?,
    };
    let weights = file
        .below(&format!("members.{index}.network."))?
        .into_iter()
        .collect();
    let device = Device::cpu();
    let network = Network::from_weights(
        &entry.architecture,
        [transform.centre.len(), classes],
        weights,
        &device,
    )?;
    Ok(
        Member::new(entry.architecture, network, transform, &device)?
            .with_temperature(entry.temperature)?,
    )
}

fn write_laplace(file: &mut Writer, laplace: &LaplaceEstimator) -> LaplaceEntry {
    let write_factor = |file: &mut Writer, path: String, factor: &Factor| {
        file.array(format!("{path}.basis"), factor.basis.view());
        file.list(format!("{path}.values"), &factor.values);
    };
    let mut posteriors = Vec::new();
    for (member, posterior) in laplace.posteriors().iter().enumerate() {
        for (index, block) in posterior.blocks.iter().enumerate() {
            let path = |part| format!("members.{member}.laplace.{index}.{part}");
            match block {
                Block::Diagonal(values) => file.array(path("diagonal"), values.view()),
                Block::Full(factor) => write_factor(file, path("full"), factor),
                Block::Kronecker { inputs, outputs } => {
                    write_factor(file, path("inputs"), inputs);
                    write_factor(file, path("outputs"), outputs);
                }
            }
        }
        posteriors.push(PosteriorEntry {
            blocks: posterior.blocks.len(),
            prior_precision: posterior.prior_precision,
            temperature: posterior.temperature,
            log_marginal_likelihood: posterior.log_marginal_likelihood,
        });
    }
    LaplaceEntry {
        settings: *laplace.settings(),
        posteriors,
    }
}

fn read_laplace(
    file: &Arrays,
    entry: LaplaceEntry,
    classifier: &Classifier,
) -> Result<LaplaceEstimator, Fault> {
    let read_block = |member: usize, index: usize| -> Result<Block, Fault> {
        let path = |part: &str| format!("members.{member}.laplace.{index}.{part}");
        let factor = |part: &str| -> Result<Factor, Fault> {
            Ok(Factor {
                basis: file.array(&format!("{}.basis", path(part)))?,
                values: file.list(&format!("{}.values", path(part)))?,
            })
        };
        Ok(if file.has(&path("diagonal")) {
            Block::Diagonal(file.array(&path("diagonal"))?)
        } else if file.has(&path("full.basis")) {
            Block::Full(factor("full")?)
        } else {
            Block::Kronecker {
                inputs: factor("inputs")?,
                outputs: factor("outputs")?,
            }
        })
    };
    let read_posterior = |(member, entry): (usize, PosteriorEntry)| -> Result<Posterior, Fault> {
        Ok(Posterior {
            blocks: (0..entry.blocks)
                .map(|index| read_block(member, index))
                .collect::<Result<_, _>>()?,
            prior_precision: entry.prior_precision,
            temperature: entry.temperature,
            log_marginal_likelihood: entry.log_marginal_likelihood,
        })
    };
    let posteriors = entry
        .posteriors
        .into_iter()
        .enumerate()
        .map(read_posterior)
        .collect::<Result<_, _>>()?;
    Ok(LaplaceEstimator::from_posteriors(
        classifier,
        entry.settings,
        posteriors,
    )?)
}

fn write_target(
    file: &mut Writer,
    index: usize,
    target: &Target,
    classifier: &Classifier,
) -> TargetEntry {
    let write_calibration = |calibration: &Calibration| {
        let arrays = format!("targets.{index}.calibration");
        file.array(
            format!("{arrays}.probabilities"),
            calibration.probabilities(),
        );
        file.indices(format!("{arrays}.labels"), calibration.labels());
        file.indices(format!("{arrays}.samples"), calibration.samples());
        file.indices(format!("{arrays}.groups"), calibration.groups());
        if let Some(folds) = calibration.folds() {
            file.indices(format!("{arrays}.folds"), folds);
        }
        CalibrationEntry {
            arrays,
            promises: target.promises.clone(),
            temperatures: target.temperatures.clone(),
            cross: calibration.folds().is_some(),
            seed: calibration.seed(),
        }
    };
    TargetEntry {
        classes: classifier.classes().to_vec(),
        threshold: classifier.threshold(),
        labels: target.rules.clone(),
        calibration: target.calibration.as_ref().map(write_calibration),
        skill: target.skill,
    }
}

fn read_calibration(
    file: &Arrays,
    entry: &CalibrationEntry,
    classes: &[String],
) -> Result<Calibration, Fault> {
    let indices = |name: &str| file.indices(&format!("{}.{name}", entry.arrays));
    let probabilities = file.array(&format!("{}.probabilities", entry.arrays))?;
    let calibration = Calibration::new(
        classes.to_vec(),
        probabilities,
        indices("labels")?,
        entry.seed,
    )?
    .with_groups(indices("samples")?, indices("groups")?)?;
    Ok(match entry.cross {
        true => calibration.with_folds(indices("folds")?)?,
        false => calibration,
    })
}
