//! What comes before scoring: each spectrum's digest and quality, and the replicates that make a pool.

use ferulic_answers::{Samples, Subject};
use ferulic_quality::{Checked, pool, replicates};
use ferulic_spectra::Quality;
use rayon::prelude::*;

use super::Session;
use crate::inputs::Inputs;

impl Session {
    /// One subject for each answer; and for each usable one, its rows of `inputs` and whether it is poor.
    pub(super) fn screen(
        &mut self,
        mut subjects: Vec<Subject>,
        inputs: &Inputs,
    ) -> (Vec<Subject>, Samples, Vec<bool>) {
        let mut usable = Vec::from_iter(subjects.iter_mut().filter(|it| it.status.is_ok()));
        (usable.par_iter_mut().enumerate())
            .for_each(|(row, it)| it.digest = Some(inputs.hash(row)));
        let all = match self.pools() {
            true => Samples::by_name(usable.iter().map(|it| it.sample_or_id())),
            false => Samples::each_alone(usable.len()),
        };
        let checked = self.check(&mut usable, inputs, &all);
        let kept = match checked.is_empty() {
            true => all.clone(),
            false => all.narrowed(|rows| pool(&checked, rows)),
        };
        // A pool holds a poor spectrum only if all are.
        let is_poor = |rows: &[usize]| checked.get(rows[0]).is_some_and(Checked::is_poor);
        let poor = kept.iter().map(is_poor).collect();
        if self.pools() {
            return (pooled(subjects, &checked, &all, &kept), kept, poor);
        }
        for (subject, checked) in usable.into_iter().zip(&checked) {
            subject.notes.extend(checked.note());
        }
        (subjects, kept, poor)
    }

    /// Gives the `usable` subjects their figures. Empty if the model checks nothing.
    fn check(
        &mut self,
        usable: &mut [&mut Subject],
        inputs: &Inputs,
        pools: &Samples,
    ) -> Vec<Checked> {
        let Some(checker) = &self.checker else {
            return Vec::new();
        };
        let mut checked = checker.check(inputs.features.view());
        if self.pools() {
            checker.compare(
                &mut checked,
                &Vec::from_iter(pools.iter().map(<[usize]>::to_vec)),
            );
        } else if self.compares {
            let names = usable
                .iter()
                .map(|it| (it.sample.as_deref(), it.id.as_str()));
            checker.compare(&mut checked, &replicates(names));
        }
        for (subject, quality) in usable.iter_mut().zip(checked.iter().map(Checked::quality)) {
            subject.quality = Some(quality);
            if let Some(ppm) = quality.mass_error_ppm {
                self.batch.plates.add(subject.run.as_deref(), ppm);
            }
        }
        checked
    }
}

/// One subject for each sample and for each unusable spectrum. `all` has the usable rows of each
/// sample, and `kept` those in its pool.
fn pooled(
    subjects: Vec<Subject>,
    checked: &[Checked],
    all: &Samples,
    kept: &Samples,
) -> Vec<Subject> {
    let usable =
        Vec::from_iter((0..subjects.len()).filter(|&place| subjects[place].status.is_ok()));
    let mut subjects = Vec::from_iter(subjects.into_iter().map(Some));
    for (rows, kept) in all.iter().zip(kept.iter()) {
        let (mut own, mut digest, mut figures) = (Vec::new(), 0_u64, Vec::new());
        for &row in rows {
            let mut subject = subjects[usable[row]].take().expect("a row has one sample");
            let is_kept = kept.binary_search(&row).is_ok();
            if is_kept {
                // A sum does not depend on the order, and a lone spectrum keeps its own.
                digest = digest.wrapping_add(subject.digest.unwrap_or_default());
                figures.extend(subject.quality);
            } else {
                subject.notes.clear();
            }
            if let Some(note) = checked.get(row).and_then(Checked::note) {
                let name = name_among_replicates(&subject);
                subject.notes.push(match (is_kept, rows.len()) {
                    (true, 1) => note,
                    (true, _) => format!("{name}: {note}"),
                    (false, _) => format!("{name} is left out of the pool: {note}"),
                });
            }
            own.push(subject);
        }
        let mut whole = own.remove(0);
        whole.pool(&own);
        (whole.digest, whole.quality) = (Some(digest), Quality::middle(&figures));
        subjects[usable[rows[0]]] = Some(whole);
    }
    subjects.into_iter().flatten().collect()
}

/// Its id, unless that is a Biotyper export's path of UUIDs, where the spot says more.
fn name_among_replicates(subject: &Subject) -> String {
    const LONGEST_READABLE: usize = 60;
    match subject.positions.first() {
        Some(spot) if subject.id.len() > LONGEST_READABLE => format!("spot {spot}"),
        _ => subject.id.clone(),
    }
}
