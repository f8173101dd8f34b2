//! A site's spectra and earlier ones as one data set, in which the earlier ones only teach.

use std::collections::HashSet;

use ferulic_answers::codes;
use ferulic_labels::Grouping;
use ferulic_pipeline::Pipeline;
use ferulic_spectra::{Dataset, Target};
use ferulic_statistics::Strata;
use ferulic_tables::sameness_key;
use ferulic_uncertainty::fingerprint;
use ndarray::{Axis, concatenate};

use crate::encoding::Encoded;
use crate::{Error, Result};

/// The rows of `local`, and then those of `earlier` that have nothing to do with them.
pub(super) fn pooled(
    model: &Pipeline,
    (local, mut encoded): (&Dataset, Encoded),
    earlier: &Dataset,
) -> Result<(Dataset, Encoded)> {
    model.check_space(earlier)?;
    let groups = Grouping::of(earlier);
    let kept = unrelated(earlier, groups.codes(), local);
    if kept.is_empty() {
        return Err(Error::Data(
            "the earlier data have only this site's own spectra and groups".into(),
        ));
    }
    let (
        earlier,
        Strata {
            mut labels,
            groups: mut all_groups,
            ..
        },
    ) = (earlier.subset(&kept), encoded.strata);
    all_groups.extend(kept.iter().map(|&row| local.len() + groups.codes()[row]));
    (labels.iter_mut().zip(model.encode(&earlier)?)).for_each(|(own, more)| own.extend(more));

    let target = |(own, more): (&Target, &Target)| {
        Target::new(
            own.name().map(String::from),
            [own.labels(), more.labels()].concat(),
        )
    };
    let targets = local
        .targets()
        .iter()
        .zip(earlier.targets())
        .map(target)
        .collect();
    let features = concatenate(Axis(0), &[local.features(), earlier.features()])
        .expect("both have the model's width");
    // Names may recur from site to site, so samples are numbered.
    let samples = codes(local.samples()).into_iter();
    let samples = samples
        .chain(local.len()..features.nrows())
        .map(|row| row.to_string())
        .collect();
    let data = Dataset::from_features(features, targets)?
        .with_space(local.space().clone())?
        .with_samples(samples)?;

    encoded.strata = Strata::new(
        labels,
        &Vec::from_iter(encoded.classes.iter().map(Vec::len)),
        codes(all_groups),
    );
    encoded.teaching_only = (local.len()..data.len()).collect();
    Ok((data, encoded))
}

/// The rows of the groups that share no spectrum with `local`, and no name of a group.
fn unrelated(earlier: &Dataset, groups: &[usize], local: &Dataset) -> Vec<usize> {
    let spectrum = |data: &Dataset, row| fingerprint(data.features().row(row));
    let name = |data: &Dataset, row: usize| {
        (data.groups()[row] != data.ids()[row])
            .then(|| sameness_key(&data.groups()[row]).to_string())
    };
    let spectra = HashSet::<u64>::from_iter((0..local.len()).map(|row| spectrum(local, row)));
    let names = HashSet::<String>::from_iter((0..local.len()).filter_map(|row| name(local, row)));
    let is_shared = |&row: &usize| {
        spectra.contains(&spectrum(earlier, row))
            || name(earlier, row).is_some_and(|name| names.contains(&name))
    };
    let shared =
        HashSet::<usize>::from_iter((0..earlier.len()).filter(is_shared).map(|row| groups[row]));
    (0..earlier.len())
        .filter(|&row| !shared.contains(&groups[row]))
        .collect()
}
