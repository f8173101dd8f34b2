//! From labelled spectra to a reference, with or without a fold of them.

use std::collections::BTreeSet;

use ndarray::{Array1, ArrayView2};
use rayon::prelude::*;

use crate::prototype::{GROUPS_TO_SHARE, Prototype};
use crate::reference::{Reference, share_at};
use crate::sampling::{Classes, Member};
use crate::shape::Folding;
use crate::sums::Sums;

/// The part of the classes' mean shape that is subtracted, so that peaks which every class has
/// count for less. Subtracting it all would leave mostly noise where all the spectra are alike.
const CENTRING: f32 = 0.5;
/// A class's similarity is drawn towards that of all classes, by this many groups' worth.
const PRIOR_GROUPS: f64 = 2.0;
/// The replicates of each group that a sketch is held against.
const CHECKED_REPLICATES: usize = 64;

pub(crate) struct Fitting<'a> {
    features: ArrayView2<'a, f32>,
    folding: &'a Folding,
    classes: Vec<Summary<'a>>,
    /// Prototypes of an earlier fit, each with its typical share.
    inherited: Vec<(Prototype, f64)>,
}

#[derive(Clone)]
struct Summary<'a> {
    members: &'a [Member],
    sums: Sums,
    prototype: Prototype,
    /// The number of groups that the prototype is made from.
    described: usize,
}

impl<'a> Fitting<'a> {
    /// Of the `earlier` prototypes, those stay whose class has too few groups here for a mean.
    pub fn new(
        features: ArrayView2<'a, f32>,
        folding: &'a Folding,
        classes: &'a Classes,
        mut earlier: Vec<(Prototype, f64)>,
    ) -> Self {
        let summary = |(&code, members): (&usize, &'a Vec<Member>)| {
            let sums = Sums::new(features, folding, members);
            let mut class = Summary {
                members,
                prototype: Prototype::mean(code, sums.direction()),
                described: sums.groups,
                sums,
            };
            if class.described < GROUPS_TO_SHARE {
                // No formula says how a sketch improves with one more group. So it does without
                // one, like the sketches that the held-out spectra are scored by.
                let spare = members.last().filter(|_| class.described > 1);
                let others = class.sums.without(&Sums::new(features, folding, spare));
                class.prototype = class.sketch(features, folding, &others);
                class.described = others.groups;
            }
            class
        };
        let classes: Vec<_> = classes.par_iter().map(summary).collect();
        let means = classes.iter().filter(|class| !class.prototype.is_sketch);
        let replaced: BTreeSet<_> = means.map(|class| class.prototype.code).collect();
        earlier.retain(|(prototype, _)| !replaced.contains(&prototype.code));
        Self {
            features,
            folding,
            classes,
            inherited: earlier,
        }
    }

    /// The reference from all groups but those `left_out`. Each class keeps its kind of prototype,
    /// so only the one with none left out may be stored.
    pub fn reference(&self, left_out: &BTreeSet<usize>) -> Reference {
        let without = |class: &Summary<'a>| {
            let is_left_out = |member: &&Member| left_out.contains(&member.group);
            let part = class.members.iter().filter(is_left_out);
            let part = Sums::new(self.features, self.folding, part);
            if part.groups == 0 {
                return Some(class.clone());
            }
            let sums = Some(class.sums.without(&part)).filter(|sums| sums.groups > 0)?;
            let prototype = match class.prototype.is_sketch {
                true => class.sketch(self.features, self.folding, &sums),
                false => Prototype::mean(class.prototype.code, sums.direction()),
            };
            Some(Summary {
                members: class.members,
                prototype,
                described: sums.groups,
                sums,
            })
        };
        let classes: Vec<_> = self.classes.par_iter().filter_map(without).collect();

        let fitted = classes.iter().map(|class| &class.prototype);
        let mut centre = Array1::zeros(self.folding.columns);
        for prototype in fitted.chain(self.inherited.iter().map(|(prototype, _)| prototype)) {
            centre += &prototype.shape;
        }
        centre *= CENTRING / (classes.len() + self.inherited.len()).max(1) as f32;

        let shares = typical_shares(&classes, &centre.mapv(f64::from));
        let fitted = classes.into_iter().map(|class| class.prototype).zip(shares);
        let prototypes: Vec<_> = fitted.chain(self.inherited.iter().cloned()).collect();
        Reference::new(centre, &prototypes)
    }
}

impl Summary<'_> {
    /// A sketch of `part` of its groups, which is no more like any of its spectra than its mean is.
    fn sketch(&self, features: ArrayView2<f32>, folding: &Folding, part: &Sums) -> Prototype {
        let checked = |member: &Member| member.rows.len().min(CHECKED_REPLICATES);
        let rows = self.members.iter().flat_map(|m| &m.rows[..checked(m)]);
        let spectra = folding.shapes(features, &Vec::from_iter(rows.copied()));
        let limits = spectra.dot(&self.sums.direction());
        Prototype::mean(self.prototype.code, part.direction()).sketch(spectra.view(), limits.view())
    }
}

/// The share of a new spectrum that each class's direction is expected to explain.
///
/// A mean of few groups explains less than one of many. Allowing for that, through the similarity
/// between groups, keeps the distances of a fit without a fold comparable with the final ones.
fn typical_shares(classes: &[Summary], centre: &Array1<f64>) -> Vec<f64> {
    let evidence = |class: &Summary| {
        let weight = class.sums.groups.saturating_sub(1) as f64;
        (weight, weight * class.sums.similarity())
    };
    let evidence: Vec<_> = classes.iter().map(evidence).collect();
    let overall = match evidence.iter().map(|(weight, _)| weight).sum::<f64>() {
        0.0 => 1.0,
        total => evidence.iter().map(|(_, sum)| sum).sum::<f64>() / total,
    };
    let centre_square = centre.dot(centre);
    let typical = |(class, (weight, sum)): (&Summary, (f64, f64))| {
        let groups = class.sums.groups.max(1) as f64;
        let similarity = ((sum + PRIOR_GROUPS * overall) / (weight + PRIOR_GROUPS)).max(0.0);
        let scatter = (class.sums.squared_lengths / groups - similarity).max(0.0);
        let mean_square = similarity + scatter / class.described.max(1) as f64;
        let gain = f64::from(class.prototype.gain);
        // Inner products among a new shape x, the prototype p and the centre c.
        let xp = similarity / mean_square.sqrt().max(f64::EPSILON) / gain;
        let xc = class.sums.shapes.dot(centre) / groups;
        let pc = class.prototype.shape.mapv(f64::from).dot(centre);
        let lengths = (1.0 - 2.0 * xc + centre_square) * (1.0 - 2.0 * pc + centre_square);
        share_at(gain * (xp - xc - pc + centre_square) / lengths.sqrt())
    };
    classes.iter().zip(evidence).map(typical).collect()
}
