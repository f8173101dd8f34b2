//! A panel's promises, on simulated sites.

use ferulic_answers::{
    Calibration, Decision, DecisionSettings, Error, Evidence, GivenSpecies, Jury, Layout, Promises,
    Referral, Ruling, SetRule,
};
use ferulic_statistics::argmax;
use ndarray::{Array2, array};
use rand::RngExt;
use rand_chacha::ChaCha8Rng;

use crate::simulation::{Answers, assert_near, mean, names, seeded};

/// Every isolate's answers for one target, and whether its label is known.
struct Target {
    answers: Answers,
    tested: Vec<bool>,
}

impl Target {
    fn all_tested(answers: Answers) -> Self {
        let tested = vec![true; answers.labels.len()];
        Self { answers, tested }
    }

    fn calibration(&self) -> Calibration {
        let rows = Vec::from_iter((0..self.tested.len()).filter(|&row| self.tested[row]));
        let calibration = self.answers.select(rows.clone()).calibration();
        let calibration = calibration.with_groups(rows.clone(), rows.clone());
        calibration.and_then(|it| it.with_spectra(rows)).unwrap()
    }
}

/// From each row's probability of class 0.
fn binary(first: &[f64]) -> Array2<f64> {
    Array2::from_shape_fn((first.len(), 2), |(row, class)| {
        [first[row], 1.0 - first[row]][class]
    })
}

fn bounded(bound: f64) -> Promises {
    let mut bounds = DecisionSettings::default();
    (bounds.resistant, bounds.very_major, bounds.major) = ("c0".into(), bound, bound);
    Promises {
        bounds: Some(bounds),
        ..Promises::default()
    }
}

fn joint() -> Promises {
    Promises {
        joint: true,
        ..Promises::default()
    }
}

/// Under [`Layout::BySpecies`] the species has no bounds.
fn jury(calibrations: &[Calibration], promises: &Promises, layout: Layout) -> Jury {
    let plain = Promises {
        bounds: None,
        ..promises.clone()
    };
    let mut targets = Vec::from_iter(calibrations.iter().map(|it| (Some(it), promises)));
    if layout == Layout::BySpecies {
        targets[0].1 = &plain;
    }
    Jury::new(&targets, layout, 0.0).unwrap()
}

fn rule(jury: &Jury, probabilities: &[&Array2<f64>], given: &[GivenSpecies]) -> Vec<Vec<Ruling>> {
    let likeliest = |p: &&Array2<f64>| Vec::from_iter(p.outer_iter().map(argmax));
    let predictions = Vec::from_iter(probabilities.iter().map(likeliest));
    let evidence =
        (probabilities.iter().zip(&predictions)).map(|(p, it)| Evidence::new(p.view(), it));
    jury.rule(&Vec::from_iter(evidence), given)
}

fn calibrations(site: &[Target]) -> Vec<Calibration> {
    site.iter().map(Target::calibration).collect()
}

fn probabilities(site: &[Target]) -> Vec<&Array2<f64>> {
    site.iter().map(|it| &it.answers.probabilities).collect()
}

/// Five drugs. The later ones are tested mostly on isolates that resist the first.
fn antibiograms(random: &mut ChaCha8Rng, isolates: usize) -> Vec<Target> {
    let mut site = vec![Target::all_tested(Answers::draw(
        random, isolates, &[0.0; 2],
    ))];
    for _ in 1..5 {
        let labels = site[0].answers.labels.iter();
        let tested = labels
            .map(|&label| random.random_bool([0.9, 0.2][label]))
            .collect();
        let answers = Answers::draw(random, isolates, &[0.0; 2]);
        site.push(Target { answers, tested });
    }
    site
}

#[test]
fn joint_sets_cover_whole_rows_where_separate_ones_do_not() {
    let row_coverage = |promises: &Promises| {
        let random = &mut seeded(1);
        mean((0..60).flat_map(|_| {
            let jury = jury(
                &calibrations(&antibiograms(random, 150)),
                promises,
                Layout::Panel,
            );
            let new = antibiograms(random, 100);
            let rulings = rule(&jury, &probabilities(&new), &[]);
            (0..100).map(move |row| {
                let mut tested = new.iter().zip(&rulings).filter(|(it, _)| it.tested[row]);
                f64::from(tested.all(|(it, own)| {
                    own[row]
                        .set
                        .as_ref()
                        .unwrap()
                        .contains(&it.answers.labels[row])
                }))
            })
        }))
    };
    assert_near(row_coverage(&joint()), 0.905, 0.015);
    assert!(row_coverage(&Promises::default()) < 0.8);
}

#[test]
fn joint_sets_count_a_group_once_though_its_spectra_have_different_targets() {
    let of = |spectra: Vec<usize>, groups: Vec<usize>| {
        let mut answers = Answers::new(binary(&vec![0.8; groups.len()]), vec![0; groups.len()]);
        answers.groups = groups;
        answers.calibration().with_spectra(spectra).unwrap()
    };
    let first = of(vec![0, 1, 2], vec![0, 1, 2]);
    let second = of(vec![2, 3, 4, 5], vec![2, 2, 0, 3]);
    let guarantee = SetRule::joint(&[&first, &second], &joint().sets)
        .unwrap()
        .guarantee();
    assert_eq!((guarantee.count, guarantee.groups), (6, 4));
}

#[test]
fn a_pooled_sample_is_one_row_whichever_replicate_has_the_label() {
    let of = |spectra: Vec<usize>| {
        let samples = Vec::from_iter(spectra.iter().map(|spectrum| spectrum / 2));
        let answers = Answers::new(binary(&vec![0.95; spectra.len()]), vec![0; spectra.len()]);
        let calibration = answers.calibration().with_groups(samples.clone(), samples);
        calibration.and_then(|it| it.with_spectra(spectra)).unwrap()
    };
    let targets = [of((0..40).collect()), of((1..40).step_by(2).collect())];
    for (joint, layout) in [(true, Layout::Panel), (false, Layout::BySpecies)] {
        let promises = Promises {
            pooled: true,
            joint,
            ..Promises::default()
        };
        let jury = jury(&targets, &promises, layout);
        assert_eq!(
            jury.referees_of(1)[0].1.sets().unwrap().guarantee().count,
            20
        );
    }
}

/// A species and a drug, which is mostly untested where susceptible. In the rarer species the model
/// understates resistance.
fn two_species(random: &mut ChaCha8Rng, isolates: usize) -> Vec<Target> {
    let species = Answers::draw(random, isolates, &[2.0, 0.0]);
    let mut drug = Answers::draw(random, isolates, &[0.0; 2]);
    let understated = |(p, &species): (&f64, &usize)| p.powi([1, 4][species]);
    let resistant = drug
        .probabilities
        .column(0)
        .into_iter()
        .zip(&species.labels);
    drug.probabilities = binary(&Vec::from_iter(resistant.map(understated)));
    let tested = drug
        .labels
        .iter()
        .map(|&label| random.random_bool([0.8, 0.4][label]))
        .collect();
    vec![
        Target::all_tested(species),
        Target {
            answers: drug,
            tested,
        },
    ]
}

#[test]
fn each_bound_holds_for_each_species_that_prediction_sees() {
    // By species, then by true class. Calls are taken before any referral, which only helps.
    let error_rates = |layout: Layout, is_given: bool| {
        let (random, mut wrong) = (&mut seeded(2), [const { [const { Vec::new() }; 2] }; 2]);
        for _ in 0..50 {
            let jury = jury(
                &calibrations(&two_species(random, 600)),
                &bounded(0.1),
                layout,
            );
            let new = two_species(random, 400);
            let [species, drug] = [&new[0].answers, &new[1].answers];
            let given = species.labels.iter().filter(|_| is_given);
            let given = Vec::from_iter(given.map(|&class| GivenSpecies::Known(class)));
            let rulings = rule(&jury, &probabilities(&new), &given).remove(1);
            for (row, ruling) in rulings
                .iter()
                .enumerate()
                .filter(|(row, _)| new[1].tested[*row])
            {
                let predicted = argmax(species.probabilities.row(row));
                let seen = if is_given {
                    species.labels[row]
                } else {
                    predicted
                };
                let mistake = [Decision::Susceptible, Decision::Resistant][drug.labels[row]];
                wrong[seen][drug.labels[row]].push(f64::from(ruling.call == Some(mistake)));
            }
        }
        wrong.map(|species| species.map(mean))
    };
    for is_given in [false, true] {
        let rates = error_rates(Layout::BySpecies, is_given);
        assert!(
            rates
                .as_flattened()
                .iter()
                .all(|rate| (0.05..0.115).contains(rate)),
            "{rates:?}"
        );
    }
    assert!(error_rates(Layout::Panel, false)[1][0] > 0.15);
}

#[test]
fn a_doubtful_species_refers_its_drugs() {
    let site = calibrations(&two_species(&mut seeded(3), 900));
    let jury = jury(&site, &bounded(0.1), Layout::BySpecies);
    let drug = |species: f64, given| {
        let ruling = rule(&jury, &[&binary(&[species]), &binary(&[0.999])], &[given])
            .remove(1)
            .remove(0);
        (ruling.referral, ruling.note.unwrap_or_default())
    };
    let referred = |note: &str| (Some(Referral::Ambiguous), note.to_owned());
    assert_eq!(drug(0.99, GivenSpecies::None), (None, String::new()));
    assert_eq!(
        drug(0.5, GivenSpecies::None),
        referred("the species is in doubt")
    );
    assert_eq!(drug(0.5, GivenSpecies::Known(1)).0, None);
    assert_eq!(
        drug(0.99, GivenSpecies::Known(1)),
        referred("the spectrum does not look like c1")
    );
    assert_eq!(
        drug(0.99, GivenSpecies::Other).0,
        Some(Referral::NotApplicable)
    );
}

#[test]
fn a_short_drug_is_always_referred_while_the_others_go_on() {
    let ample = Answers::draw(&mut seeded(4), 200, &[0.0; 2]);
    let of_class = |class: usize| {
        (0..200)
            .filter(|&row| ample.labels[row] == class)
            .collect::<Vec<_>>()
    };
    let with_resistant =
        |count| ample.select(of_class(0).into_iter().take(count).chain(of_class(1)));
    let targets = [
        ample.clone(),
        with_resistant(8),
        with_resistant(0),
        ample.select([]),
    ];
    let targets = targets.map(|answers| answers.calibration());
    let jury = jury(&targets, &bounded(0.1), Layout::Panel);
    let sure = binary(&[0.999, 0.001]);
    let rulings = rule(&jury, &[&sure; 4], &[]);
    let calls = Vec::from_iter(rulings[0].iter().map(|it| (it.call, it.referral)));
    assert_eq!(
        calls,
        [
            (Some(Decision::Resistant), None),
            (Some(Decision::Susceptible), None)
        ]
    );
    for ruling in rulings[1..].iter().flatten() {
        assert_eq!(
            (ruling.call, ruling.referral),
            (Some(Decision::Refer), Some(Referral::Ambiguous))
        );
        assert_eq!(
            ruling.note.as_deref(),
            Some("too few c0 isolates to keep the bound")
        );
    }
    let shortage = jury.referee(1).bounds().unwrap().shortage().unwrap();
    assert_eq!((shortage.needed, shortage.found), (9, 8));
    let alone = Jury::new(&[(Some(&targets[1]), &bounded(0.1))], Layout::Single, 0.0);
    assert!(matches!(alone, Err(Error::TooFewIsolates(_))));
}

#[test]
fn a_fold_or_a_target_without_rows_rules_nothing_out_by_itself() {
    let in_last_fold = |rows: usize| {
        let calibration = Answers::new(binary(&vec![0.8; rows]), vec![0; rows]).calibration();
        calibration.with_folds(vec![2; rows], 3).unwrap()
    };
    let p = array![[0.85, 0.15]];
    let mut evidence = Evidence::new(p.view(), &[0]);
    evidence.comparable = vec![p.view(); 3];
    let sets = |rows: [usize; 2], promises: &Promises, layout| {
        let rulings =
            jury(&rows.map(in_last_fold), promises, layout).rule(&vec![evidence.clone(); 2], &[]);
        Vec::from_iter(rulings.iter().map(|own| own[0].set.as_ref().unwrap().len()))
    };
    assert_eq!(sets([30, 0], &Promises::default(), Layout::Panel), [1, 2]);
    assert_eq!(sets([30, 0], &bounded(0.1), Layout::BySpecies), [1, 2]);
    assert_eq!(sets([0, 0], &joint(), Layout::Panel), [2, 2]);
}

#[test]
fn calibrations_that_do_not_belong_together_are_refused() {
    let plain = Calibration::new(names(2), binary(&[0.5]), vec![0], 0).unwrap();
    let folded = plain.clone().with_folds(vec![0], 2).unwrap();
    let mut settings = joint().sets;
    assert!(SetRule::joint(&[], &settings).is_err());
    assert!(SetRule::joint(&[&plain, &folded], &settings).is_err());
    settings.per_class = true;
    assert_eq!(
        SetRule::joint(&[&plain], &settings).unwrap_err(),
        Error::JointPerClass
    );
    let promises = Promises::default();
    for pair in [[None, Some(&plain)], [Some(&plain), None]] {
        let jury = Jury::new(&pair.map(|it| (it, &promises)), Layout::BySpecies, 0.0);
        assert_eq!(jury.unwrap_err(), Error::PartlyCalibrated);
    }
}
