//! The referees of all of a model's targets, and what one target's answer means for another's.

use std::collections::{BTreeMap, HashMap};

use ferulic_statistics::{Decision, argmax};

use crate::bounds::DecisionRule;
use crate::calibration::Calibration;
use crate::commitment::{Adjustment, Commitment, Scope, Unadapted};
use crate::error::{Error, Result};
use crate::referee::{Evidence, Promises, Referee, Ruling};
use crate::referral::Referral;
use crate::sets::SetRule;

/// How a model's targets belong together.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Layout {
    /// One target, whose bounds are an error if the calibration cannot support them.
    Single,
    /// A target that has too few isolates for its bounds is always referred, and the others go on.
    Panel,
    /// A panel whose first target is the species. Each other is calibrated for each species.
    BySpecies,
}

/// A species that the user gave for a spectrum.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum GivenSpecies {
    /// None was given, so the predicted one counts.
    None,
    /// This class of the first target.
    Known(usize),
    /// One that the model does not have.
    Other,
}

/// Gives every target's answers their sets, calls and referrals.
#[derive(Debug, Clone)]
pub struct Jury {
    /// For each target, on all its calibration rows.
    referees: Vec<Referee>,
    /// For each target after the first, under [`Layout::BySpecies`].
    by_species: Vec<BySpecies>,
    species: Vec<String>,
    leaves_traces: bool,
    /// Itself as it was calibrated, once it has been adapted.
    unadapted: Option<Box<Jury>>,
}

/// One drug's referee for each species, unless it was never tested on it. A bound holds for the
/// species that prediction sees, so rows are divided once by the true and once by the predicted one.
#[derive(Debug, Clone)]
struct BySpecies {
    given: Vec<Option<Referee>>,
    predicted: Vec<Option<Referee>>,
    has_bounds: bool,
}

impl Jury {
    /// From each target's calibration, if it has one, and its promises. A row whose novelty p-value is
    /// below `novelty_level` is unfamiliar.
    pub fn new(
        targets: &[(Option<&Calibration>, &Promises)],
        layout: Layout,
        novelty_level: f64,
    ) -> Result<Self> {
        let uncalibrated = Referee::new(None, &Promises::default(), novelty_level)?;
        let calibrations = pooled_if_promised(targets)?;
        let calibrated: Vec<&Calibration> = calibrations.iter().flatten().collect();
        if layout == Layout::BySpecies
            && !(calibrated.is_empty() || calibrated.len() == targets.len())
        {
            return Err(Error::PartlyCalibrated);
        }
        let joint = (targets.first())
            .filter(|(_, promises)| promises.joint && !calibrated.is_empty())
            .map(|(_, promises)| SetRule::joint(&calibrated, &promises.sets))
            .transpose()?;
        let referee = |rows: &Calibration, promises: &Promises| -> Result<Referee> {
            let sets = (joint.clone()).map_or_else(|| SetRule::new(rows, &promises.sets), Ok)?;
            let bounds = promises.bounds.as_ref().map(|bounds| match layout {
                Layout::Single => DecisionRule::new(rows, bounds),
                _ => DecisionRule::referring_if_short(rows, bounds),
            });
            Ok(Referee::of_rules(
                Some(sets),
                bounds.transpose()?,
                novelty_level,
            ))
        };
        let mut jury = Self {
            referees: Vec::new(),
            by_species: Vec::new(),
            species: Vec::new(),
            leaves_traces: false,
            unadapted: None,
        };
        for (calibration, (_, promises)) in calibrations.iter().zip(targets) {
            let own = calibration.as_ref().map(|rows| referee(rows, promises));
            jury.referees.push(own.unwrap_or(Ok(uncalibrated.clone()))?);
        }
        let (Layout::BySpecies, Some(Some(species))) = (layout, calibrations.first()) else {
            return Ok(jury);
        };
        jury.species = species.classes().to_vec();
        let place: HashMap<usize, usize> = species.spectra().iter().copied().zip(0..).collect();
        let predicted: Vec<usize> = species.probabilities().outer_iter().map(argmax).collect();
        for (calibration, (_, promises)) in calibrated.iter().zip(targets).skip(1) {
            let divided = |named: &[usize]| {
                let mut rows = vec![Vec::new(); jury.species.len()];
                for (row, spectrum) in calibration.spectra().iter().enumerate() {
                    (place.get(spectrum).into_iter()).for_each(|&at| rows[named[at]].push(row));
                }
                rows
            };
            let [given, predicted] = [species.labels(), &predicted].map(divided);
            let referees = |parts: &[Vec<usize>]| {
                let of = |(rows, tested): (&Vec<usize>, &Vec<usize>)| {
                    (!tested.is_empty()).then(|| referee(&calibration.subset(rows), promises))
                };
                let referees = parts.iter().zip(&given).map(of);
                referees.map(Option::transpose).collect::<Result<Vec<_>>>()
            };
            jury.by_species.push(BySpecies {
                given: referees(&given)?,
                predicted: referees(&predicted)?,
                has_bounds: promises.bounds.is_some(),
            });
        }
        Ok(jury)
    }

    /// One target's referee over all its calibration rows. For a drug that is calibrated for each
    /// species, [`referees_of`](Self::referees_of) has those that rule.
    pub fn referee(&self, target: usize) -> &Referee {
        &self.referees[target]
    }

    /// The referees that rule on one target: its only one, or one for each species that the drug was
    /// tested on, as for spectra whose species is predicted.
    pub fn referees_of(&self, target: usize) -> Vec<(Option<&str>, &Referee)> {
        let Some(drug) = target.checked_sub(1).and_then(|at| self.by_species.get(at)) else {
            return vec![(None, &self.referees[target])];
        };
        let named = self.species.iter().zip(&drug.predicted);
        named
            .filter_map(|(name, referee)| Some((Some(name.as_str()), referee.as_ref()?)))
            .collect()
    }

    /// Every promise that it makes. Where a species has two calibrations, as given and as
    /// predicted, the smaller speaks for both.
    pub fn commitments(&self) -> Vec<Commitment> {
        let plain = self.referees.len() - self.by_species.len();
        let referees = self.referees[..plain].iter().enumerate();
        let mut all = Vec::from_iter(referees.flat_map(|(at, it)| it.commitments(scope(at, None))));
        for (target, drug) in (plain..).zip(&self.by_species) {
            let own = drug.given.iter().zip(&drug.predicted).enumerate();
            for (species, (given, predicted)) in own {
                let both = given.iter().chain(predicted);
                all.extend(both.flat_map(|it| it.commitments(scope(target, Some(species)))));
            }
        }
        all.sort_by_key(|it| (it.scope, it.place == 0, it.groups));
        all.dedup_by_key(|it| it.scope);
        all
    }

    /// The same jury, whose rulings say what lay behind them. With `adjustments`, they are adapted.
    pub fn for_a_journal(&self, adjustments: Option<&BTreeMap<Scope, Adjustment>>) -> Self {
        let mut jury = Self {
            leaves_traces: true,
            ..self.clone()
        };
        let Some(adjustments) = adjustments else {
            return jury;
        };
        jury.unadapted = Some(Box::new(self.clone()));
        let find = |scope: &Scope| adjustments.get(scope);
        for (target, referee) in jury.referees.iter_mut().enumerate() {
            referee.adapt(scope(target, None), find);
        }
        for (target, drug) in (1..).zip(&mut jury.by_species) {
            let own = drug.given.iter_mut().zip(&mut drug.predicted).enumerate();
            for (species, (given, predicted)) in own {
                let both = given.iter_mut().chain(predicted);
                both.for_each(|it| it.adapt(scope(target, Some(species)), find));
            }
        }
        jury
    }

    /// For each target, one ruling for each row. `given` is read only under [`Layout::BySpecies`];
    /// a row that it lacks has no given species.
    ///
    /// # Panics
    /// If the evidence differs in its rows, or does not suit the calibrations.
    pub fn rule(&self, evidence: &[Evidence], given: &[GivenSpecies]) -> Vec<Vec<Ruling>> {
        let plain = self.referees.len() - self.by_species.len();
        let referees = self.referees.iter().zip(evidence).take(plain);
        let mut rulings: Vec<_> = referees.map(|(referee, own)| referee.rule(own)).collect();
        let mut given = given.to_vec();
        given.resize(rulings.first().map_or(0, Vec::len), GivenSpecies::None);
        for (drug, own) in self.by_species.iter().zip(evidence.iter().skip(1)) {
            let mut ruled = drug.rule(own, &given, evidence[0].predictions);
            for ((ruling, species), &given) in ruled.iter_mut().zip(&rulings[0]).zip(&given) {
                self.refer_for_species(ruling, species, given);
            }
            rulings.push(ruled);
        }
        if self.leaves_traces {
            self.trace(&mut rulings, evidence, &given);
        }
        rulings
    }

    fn trace(&self, rulings: &mut [Vec<Ruling>], evidence: &[Evidence], given: &[GivenSpecies]) {
        let mut unadapted = self.unadapted.as_ref().map(|it| it.rule(evidence, given));
        for (target, (rulings, own)) in rulings.iter_mut().zip(evidence).enumerate() {
            let traces = self.referees[target].traces(own).into_iter().flatten();
            for (row, (ruling, mut trace)) in rulings.iter_mut().zip(traces).enumerate() {
                trace.set = ruling.set.clone().unwrap_or_default();
                trace.species = match given[row] {
                    _ if target == 0 || self.by_species.is_empty() => None,
                    GivenSpecies::None => Some(evidence[0].predictions[row]),
                    GivenSpecies::Known(class) => Some(class),
                    GivenSpecies::Other => None,
                };
                trace.unadapted = unadapted.as_mut().map(|all| Unadapted {
                    set: all[target][row].set.take().unwrap_or_default(),
                    call: all[target][row].call,
                    referral: all[target][row].referral,
                });
                ruling.trace = Some(Box::new(trace));
            }
        }
    }

    /// A drug's answer is only as good as the species that it is for.
    fn refer_for_species(&self, drug: &mut Ruling, species: &Ruling, given: GivenSpecies) {
        let set = species.set.as_deref().unwrap_or_default();
        let name = |class: usize| {
            self.species
                .get(class)
                .map_or("that species", String::as_str)
        };
        let note = match given {
            GivenSpecies::None if set.len() != 1 => "the species is in doubt".to_owned(),
            GivenSpecies::Known(class) if !set.is_empty() && !set.contains(&class) => {
                format!("the spectrum does not look like {}", name(class))
            }
            _ => return,
        };
        if drug.referral == Some(Referral::NotApplicable) && given != GivenSpecies::None {
            return;
        }
        // A drug may well apply to a spectrum whose species is not known.
        let own = drug.referral.filter(|referral| referral.is_doubt());
        drug.referral = own.or(species.referral).or(Some(Referral::Ambiguous));
        drug.note = Some(note);
    }
}

fn scope(target: usize, species: Option<usize>) -> Scope {
    Scope {
        target: Some(target),
        species,
        is_bound: false,
        class: None,
    }
}

/// Each target's calibration, with one row a sample where its replicates are pooled.
fn pooled_if_promised(
    targets: &[(Option<&Calibration>, &Promises)],
) -> Result<Vec<Option<Calibration>>> {
    let pool = |&(calibration, promises): &(Option<&Calibration>, &Promises)| {
        let pooled = |rows: &Calibration| match promises.pooled {
            // A sample's first labelled replicate can differ between targets, and must still be one row.
            true => rows.clone().with_spectra(rows.samples().to_vec())?.pooled(),
            false => Ok(rows.clone()),
        };
        calibration.map(pooled).transpose()
    };
    targets.iter().map(pool).collect()
}

impl BySpecies {
    fn rule(
        &self,
        evidence: &Evidence,
        given: &[GivenSpecies],
        predicted: &[usize],
    ) -> Vec<Ruling> {
        let untested = Ruling {
            set: Some((0..evidence.probabilities.ncols()).collect()),
            call: self.has_bounds.then_some(Decision::Refer),
            referral: Some(Referral::NotApplicable),
            note: None,
            trace: None,
        };
        let mut rulings = vec![untested; predicted.len()];
        let mut parts = HashMap::<(bool, usize), Vec<usize>>::new();
        for (row, (given, &predicted)) in given.iter().zip(predicted).enumerate() {
            match *given {
                GivenSpecies::None => parts.entry((false, predicted)).or_default().push(row),
                GivenSpecies::Known(class) => parts.entry((true, class)).or_default().push(row),
                GivenSpecies::Other => {}
            }
        }
        for ((is_given, species), rows) in parts {
            let referees = if is_given {
                &self.given
            } else {
                &self.predicted
            };
            let ruled = referees.get(species).into_iter().flatten();
            let ruled = ruled.flat_map(|it| it.rule_on(evidence, &rows));
            (rows.iter().zip(ruled)).for_each(|(&row, ruling)| rulings[row] = ruling);
        }
        rulings
    }
}
