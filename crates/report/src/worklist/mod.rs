//! Answers without labels, as a technician works through them: plate by plate, with what to do.

mod action;
mod mirror;
mod plate;
mod replicates;
mod rows;
mod sheet;
mod summary;

use std::cmp::Reverse;
use std::collections::BTreeMap;

use ferulic_answers::{Answer, Basis, Referral};

use crate::peaks::MarkedPeak;
use action::Action;
use mirror::{Reference, Scale, Tracer};
use plate::{Period, Plate};
use rows::{Row, Target};
pub(crate) use sheet::Sheet;

/// The page's bytes for rows and for spectra. With those for plates, they keep it under 5 MB.
const ROW_BYTES: usize = 2_200_000;
const MIRROR_BYTES: usize = 1_600_000;
/// Three spectra of each of 384 spots fit, and their features take at most 32 MB.
const MOST_SPECTRA: usize = 1200;
const MOST_FEATURES: usize = 8_000_000;
/// More would not fit the page, however small they were.
const MOST_PLATES: usize = 300;

type Reason = (Action, Option<Referral>);
/// Sorts a reason's rows from the least doubtful. The bits of a positive number rise with it.
type Rank = (u64, Reverse<usize>);

/// The rows of one reason: all are counted, and the most doubtful are kept, each with its bytes.
#[derive(Debug, Default)]
struct Pile {
    count: usize,
    bytes: usize,
    rows: BTreeMap<Rank, (usize, Row)>,
}

/// Counts every answer, and keeps as many as a page can hold, so that its memory does not grow with a batch.
#[derive(Debug)]
pub struct Worklist {
    targets: Vec<Target>,
    is_panel: bool,
    added: usize,
    measured: Period,
    piles: BTreeMap<Reason, Pile>,
    /// By name, if they have one.
    plates: BTreeMap<Option<String>, Plate>,
    has_more_plates: bool,
    /// The features of listed rows, by whether they may be reported and then by their order.
    features: BTreeMap<(bool, usize), Measured>,
    scale: Option<Scale>,
    /// By class.
    references: BTreeMap<usize, Reference>,
}

/// A row's features and class, and where the row is.
#[derive(Debug)]
struct Measured {
    features: Vec<f32>,
    class: usize,
    reason: Reason,
    rank: Rank,
}

impl Worklist {
    /// For the answers of a model of these classes, which refers on this basis.
    pub fn new(classes: Vec<String>, basis: Basis) -> Self {
        Self {
            is_panel: false,
            ..Self::for_panel(vec![("Answer".into(), classes, basis)])
        }
    }

    /// For a panel, from each target's name, classes and basis, in the model's order.
    pub fn for_panel(targets: Vec<(String, Vec<String>, Basis)>) -> Self {
        Self {
            targets: targets.into_iter().map(Target::new).collect(),
            is_panel: true,
            added: 0,
            measured: Period::default(),
            piles: BTreeMap::new(),
            plates: BTreeMap::new(),
            has_more_plates: false,
            features: BTreeMap::new(),
            scale: None,
            references: BTreeMap::new(),
        }
    }

    /// Names each target's resistant class, where it has bounds. Without that, a call is shown with no
    /// probability and no spectrum, since it need not be the likeliest class.
    pub fn with_resistant(mut self, each: impl IntoIterator<Item = Option<usize>>) -> Self {
        for (target, resistant) in self.targets.iter_mut().zip(each) {
            target.resistant = resistant;
        }
        self
    }

    /// Adds an answer as a row of its own.
    pub fn add(&mut self, answer: &Answer) {
        self.add_row(std::slice::from_ref(answer), None);
    }

    /// Adds one isolate's answers, one for each target, with the features that they were made from.
    pub fn add_row(&mut self, answers: &[Answer], features: Option<Vec<f32>>) {
        let Some(first) = answers.first() else { return };
        for answer in answers.iter().filter(|it| it.estimate.is_some()) {
            if let Some(target) = self.targets.get_mut(answer.target) {
                target.scored += 1;
                target.referred += usize::from(answer.is_referred());
            }
        }
        let row = Row::new(self.added, &self.targets, self.is_panel, answers);
        self.added += 1;
        self.measured.include(first.subject.acquired.as_deref());
        self.mark_plate(&row, first.subject.acquired.as_deref());

        let (reason, rank) = (
            (row.action, row.referral),
            (row.doubt.to_bits(), Reverse(row.order)),
        );
        let most = MOST_FEATURES / features.as_ref().map_or(1, |it| it.len().max(1));
        if let Some((features, class)) = features.zip(row.class) {
            let measured = Measured {
                features,
                class,
                reason,
                rank,
            };
            self.features.insert(features_key(&row), measured);
        }
        let (pile, bytes) = (
            self.piles.entry(reason).or_default(),
            row.bytes(&self.targets),
        );
        pile.count += 1;
        pile.bytes += bytes;
        pile.rows.insert(rank, (bytes, row));
        self.drop_rows_beyond_the_page();
        if self.features.len() > most.min(MOST_SPECTRA) {
            self.features.pop_last();
        }
    }

    fn mark_plate(&mut self, row: &Row, acquired: Option<&str>) {
        if row.spots.is_empty() {
            return;
        }
        if self.plates.len() == MOST_PLATES && !self.plates.contains_key(&row.run) {
            self.has_more_plates = true;
            return;
        }
        let plate = self.plates.entry(row.run.clone()).or_default();
        plate.measured.include(acquired);
        (row.spots.iter()).for_each(|&spot| plate.mark(spot, row.action));
    }

    /// The longest pile gives up its least doubtful row, so that a rare reason is never crowded out.
    /// What may be reported gets less room than what needs a second look.
    fn drop_rows_beyond_the_page(&mut self) {
        while self.piles.values().map(|pile| pile.bytes).sum::<usize>() > ROW_BYTES {
            let weight = |action| if action == Action::Report { 4 } else { 1 };
            let longest = (self.piles.iter_mut())
                .max_by_key(|((action, _), pile)| weight(*action) * pile.bytes);
            let (_, pile) = longest.expect("the bytes are some pile's");
            let (_, (bytes, row)) = pile.rows.pop_first().expect("and some row's");
            pile.bytes -= bytes;
            self.features.remove(&features_key(&row));
        }
    }

    /// The features that it has kept, each with the class of its first target's answer. Those that
    /// need a second look come first.
    pub fn spectra(&self) -> impl ExactSizeIterator<Item = (&[f32], usize)> {
        self.features
            .values()
            .map(|it| (&it.features[..], it.class))
    }

    /// Has the page draw those [`spectra`](Self::spectra), whose features lie at `mz` if that is known.
    ///
    /// `reference` gives a class's usual peaks, as m/z and height. `peaks` has those that mattered for
    /// each spectrum, the strongest first, and may stop short.
    pub fn draw_spectra(
        &mut self,
        mz: Option<&[f64]>,
        reference: impl Fn(usize) -> Option<Vec<(f64, f32)>>,
        peaks: &[Vec<MarkedPeak>],
    ) {
        let Some(width) = self.spectra().next().map(|(first, _)| first.len()) else {
            return;
        };
        let (tracer, mut bytes) = (Tracer::new(mz, width), 0);
        self.scale = Some(tracer.scale);
        for (place, own) in std::mem::take(&mut self.features).into_values().enumerate() {
            let pile = self.piles.get_mut(&own.reason);
            let (_, row) = (pile.and_then(|pile| pile.rows.get_mut(&own.rank)))
                .expect("features leave with their row");
            let peaks = peaks.get(place).map_or(&[][..], Vec::as_slice);
            let mirror = tracer.mirror(&own.features, own.class, peaks);
            bytes += mirror.bytes();
            if bytes > MIRROR_BYTES {
                break;
            }
            row.mirror = Some(mirror);
            self.references.entry(own.class).or_insert_with(|| {
                let peaks = mz.and_then(|_| reference(own.class));
                let reference = tracer.reference(self.targets[0].class(own.class), peaks);
                bytes += reference.bytes();
                reference
            });
        }
    }

    fn count(&self, action: Action) -> usize {
        let piles = self.piles.iter().filter(|((own, _), _)| *own == action);
        piles.map(|(_, pile)| pile.count).sum()
    }
}

fn features_key(row: &Row) -> (bool, usize) {
    (row.action == Action::Report, row.order)
}
