//! The features that a session is given, kept until their answers come back.

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::PathBuf;
use std::rc::Rc;

use ferulic_answers::{Answer, Subject};
use ferulic_uncertainty::fingerprint;
use ndarray::{Array1, ArrayView2};

/// 32 MB. Only pooling or comparing replicates keeps so many waiting, and later samples then go without.
const MOST_VALUES: usize = 8_000_000;
/// What a spectrum's names take, counted as values.
const NAME_VALUES: usize = 100;
/// Among more replicates, one that was left out changes the mean little.
const MOST_SEARCHED: usize = 12;

/// Its clones share what it holds.
#[derive(Clone, Default)]
pub(crate) struct Tap(Rc<RefCell<Waiting>>);

#[derive(Default)]
struct Waiting {
    by_sample: HashMap<String, Vec<Spectrum>>,
    count: usize,
}

struct Spectrum {
    id: String,
    sources: Vec<PathBuf>,
    features: Array1<f32>,
}

impl Tap {
    /// `features` has a row for each of `subjects` whose status is `Ok`.
    pub fn keep(&self, subjects: &[Subject], features: ArrayView2<f32>) {
        let waiting = &mut *self.0.borrow_mut();
        let room = (MOST_VALUES / (features.ncols() + NAME_VALUES)).saturating_sub(waiting.count);
        let usable = subjects.iter().filter(|subject| subject.status.is_ok());
        for (subject, row) in usable.zip(features.outer_iter()).take(room) {
            let own = waiting.by_sample.entry(subject.sample_or_id().to_owned());
            own.or_default().push(Spectrum {
                id: subject.id.clone(),
                sources: subject.sources.clone(),
                features: row.to_owned(),
            });
            waiting.count += 1;
        }
    }

    /// The features behind one subject's answers: its spectrum's, or the mean of its pooled replicates'.
    pub fn take(&self, answers: &[Answer]) -> Option<Vec<f32>> {
        let (waiting, subject) = (&mut *self.0.borrow_mut(), &answers.first()?.subject);
        let kept = waiting.by_sample.get_mut(subject.sample_or_id())?;
        let is_scored = answers.iter().any(|answer| answer.estimate.is_some());
        let alone = kept
            .iter()
            .position(|it| it.id == subject.id)
            .filter(|_| subject.spectra == 1);
        let own = match alone {
            Some(place) => vec![kept.remove(place)],
            None if is_scored && subject.sample.as_ref().is_none_or(|it| *it == subject.id) => {
                let is_pooled =
                    |it: &mut Spectrum| it.sources.iter().all(|it| subject.sources.contains(it));
                kept.extract_if(.., is_pooled).collect()
            }
            None => return None,
        };
        if kept.is_empty() {
            waiting.by_sample.remove(subject.sample_or_id());
        }
        waiting.count -= own.len();
        // Any other number of spectra would not be what was scored.
        (is_scored && own.len() == subject.spectra).then(|| mean_of_pool(&own, subject.digest))
    }
}

/// A poor replicate is left out of its pool, whose `digest` is the sum of the hashes of the others.
fn mean_of_pool(spectra: &[Spectrum], digest: Option<u64>) -> Vec<f32> {
    let mut pool = Vec::from_iter(spectra.iter().map(|it| &it.features));
    if (2..=MOST_SEARCHED).contains(&pool.len()) {
        let hashes = Vec::from_iter(pool.iter().map(|it| fingerprint(it.view())));
        let places = |set: usize| (0..hashes.len()).filter(move |place| set >> place & 1 == 1);
        let sum = |set| {
            places(set)
                .map(|place| hashes[place])
                .fold(0, u64::wrapping_add)
        };
        if let Some(set) = (1..1 << pool.len())
            .rev()
            .find(|&set| Some(sum(set)) == digest)
        {
            pool = Vec::from_iter(places(set).map(|place| &spectra[place].features));
        }
    }
    let sum = (pool[1..].iter()).fold(pool[0].clone(), |sum, &own| sum + own);
    (sum / pool.len() as f32).to_vec()
}
