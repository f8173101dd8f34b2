//! Worklists of simulated plates.

use ferulic_answers::{Answer, Basis, Referral, Status};
use ferulic_report::{MarkedPeak, Report, Worklist};

use crate::pages::{answer, scatter};
use crate::panel_pages::{called, classes};

/// The features of a simulated spectrum, 30 apart from m/z 2000.
const BINS: usize = 600;

pub fn page_of(worklist: Worklist) -> String {
    let mut report = Report::new("Worklist", "simulated");
    report.add_worklist(worklist);
    report.html()
}

/// The spot at this place in plate order, on a plate of so many columns.
pub fn spot(place: usize, columns: usize) -> String {
    format!(
        "{}{}",
        char::from(b'A' + (place / columns) as u8),
        place % columns + 1
    )
}

/// The answer, as one for this laboratory number on these spots of this plate.
pub fn placed(mut answer: Answer, number: &str, plate: &str, spots: &[&str]) -> Answer {
    let subject = &mut answer.subject;
    (subject.sample, subject.run) = (Some(number.into()), Some(plate.into()));
    subject.positions = spots.iter().map(ToString::to_string).collect();
    answer
}

/// Each class has its own few peaks.
fn peak_columns(class: usize) -> [usize; 5] {
    [0, 1, 2, 3, 4].map(|peak| (scatter(5 * class + peak + 1) * BINS as f64) as usize)
}

pub fn features(class: usize) -> Vec<f32> {
    let mut features = vec![0.0; BINS];
    for (rank, column) in (1..).zip(peak_columns(class)) {
        features[column] = 1.0 / rank as f32;
    }
    features
}

/// Draws the spectra, with their own peaks as the reference. Those that mattered have this name.
pub fn draw(worklist: &mut Worklist, name: &str) {
    let mz = Vec::from_iter((0..BINS).map(|bin| 2000.0 + 30.0 * bin as f64));
    let peak = |column| MarkedPeak {
        name: name.into(),
        column,
        attribution: scatter(column) - 0.3,
        is_raised: true,
        ..MarkedPeak::default()
    };
    let peaks = Vec::from_iter(
        worklist
            .spectra()
            .map(|(_, class)| peak_columns(class).map(peak).to_vec()),
    );
    let reference = |class| {
        Some(
            mz.iter()
                .copied()
                .zip(features(class))
                .filter(|it| it.1 > 0.0)
                .collect(),
        )
    };
    worklist.draw_spectra(Some(&mz), reference, &peaks);
}

/// Full plates of so many rows and columns, whose spots come in no order. Every tenth spot, from the
/// fourth, is of poor quality; others are ambiguous, unfamiliar or blank. With `drugs`, it is a panel.
pub fn plates(
    names: &[String],
    [rows, columns]: [usize; 2],
    species: &[String],
    drugs: &[String],
) -> Worklist {
    let mut targets = vec![("species".to_owned(), species.to_vec(), Basis::Sets)];
    targets.extend(
        drugs
            .iter()
            .map(|it| (it.clone(), classes(), Basis::Bounds)),
    );
    let mut worklist = match drugs {
        [] => Worklist::new(species.to_vec(), Basis::Sets),
        _ => Worklist::for_panel(targets),
    };
    let count = rows * columns;
    for (plate, name) in names.iter().enumerate() {
        for place in (0..count).map(|step| step * 37 % count) {
            let (id, class) = (format!("{name}/{place}"), place % species.len());
            let mut first = answer(&id, species.len(), class, 0.9 + 0.1 * scatter(place));
            first.referral = match (place % 10, place % 17) {
                (3, _) => Some(Referral::PoorQuality),
                (_, 5) => Some(Referral::Ambiguous),
                (_, 11) => Some(Referral::Unfamiliar),
                _ => None,
            };
            first
                .subject
                .notes
                .extend((place % 10 == 3).then(|| "only 7 peaks".into()));
            let drug = |target: usize| {
                let chance = scatter(place * drugs.len() + target);
                let own = (place % 3 == 0 && chance < 0.2).then_some(Referral::Ambiguous);
                let mut answer = called(
                    &id,
                    target,
                    usize::from(chance < 0.8),
                    first.referral.or(own),
                );
                answer.subject = first.subject.clone();
                answer
            };
            let answers = [first.clone()]
                .into_iter()
                .chain((1..=drugs.len()).map(drug));
            let answers = answers.map(|mut answer| {
                answer.subject.acquired = Some(format!(
                    "2024-03-25T{:02}:{:02}:09",
                    9 + plate % 9,
                    place / 8
                ));
                if place == 20 {
                    answer.subject.status = Status::NoSignal;
                    answer = Answer::unscored(answer.subject, answer.target);
                }
                placed(
                    answer,
                    &format!("24-{plate:02}{place:03}"),
                    name,
                    &[&spot(place, columns)],
                )
            });
            worklist.add_row(&Vec::from_iter(answers), Some(features(class)));
        }
    }
    draw(&mut worklist, &species[0]);
    worklist
}
