//! Which array and which metadata field holds each part of a pipeline.

use ferulic_classifier::internal::{Network, Pointwise, Transform};
use ferulic_classifier::{Architecture, Classifier, Device, Member};
use ferulic_labels::LabelRules;
use ferulic_novelty::Novelty;
use ferulic_spectra::FeatureSpace;
use ferulic_statistics::{ConformalSettings, DecisionSettings};
use ferulic_uncertainty::internal::{Block, CalibrationRecord, Factor, Posterior};
use ferulic_uncertainty::{LaplaceEstimator, LaplaceSettings};
use serde::{Deserialize, Serialize};

use super::container::{Arrays, Fault, Writer};
use crate::pipeline::{Conformalised, Parts};
use crate::seen::Seen;
use crate::{Pipeline, Provenance};

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Metadata {
    classes: Vec<String>,
    threshold: Option<f64>,
    features: FeatureSpace,
    labels: LabelRules,
    members: Vec<MemberEntry>,
    laplace: Option<LaplaceEntry>,
    conformal: Option<ConformalEntry>,
    novelty: bool,
    provenance: Provenance,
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
    log_marginal_likelihood: f64,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct ConformalEntry {
    settings: ConformalSettings,
    decisions: Option<DecisionSettings>,
    pooled: bool,
    cross: bool,
    seed: u64,
}

pub(super) fn write(parts: &Parts) -> Result<Vec<u8>, Fault> {
    let mut file = Writer::default();
    let members = parts.classifier.members().iter().enumerate();
    let metadata = Metadata {
        classes: parts.classifier.classes().to_vec(),
        threshold: parts.classifier.threshold(),
        features: parts.space.clone(),
        labels: parts.rules.clone(),
        members: members
            .map(|(index, member)| write_member(&mut file, index, member))
            .collect::<Result<_, _>>()?,
        laplace: parts
            .laplace
            .as_ref()
            .map(|laplace| write_laplace(&mut file, laplace)),
        conformal: parts
            .conformal
            .as_ref()
            .map(|conformal| write_conformal(&mut file, conformal)),
        novelty: parts.novelty.is_some(),
        provenance: parts.provenance.clone(),
    };
    if let Some((singles, doubles)) = parts.novelty.as_ref().map(Novelty::to_arrays) {
        singles
            .iter()
            .for_each(|(name, array)| file.array(format!("novelty.{name}"), array.view()));
        doubles
            .iter()
            .for_each(|(name, array)| file.array(format!("novelty.{name}"), array.view()));
    }
    file.list("seen.spectra".into(), &parts.seen.spectra);
    file.list("seen.groups".into(), &parts.seen.groups);
    file.finish(&metadata)
}

pub(super) fn read(bytes: &[u8]) -> Result<Pipeline, Fault> {
    let (metadata, file) = Arrays::open::<Metadata>(bytes)?;
    let members = metadata.members.into_iter().enumerate();
    let members =
        members.map(|(index, entry)| read_member(&file, index, entry, metadata.classes.len()));
    let members = members.collect::<Result<_, _>>()?;
    let classifier = Classifier::new(metadata.classes, members, metadata.threshold)?;
    let novelty = || {
        Ok::<_, Fault>(Novelty::from_arrays(
            classifier.width(),
            file.below("novelty.")?,
            file.below("novelty.")?,
        )?)
    };
    Ok(Pipeline::new(Parts {
        space: metadata.features,
        rules: metadata.labels,
        laplace: metadata
            .laplace
            .map(|entry| read_laplace(&file, entry, &classifier))
            .transpose()?,
        conformal: metadata
            .conformal
            .map(|entry| read_conformal(&file, entry))
            .transpose()?,
        novelty: metadata.novelty.then(novelty).transpose()?,
        seen: Seen {
            spectra: file.list("seen.spectra")?,
            groups: file.list("seen.groups")?,
        },
        provenance: metadata.provenance,
        classifier,
    })?)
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

fn write_conformal(file: &mut Writer, conformal: &Conformalised) -> ConformalEntry {
    let record = &conformal.record;
    file.array(
        "conformal.probabilities".into(),
        record.probabilities.view(),
    );
    file.indices("conformal.labels".into(), &record.labels);
    file.indices("conformal.samples".into(), &record.samples);
    file.indices("conformal.groups".into(), &record.groups);
    file.list("conformal.fingerprints".into(), &record.fingerprints);
    if let Some(folds) = &record.folds {
        file.indices("conformal.folds".into(), folds);
    }
    ConformalEntry {
        settings: conformal.settings.clone(),
        decisions: conformal.decisions.clone(),
        pooled: conformal.pooled,
        cross: record.folds.is_some(),
        seed: record.seed,
    }
}

fn read_conformal(file: &Arrays, entry: ConformalEntry) -> Result<Conformalised, Fault> {
    let record = CalibrationRecord {
        probabilities: file.array("conformal.probabilities")?,
        labels: file.indices("conformal.labels")?,
        samples: file.indices("conformal.samples")?,
        groups: file.indices("conformal.groups")?,
        fingerprints: file.list("conformal.fingerprints")?,
        folds: entry
            .cross
            .then(|| file.indices("conformal.folds"))
            .transpose()?,
        seed: entry.seed,
    };
    Ok(Conformalised {
        record,
        settings: entry.settings,
        decisions: entry.decisions,
        pooled: entry.pooled,
    })
}
