//! One row: all the answers of a spectrum or pooled sample.

use ferulic_answers::{Answer, Basis, Decision, Estimate, Referral, Status};

use super::action::{Action, reason};
use super::mirror::Mirror;
use super::plate::Spot;
use crate::table::Cell;
use crate::words::{clipped, decimal, escaped_bytes, list, probability, short};

const MOST_NOTES: usize = 8;
/// A class of at most so many letters, such as `R`, fits a narrow column.
const NARROW_LETTERS: usize = 3;
/// About what the tags of a row take, with those of its fixed cells and a word on its replicates.
const ROW_BYTES: usize = 500;
/// The same for a target's cell.
const ANSWER_BYTES: usize = 36;

/// One target, and how many of its answers applied and were referred.
#[derive(Debug)]
pub(super) struct Target {
    pub name: String,
    pub classes: Vec<String>,
    pub basis: Basis,
    pub resistant: Option<usize>,
    pub scored: usize,
    pub referred: usize,
}

impl Target {
    pub fn new((name, classes, basis): (String, Vec<String>, Basis)) -> Self {
        Self {
            name: short(&name),
            classes,
            basis,
            resistant: None,
            scored: 0,
            referred: 0,
        }
    }

    pub fn class(&self, class: usize) -> &str {
        self.classes.get(class).map_or("", String::as_str)
    }

    /// Whether its answers are a letter or two, as a drug's are.
    pub fn is_narrow(&self) -> bool {
        let is_short = |class: &String| class.chars().count() <= NARROW_LETTERS;
        self.basis == Basis::Bounds || self.classes.iter().all(is_short)
    }

    /// The class that an answer stands for. A bound may call one that is not the likeliest.
    fn class_of(&self, answer: &Answer) -> Option<usize> {
        match answer.decision() {
            Some(Decision::Resistant) => self.resistant,
            Some(Decision::Susceptible) => self.resistant.map(|class| usize::from(class == 0)),
            _ => Some(answer.estimate.as_ref()?.prediction),
        }
    }

    /// What may be reported: the call, the class or, where that is in doubt, a taxon above it.
    fn reportable(&self, answer: &Answer, is_brief: bool) -> Option<String> {
        let estimate = answer.estimate.as_ref()?;
        let class = self.class(estimate.prediction);
        if answer.referral.is_some() {
            let taxon = estimate.taxon.as_ref().filter(|_| answer.is_referred())?;
            return (!taxon.name.is_empty() && taxon.name != class)
                .then(|| format!("{} ({} only)", short(&taxon.name), short(&taxon.rank)));
        }
        Some(clipped(match (answer.decision(), is_brief) {
            (Some(Decision::Resistant), true) => "R",
            (Some(Decision::Resistant), false) => "Resistant",
            (Some(Decision::Susceptible), true) => "S",
            (Some(Decision::Susceptible), false) => "Susceptible",
            _ => class,
        }))
    }

    /// The classes that a referred answer leans to, the likeliest first.
    fn candidates(&self, estimate: &Estimate, referral: Referral) -> Option<String> {
        let p = &estimate.probabilities;
        let (mut classes, most) = match (referral, &estimate.set) {
            // A lone `S` would read as a result.
            (Referral::Unfamiliar | Referral::NoClassFits, _) if self.is_narrow() => return None,
            (Referral::Unfamiliar | Referral::NoClassFits, _) => (Vec::from_iter(0..p.len()), 1),
            (Referral::Ambiguous | Referral::MembersDisagree, set) => match set {
                Some(set) if set.len() > 1 => (set.clone(), set.len()),
                _ => (Vec::from_iter(0..p.len()), 2),
            },
            _ => return None,
        };
        classes.retain(|&class| class < p.len());
        classes.sort_by(|&a, &b| p[b].total_cmp(&p[a]));
        classes.truncate(most);
        let name = |class: usize| short(self.class(class));
        // An unfamiliar spectrum's probability means nothing.
        let named = |&class: &usize| match referral {
            Referral::Unfamiliar => name(class),
            _ => format!("{} ({})", name(class), probability(p[class])),
        };
        let start = if most == 1 { "Nearest" } else { "Could be" };
        Some(format!("{start}: {}", list(classes.iter().map(named))))
    }
}

#[derive(Debug)]
pub(super) struct Row {
    /// Its place in the batch.
    pub order: usize,
    pub id: String,
    pub sample: Option<String>,
    pub run: Option<String>,
    /// In plate order.
    pub spots: Vec<Spot>,
    pub is_pooled: bool,
    pub action: Action,
    pub referral: Option<Referral>,
    /// At least 0. Ranks it among the rows of its reason.
    pub doubt: f64,
    /// The class of its first target's answer.
    pub class: Option<usize>,
    /// For each target, whether its answer may be reported as it is.
    pub is_settled: Vec<bool>,
    pub position: Cell,
    pub advice: Cell,
    /// One for each target.
    pub answers: Vec<Cell>,
    pub reason: Cell,
    /// The probability, the uncertainty and the novelty p-value.
    pub figures: [Cell; 3],
    pub mirror: Option<Mirror>,
}

impl Row {
    /// `answers` is not empty. One whose target is not among `targets` is left out.
    pub fn new(order: usize, targets: &[Target], is_panel: bool, answers: &[Answer]) -> Self {
        let subject = &answers[0].subject;
        let all =
            Vec::from_iter((answers.iter()).filter_map(|it| Some((targets.get(it.target)?, it))));
        // A drug that does not apply to an isolate holds nothing up.
        let mut applying = all.clone();
        applying.retain(|(_, it)| it.referral != Some(Referral::NotApplicable));
        let referral = match applying.is_empty() {
            true => Some(Referral::NotApplicable),
            false => applying.iter().filter_map(|(_, it)| it.referral).min(),
        };

        let mut cells = Vec::from_iter(targets.iter().map(|_| Cell::default()));
        let (mut is_settled, mut has_a_part) = (vec![false; targets.len()], false);
        for &(target, answer) in &all {
            let text = target.reportable(answer, is_panel);
            has_a_part |= text.is_some();
            is_settled[answer.target] = answer.referral.is_none();
            cells[answer.target] = match (text, answer.referral) {
                (Some(text), _) if ["R", "Resistant"].contains(&&*text) => {
                    Cell::text(text).with_badge("resistant")
                }
                (Some(text), _) => Cell::text(text),
                (None, Some(Referral::Unreadable | Referral::PoorQuality)) => Cell::default(),
                _ if !is_panel => Cell::default(),
                (None, Some(Referral::NotApplicable)) => Cell::text("–"),
                (None, _) => Cell::text("?").with_badge("other"),
            };
        }
        let action = Action::of(referral, has_a_part);
        let referred = all.iter().filter(|(_, it)| it.is_referred()).count();
        let rest = (action == Action::ReportInPart).then(|| match is_panel {
            true => format!("Test {referred} another way"),
            false => "Test the rest another way".to_owned(),
        });

        let first = all.first().filter(|(_, it)| it.target == 0);
        let class = first.and_then(|(target, answer)| target.class_of(answer));
        let only = first.and_then(|(_, it)| it.estimate.as_ref().filter(|_| !is_panel));
        let novelty_p = (answers.iter()).find_map(|it| it.estimate.as_ref()?.novelty_p);
        let reported = class.filter(|_| referral.is_none());
        let details = match (referral, only) {
            (Some(referral), Some(only)) => Vec::from_iter(targets[0].candidates(only, referral)),
            _ => by_reason(&applying),
        };
        let no_signal = (subject.status == Status::NoSignal).then(|| "No signal".to_owned());

        let mut spots = Vec::from_iter(subject.positions.iter().filter_map(|it| Spot::parse(it)));
        spots.sort_unstable();
        spots.dedup();
        let position = match spots.len() == subject.positions.len() {
            true => list(spots.iter().map(Spot::to_string)),
            false => list(&subject.positions),
        };
        Self {
            order,
            id: clipped(&subject.id),
            sample: subject.sample.as_deref().map(clipped),
            run: subject.run.as_deref().map(clipped),
            position: Cell {
                key: spots.first().map(|spot| spot.key()),
                ..Cell::text(position)
            },
            spots,
            is_pooled: subject.spectra > 1,
            action,
            referral,
            doubt: match (referral, novelty_p) {
                (Some(Referral::Unfamiliar), Some(p)) => 1.0 - p,
                _ => only.map_or(referred as f64, |only| only.uncertainty),
            }
            .abs(),
            class,
            is_settled,
            advice: action.cell().with_detail(rest),
            answers: cells,
            reason: Cell {
                details: Vec::from_iter(no_signal.into_iter().chain(details).chain(notes(&all))),
                ..Cell::text(referral.map_or("", reason))
            },
            figures: [
                Cell::number(
                    (only.zip(reported))
                        .and_then(|(it, class)| it.probabilities.get(class).copied()),
                    probability,
                ),
                Cell::number(only.map(|it| it.uncertainty), decimal),
                Cell::number(novelty_p, decimal),
            ],
            mirror: None,
        }
    }

    /// Its laboratory number or, failing that, its id.
    pub fn name(&self) -> &str {
        self.sample.as_deref().unwrap_or(&self.id)
    }

    /// About how much of the page it takes, without its mirror.
    pub fn bytes(&self, targets: &[Target]) -> usize {
        let shown_id = (self.sample.is_some() && self.spots.is_empty()).then_some(&*self.id);
        let texts = [
            Some(&*self.id),
            Some(self.name()),
            shown_id,
            self.run.as_deref(),
        ];
        let cells = [&self.position, &self.advice, &self.reason].into_iter();
        let cells = cells.chain(&self.figures).chain(&self.answers);
        let columns = (targets.iter()).map(|target| ANSWER_BYTES + escaped_bytes(&target.name));
        let texts = texts.into_iter().flatten().map(escaped_bytes);
        ROW_BYTES
            + 4 * self.spots.len()
            + texts
                .chain(cells.map(Cell::bytes))
                .chain(columns)
                .sum::<usize>()
    }
}

/// The names of the targets that share each key, in the order in which keys first occur.
fn grouped<'a, K: PartialEq>(
    pairs: impl Iterator<Item = (K, &'a Target)>,
) -> Vec<(K, Vec<&'a str>)> {
    let mut groups: Vec<(K, Vec<&str>)> = Vec::new();
    for (key, target) in pairs {
        match groups.iter_mut().find(|(known, _)| *known == key) {
            Some((_, names)) => names.push(&target.name),
            None => groups.push((key, vec![&target.name])),
        }
    }
    groups
}

/// The targets whose reason is not the row's own.
fn by_reason(answers: &[(&Target, &Answer)]) -> Vec<String> {
    let mut groups =
        grouped((answers.iter()).filter_map(|(target, it)| Some((it.referral?, *target))));
    groups.sort();
    let others = groups.into_iter().skip(1);
    Vec::from_iter(others.map(|(referral, names)| format!("{}: {}", reason(referral), list(names))))
}

/// Each note once, after the names of its targets unless all have it.
fn notes(answers: &[(&Target, &Answer)]) -> Vec<String> {
    let pairs = (answers.iter())
        .flat_map(|(target, it)| it.subject.notes.iter().map(|note| (note, *target)));
    let groups = grouped(pairs);
    let text = |(note, names): &(&String, Vec<&str>)| match names.len() >= answers.len() {
        true => clipped(note),
        false => format!("{}: {}", list(names), clipped(note)),
    };
    let mut notes = Vec::from_iter(groups.iter().map(text));
    // The last is kept, since what is asked of the reader is noted last.
    if notes.len() > MOST_NOTES {
        let more = format!("({} more notes)", notes.len() - MOST_NOTES + 1);
        notes.splice(MOST_NOTES - 2..notes.len() - 1, [more]);
    }
    notes
}
