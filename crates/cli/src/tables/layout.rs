//! Which columns a table of answers has, and each answer's cells under them.

use ferulic_answers::{Answer, Assessment, Decision, Estimate, Referral};
use ferulic_pipeline::Pipeline;
use ferulic_spectra::Quality;
use serde::Serialize;

#[derive(Serialize)]
#[serde(untagged)]
pub(super) enum Cell<'a> {
    Text(Option<&'a str>),
    Number(Option<f64>),
    Count(Option<usize>),
    /// Joined by a bar in CSV.
    Names(Option<Vec<&'a str>>),
    Joined(Option<String>),
}

/// What a wide row says of its spectrum, before the targets and after them.
const BEFORE_TARGETS: [&str; 3] = ["id", "sample", "status"];
const AFTER_TARGETS: [&str; 3] = ["novelty_p", "position", "notes"];

/// The columns for one model's answers.
#[derive(Clone)]
pub(crate) struct Layout {
    /// Those of all targets, each once.
    pub classes: Vec<String>,
    pub targets: Vec<TargetColumns>,
    has_taxa: bool,
    is_wide: bool,
    has_quality: bool,
}

#[derive(Clone)]
pub(crate) struct TargetColumns {
    pub name: Option<String>,
    pub classes: Vec<String>,
    /// For each of the layout's classes, its place among these.
    pub places: Vec<Option<usize>>,
}

impl Layout {
    pub fn of_model(model: &Pipeline, is_wide: bool) -> Self {
        let targets = model
            .targets()
            .iter()
            .map(|target| (&target.name, target.classes()));
        Self {
            is_wide,
            ..Self::new(targets.collect(), model.targets()[0].taxonomy.is_some())
        }
    }

    pub fn of_assessments(assessments: &[Assessment]) -> Self {
        let targets = assessments.iter().map(|it| (&it.target, &it.classes[..]));
        Self::new(targets.collect(), assessments[0].taxonomy.is_some())
    }

    fn new(targets: Vec<(&Option<String>, &[String])>, has_taxa: bool) -> Self {
        let mut classes = targets[0].1.to_vec();
        for class in targets[1..].iter().flat_map(|(_, own)| *own) {
            classes.extend((!classes.contains(class)).then(|| class.clone()));
        }
        let columns = |(name, own): (&Option<String>, &[String])| {
            let index: std::collections::HashMap<&String, usize> = own.iter().zip(0..).collect();
            TargetColumns {
                name: name.clone(),
                classes: own.to_vec(),
                places: classes
                    .iter()
                    .map(|class| index.get(class).copied())
                    .collect(),
            }
        };
        Self {
            targets: targets.into_iter().map(columns).collect(),
            classes,
            has_taxa,
            is_wide: false,
            has_quality: false,
        }
    }

    /// With the figures of quality as its last columns, or without.
    pub fn with_quality(self, has_quality: bool) -> Self {
        Self {
            has_quality,
            ..self
        }
    }

    pub fn is_panel(&self) -> bool {
        self.targets[0].name.is_some()
    }

    pub(super) fn probability_columns(&self) -> impl Iterator<Item = String> {
        self.classes.iter().map(|class| format!("p_{class}"))
    }

    /// The columns, with `extra` ones between those of the first release and the later ones.
    pub(super) fn columns(&self, extra: &[&str]) -> Vec<String> {
        let named = |names: &[&str]| names.iter().map(ToString::to_string).collect::<Vec<_>>();
        let taxa = named(if self.has_taxa {
            &["taxon", "rank"]
        } else {
            &[]
        });
        let quality = named(if self.has_quality {
            &Quality::NAMES
        } else {
            &[]
        });
        if self.is_wide {
            let own = [named(&BEFORE_TARGETS), named(&AFTER_TARGETS), taxa, quality];
            let column = |name: &String| match own.iter().any(|names| names.contains(name)) {
                true => format!("target_{name}"),
                false => name.clone(),
            };
            let targets = self
                .targets
                .iter()
                .flat_map(|target| &target.name)
                .map(column)
                .collect();
            let [before, after, taxa, quality] = own;
            return [before, targets, after, taxa, quality].concat();
        }
        [
            named(&[
                "id",
                "prediction",
                "uncertainty",
                "epistemic",
                "aleatoric",
                "set",
            ]),
            self.probability_columns().collect(),
            named(&["sample", "status", "decision", "novelty_p"]),
            named(extra),
            named(&["referral", "position", "notes"]),
            named(if self.is_panel() { &["target"] } else { &[] }),
            taxa,
            quality,
        ]
        .concat()
    }

    /// The rows of one spectrum or sample, from its answer for each target.
    pub(super) fn rows<'a>(&'a self, answers: &'a [Answer]) -> impl Iterator<Item = Vec<Cell<'a>>> {
        let long = answers
            .iter()
            .filter(|_| !self.is_wide)
            .map(|answer| self.cells(answer, &[]));
        long.chain(self.is_wide.then(|| self.wide_cells(answers)))
    }

    pub(super) fn cells<'a>(&'a self, answer: &'a Answer, extra: &[&'a str]) -> Vec<Cell<'a>> {
        let (subject, estimate, target) = (
            &answer.subject,
            answer.estimate.as_ref(),
            &self.targets[answer.target],
        );
        let number = |field: fn(&Estimate) -> Option<f64>| Cell::Number(estimate.and_then(field));
        let name = |class: usize| target.classes[class].as_str();
        let set = estimate.and_then(|estimate| estimate.set.as_ref());
        let mut cells = vec![
            Cell::Text(Some(&subject.id)),
            Cell::Text(estimate.map(|estimate| name(estimate.prediction))),
            number(|estimate| Some(estimate.uncertainty)),
            number(|estimate| estimate.epistemic),
            number(|estimate| estimate.aleatoric),
            Cell::Names(set.map(|set| set.iter().copied().map(name).collect())),
        ];
        let probability = |&place: &Option<usize>| Some(estimate?.probabilities[place?]);
        cells.extend(target.places.iter().map(probability).map(Cell::Number));
        cells.extend([
            Cell::Text(subject.sample.as_deref()),
            Cell::Text(Some(subject.status.name())),
            Cell::Text(answer.decision().map(Decision::name)),
            number(|estimate| estimate.novelty_p),
        ]);
        cells.extend(extra.iter().map(|&cell| Cell::Text(Some(cell))));
        cells.extend([
            Cell::Text(answer.referral.map(Referral::name)),
            joined(&subject.positions, "|"),
            joined(&subject.notes, "; "),
        ]);
        cells.extend(target.name.as_deref().map(|name| Cell::Text(Some(name))));
        cells.extend(self.taxon_cells(answer));
        cells.extend(self.quality_cells(subject.quality));
        cells
    }

    fn wide_cells<'a>(&'a self, answers: &'a [Answer]) -> Vec<Cell<'a>> {
        // A target that does not apply has a status of its own, which is not the spectrum's.
        let scored = answers.iter().find(|answer| answer.estimate.is_some());
        let subject = &scored.unwrap_or(&answers[0]).subject;
        let mut cells = Vec::from(
            [
                Some(&subject.id[..]),
                subject.sample.as_deref(),
                Some(subject.status.name()),
            ]
            .map(Cell::Text),
        );
        let mut notes = Vec::new();
        for (answer, target) in answers.iter().zip(&self.targets) {
            let predicted = answer
                .estimate
                .as_ref()
                .map(|it| target.classes[it.prediction].as_str());
            cells.push(Cell::Text(
                answer.decision().map(Decision::name).or(predicted),
            ));
            for note in &answer.subject.notes {
                notes.extend((!notes.contains(note)).then(|| note.clone()));
            }
        }
        let novelty_p = scored.and_then(|answer| answer.estimate.as_ref()?.novelty_p);
        cells.extend([
            Cell::Number(novelty_p),
            joined(&subject.positions, "|"),
            joined(&notes, "; "),
        ]);
        cells.extend(self.taxon_cells(&answers[0]));
        cells.extend(self.quality_cells(subject.quality));
        cells
    }

    fn quality_cells<'a>(&self, quality: Option<Quality>) -> impl Iterator<Item = Cell<'a>> {
        let mut cells = quality
            .map_or([None; 5], |it| it.values())
            .map(Cell::Number);
        cells[0] = Cell::Count(quality.map(|it| it.peaks));
        self.has_quality.then_some(cells).into_iter().flatten()
    }

    fn taxon_cells<'a>(&self, answer: &'a Answer) -> impl Iterator<Item = Cell<'a>> {
        let taxon = answer
            .estimate
            .as_ref()
            .and_then(|estimate| estimate.taxon.as_ref());
        let name = taxon
            .map(|taxon| taxon.name.as_str())
            .filter(|name| !name.is_empty());
        let cells = [name, taxon.map(|taxon| taxon.rank.as_str())].map(Cell::Text);
        self.has_taxa.then_some(cells).into_iter().flatten()
    }
}

fn joined(texts: &[String], separator: &str) -> Cell<'static> {
    Cell::Joined((!texts.is_empty()).then(|| texts.join(separator)))
}
