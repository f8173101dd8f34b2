//! Which array and which metadata field holds each part of a pipeline.

use ferulic_answers::{Calibration, Promises, Skill, Taxonomy};
use ferulic_classifier::{
    Architecture, Classifier, Component, Device, Member, Network, Pointwise, Transform,
    distinct_networks,
};
use ferulic_labels::LabelRules;
use ferulic_novelty::Novelty;
use ferulic_quality::{Limits, Standard};
use ferulic_spectra::FeatureSpace;
use serde::{Deserialize, Serialize};

use super::container::{Arrays, Fault, Writer};
use super::posterior::{LaplaceEntry, read_laplace, write_laplace};
use crate::pipeline::Pipeline;
use crate::provenance::Provenance;
use crate::target::{KindScore, Target};

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Metadata {
    features: FeatureSpace,
    labels: LabelRules,
    networks: Vec<NetworkEntry>,
    targets: Vec<TargetEntry>,
    novelty: bool,
    /// Only where the features have m/z.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    quality: Option<QualityEntry>,
    /// Whether training had named groups, which are recorded beside the file and not in it.
    named_groups: bool,
    provenance: Provenance,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct QualityEntry {
    /// Only where a recipe makes the features.
    limits: Option<Limits>,
}

/// Its outputs are the classes of one target after another.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct NetworkEntry {
    /// What the names of its arrays start with.
    arrays: String,
    kind: String,
    architecture: Architecture,
    pointwise: Pointwise,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct TargetEntry {
    classes: Vec<String>,
    threshold: Option<f64>,
    members: Vec<MemberEntry>,
    calibration: Option<CalibrationEntry>,
    laplace: Option<LaplaceEntry>,
    skill: Option<Skill>,
    taxonomy: Option<Taxonomy>,
    kinds: Vec<KindScore>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct MemberEntry {
    /// The place of each among the file's, with its weight; none if probabilities are given.
    networks: Vec<(usize, f64)>,
    temperature: f64,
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

pub(super) fn write(model: &Pipeline) -> Result<Vec<u8>, Fault> {
    let (mut file, seen) = (Writer::default(), &model.seen);
    let (networks, places) = distinct_networks(
        model
            .targets
            .iter()
            .flat_map(|it| it.classifier.components()),
    );
    let mut places = places.into_iter();
    let metadata = Metadata {
        features: model.space.clone(),
        labels: model.rules.clone(),
        networks: (networks.iter().enumerate())
            .map(|(index, network)| write_network(&mut file, index, network))
            .collect::<Result<_, _>>()?,
        targets: (model.targets.iter().enumerate())
            .map(|(index, target)| write_target(&mut file, index, target, &mut places))
            .collect(),
        novelty: model.novelty.is_some(),
        quality: model
            .standard
            .as_ref()
            .map(|it| write_standard(&mut file, it)),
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
    let outputs = metadata
        .targets
        .iter()
        .map(|target| target.classes.len())
        .sum();
    let networks = metadata
        .networks
        .into_iter()
        .map(|entry| read_network(file, entry, outputs));
    let networks = networks.collect::<Result<Vec<_>, _>>()?;
    let mut end = 0;
    let classifiers = metadata.targets.iter().map(|target| {
        end += target.classes.len();
        read_classifier(target, &networks, end - target.classes.len()..end)
    });
    let classifiers = classifiers.collect::<Result<_, _>>()?;
    let mut model = Pipeline::new(
        classifiers,
        metadata.features,
        metadata.labels,
        metadata.provenance,
    )?;
    for (target, entry) in model.targets.iter_mut().zip(metadata.targets) {
        (entry.taxonomy.iter()).try_for_each(|it| it.validate(entry.classes.len()))?;
        (target.skill, target.taxonomy, target.kinds) = (entry.skill, entry.taxonomy, entry.kinds);
        if let Some(stored) = entry.calibration {
            let calibration = read_calibration(file, &stored, &entry.classes)?;
            target.calibrate(calibration, stored.promises, stored.temperatures)?;
        }
        let laplace = entry
            .laplace
            .map(|it| read_laplace(file, it, &target.classifier));
        target.laplace = laplace.transpose()?;
    }
    model.own_jury()?;
    if metadata.novelty {
        model.novelty = Some(Novelty::from_arrays(
            model.classifier().width(),
            file.below("novelty.")?,
            file.below("novelty.")?,
        )?);
    }
    if let Some(QualityEntry { limits }) = metadata.quality {
        let (counts, peaks) = (file.indices("quality.counts")?, file.list("quality.peaks")?);
        model.standard = Some(Standard::from_arrays(outputs, &counts, &peaks, limits)?);
    }
    model.seen.spectra = file.list("seen.spectra")?;
    if file.has("seen.calibration") {
        model.seen.calibration = file.list("seen.calibration")?;
    }
    model.seen.lacks_groups = metadata.named_groups;
    Ok(model)
}

fn write_standard(file: &mut Writer, standard: &Standard) -> QualityEntry {
    let (counts, peaks) = standard.to_arrays();
    file.indices("quality.counts".into(), &counts);
    file.list("quality.peaks".into(), &peaks);
    QualityEntry {
        limits: standard.limits().copied(),
    }
}

fn write_network(
    file: &mut Writer,
    index: usize,
    network: &Component,
) -> Result<NetworkEntry, Fault> {
    let arrays = format!("networks.{index}");
    for (path, array) in network.network().weights()? {
        file.array(format!("{arrays}.network.{path}"), array.view());
    }
    let transform = network.transform();
    file.list(format!("{arrays}.transform.centre"), &transform.centre);
    file.list(format!("{arrays}.transform.scale"), &transform.scale);
    if !transform.gains.is_empty() {
        file.list(format!("{arrays}.transform.gains"), &transform.gains);
    }
    Ok(NetworkEntry {
        arrays,
        kind: network.kind().into(),
        architecture: network.architecture().clone(),
        pointwise: transform.pointwise,
    })
}

fn read_network(file: &Arrays, entry: NetworkEntry, outputs: usize) -> Result<Component, Fault> {
    let arrays = &entry.arrays;
    let gains = format!("{arrays}.transform.gains");
    let transform = Transform {
        pointwise: entry.pointwise,
        centre: file.list(&format!("{arrays}.transform.centre"))?,
        scale: file.list(&format!("{arrays}.transform.scale"))?,
        gains: if file.has(&gains) {
            file.list(&gains)?
        } else {
            Vec::new()
        },
    };
    let weights = file
        .below(&format!("{arrays}.network."))?
        .into_iter()
        .collect();
    let (device, shape) = (Device::cpu(), [transform.centre.len(), outputs]);
    let network = Network::from_weights(&entry.architecture, shape, weights, &device)?;
    Ok(Component::new(entry.architecture, network, transform, &device)?.of_kind(&entry.kind))
}

fn read_classifier(
    target: &TargetEntry,
    networks: &[Component],
    columns: std::ops::Range<usize>,
) -> Result<Classifier, Fault> {
    let classes = target.classes.clone();
    if let ([only], []) = (&target.members[..], networks) {
        let given = Classifier::given(classes.clone())?.with_temperature(only.temperature)?;
        return Ok(Classifier::new(
            classes,
            given.members().to_vec(),
            target.threshold,
        )?);
    }
    let part = |&(place, weight): &(usize, f64)| -> Result<_, Fault> {
        let network = networks.get(place);
        let network =
            network.ok_or_else(|| Fault::Damaged(format!("it has no network {place}")))?;
        Ok((weight, network.for_columns(columns.clone())?))
    };
    let member = |entry: &MemberEntry| -> Result<_, Fault> {
        let parts = entry
            .networks
            .iter()
            .map(part)
            .collect::<Result<Vec<_>, _>>()?;
        Ok(Member::new(parts)?.with_temperature(entry.temperature)?)
    };
    let members = target
        .members
        .iter()
        .map(member)
        .collect::<Result<_, _>>()?;
    Ok(Classifier::new(classes, members, target.threshold)?)
}

/// `places` gives the place of each of its networks among the file's.
fn write_target(
    file: &mut Writer,
    index: usize,
    target: &Target,
    places: &mut impl Iterator<Item = usize>,
) -> TargetEntry {
    let laplace = target
        .laplace
        .as_ref()
        .map(|it| write_laplace(file, index, it));
    let member = |member: &Member| MemberEntry {
        networks: (member.weights().iter().zip(places.by_ref()))
            .map(|(&weight, place)| (place, weight))
            .collect(),
        temperature: member.temperature(),
    };
    let write_calibration = |calibration: &Calibration| {
        let arrays = format!("targets.{index}.calibration");
        file.array(
            format!("{arrays}.probabilities"),
            calibration.probabilities(),
        );
        file.indices(format!("{arrays}.labels"), calibration.labels());
        file.indices(format!("{arrays}.samples"), calibration.samples());
        file.indices(format!("{arrays}.groups"), calibration.groups());
        if target.name.is_some() {
            file.indices(format!("{arrays}.spectra"), calibration.spectra());
        }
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
        classes: target.classes().to_vec(),
        threshold: target.classifier.threshold(),
        members: target.classifier.members().iter().map(member).collect(),
        calibration: target.calibration.as_ref().map(write_calibration),
        laplace,
        skill: target.skill,
        taxonomy: target.taxonomy.clone(),
        kinds: target.kinds.clone(),
    }
}

fn read_calibration(
    file: &Arrays,
    entry: &CalibrationEntry,
    classes: &[String],
) -> Result<Calibration, Fault> {
    let indices = |name: &str| file.indices(&format!("{}.{name}", entry.arrays));
    let probabilities = file.array(&format!("{}.probabilities", entry.arrays))?;
    let mut calibration = Calibration::new(
        classes.to_vec(),
        probabilities,
        indices("labels")?,
        entry.seed,
    )?
    .with_groups(indices("samples")?, indices("groups")?)?;
    if file.has(&format!("{}.spectra", entry.arrays)) {
        calibration = calibration.with_spectra(indices("spectra")?)?;
    }
    Ok(match entry.cross {
        true => calibration.with_folds(indices("folds")?, entry.temperatures.len())?,
        false => calibration,
    })
}
