//! Which spectra belong together across a panel's calibrations.

use std::collections::HashMap;

use crate::calibration::Calibration;

/// For each spectrum, a code that it shares with all that have its `unit` (a sample or a group) in
/// any target. Each calibration numbers its units in its own way, so those numbers cannot serve.
pub(crate) fn linked(
    calibrations: &[&Calibration],
    unit: fn(&Calibration) -> &[usize],
) -> HashMap<usize, usize> {
    let spectra = || calibrations.iter().flat_map(|it| it.spectra()).copied();
    let mut parents: HashMap<usize, usize> = spectra().zip(spectra()).collect();
    for calibration in calibrations {
        let mut firsts = HashMap::new();
        for (&spectrum, unit) in calibration.spectra().iter().zip(unit(calibration)) {
            let first = *firsts.entry(unit).or_insert(spectrum);
            let [a, b] = [first, spectrum].map(|start| root(&mut parents, start));
            parents.insert(a.max(b), a.min(b));
        }
    }
    spectra().map(|it| (it, root(&mut parents, it))).collect()
}

/// Halves the path as it goes, which keeps long chains from making the whole quadratic.
fn root(parents: &mut HashMap<usize, usize>, mut spectrum: usize) -> usize {
    while parents[&spectrum] != spectrum {
        let grandparent = parents[&parents[&spectrum]];
        parents.insert(spectrum, grandparent);
        spectrum = grandparent;
    }
    spectrum
}
