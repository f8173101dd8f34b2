//! Disagreement between members against ambiguity within them.

use ferulic_decompose::{Disputed, GroupSummary, MemberSummary, Summary, Units};

use crate::blocks::{Bar, Block, Dispute};
use crate::page::Report;
use crate::plot::{Axis, BLUE, Figure, GREY, Key, Mark, PALETTE, Plot, VERMILION, css};
use crate::table::{Cell, Column, Table};
use crate::words::{clipped, decimal, list, percent};

const MOST_DISPUTES: usize = 6;
const MOST_BARS: usize = 20;
const MOST_GROUPS: usize = 100;
/// A label that no member gives this much is drawn with the others.
const VISIBLE: f64 = 0.05;

impl Dispute {
    fn new(summary: &Summary, sample: &Disputed) -> Self {
        let members = summary.members.iter().zip(&sample.probabilities);
        let scoring: Vec<_> = members.filter(|(_, own)| !own.is_empty()).collect();
        let highest = |label: usize| {
            scoring
                .iter()
                .map(|(_, own)| own[label])
                .fold(0.0, f64::max)
        };
        let mut labels: Vec<usize> = (0..summary.labels.len())
            .filter(|&label| highest(label) >= VISIBLE)
            .collect();
        labels.sort_by(|&a, &b| highest(b).total_cmp(&highest(a)));
        labels.truncate(PALETTE.len());
        labels.sort_unstable();
        // With few labels, each keeps its colour from one sample to the next.
        let is_fixed = summary.labels.len() <= PALETTE.len();
        let coloured: Vec<_> = labels
            .iter()
            .enumerate()
            .map(|(place, &label)| (label, PALETTE[if is_fixed { label } else { place }]))
            .collect();

        let mut legend: Vec<Key> = coloured
            .iter()
            .map(|&(label, colour)| Key::new(&summary.labels[label], colour))
            .collect();
        if labels.len() < summary.labels.len() {
            legend.push(Key::new("Others", GREY));
        }
        let bar = |(member, own): &(&MemberSummary, &Vec<f64>)| {
            let mut parts: Vec<_> = coloured
                .iter()
                .map(|&(label, colour)| (colour, own[label]))
                .collect();
            parts.push((
                GREY,
                1.0 - labels.iter().map(|&label| own[label]).sum::<f64>(),
            ));
            let parts = parts
                .into_iter()
                .map(|(colour, share)| (css(colour), (100.0 * share).round() as u32));
            Bar {
                member: clipped(&member.name),
                parts: parts.filter(|part| part.1 > 0).collect(),
            }
        };
        let mut detail = format!("within {:.3}, between {:.3}", sample.within, sample.between);
        if scoring.len() > MOST_BARS {
            detail += &format!("; the first {MOST_BARS} members");
        }
        Self {
            id: clipped(&sample.id),
            detail,
            legend,
            bars: scoring.iter().take(MOST_BARS).map(bar).collect(),
        }
    }
}

fn scatter(summary: &Summary) -> Figure {
    let disputed = summary
        .disputed
        .iter()
        .take(MOST_DISPUTES)
        .map(|sample| (sample.within, sample.between));
    let points = summary
        .points
        .iter()
        .map(|&[within, between]| (within, between));
    let all = || points.clone().chain(disputed.clone());
    let mut plot = Plot::new(
        Axis::covering(
            "Within-model entropy: ambiguity",
            0.0,
            all().map(|point| point.0),
        ),
        Axis::covering("Between-model entropy", 0.0, all().map(|point| point.1)),
    )
    .wide();
    plot.marks
        .extend(points.clone().map(|point| Mark::Dot(point, 2.5, BLUE, 0.4)));
    plot.marks.extend(
        disputed
            .clone()
            .map(|point| Mark::Dot(point, 4.5, VERMILION, 1.0)),
    );
    plot.name("A sample", BLUE);
    plot.name("Among the most disputed", VERMILION);
    let units = match summary.units {
        Units::Normalised => "shares of the greatest possible".to_owned(),
        units => format!("in {units}"),
    };
    let caption = format!(
        "{} samples. To the right each member hesitates; towards the top they disagree with each other. Entropies are {units}.",
        summary.points.len()
    );
    plot.figure("Ambiguity against disagreement", caption)
}

fn member_notes(summary: &Summary, member: &MemberSummary) -> String {
    let twins = summary
        .near_duplicates
        .iter()
        .filter_map(|pair| match &pair.members {
            [own, other] | [other, own] if *own == member.name => Some(other),
            _ => None,
        });
    let twins = list(twins);
    let notes = [
        (summary.driver.as_ref() == Some(&member.name))
            .then(|| "adds the most disagreement".to_owned()),
        member.not_converged.then(|| "did not converge".to_owned()),
        (!member.lacks.is_empty()).then(|| format!("lacks {}", list(&member.lacks))),
        (!twins.is_empty()).then(|| format!("nearly the same as {twins}")),
        member
            .mean_entropy
            .is_none()
            .then(|| "only votes".to_owned()),
    ];
    notes.into_iter().flatten().collect::<Vec<_>>().join("; ")
}

fn groups(heading: &str, first: &'static str, groups: &[GroupSummary]) -> [Block; 2] {
    let columns = [
        Column::text(first),
        Column::number("Samples"),
        Column::number("Within"),
        Column::number("Between"),
        Column::number("Unanimous"),
    ];
    let mut groups: Vec<_> = groups.iter().collect();
    groups.sort_by(|a, b| b.between.total_cmp(&a.between));
    let heading = match groups.len() > MOST_GROUPS {
        true => format!(
            "{heading}: the {MOST_GROUPS} most disputed of {}",
            groups.len()
        ),
        false => heading.to_owned(),
    };
    let rows = groups.into_iter().take(MOST_GROUPS).map(|group| {
        [
            Cell::text(&group.name),
            Cell::count(group.n),
            Cell::number(group.within, decimal),
            Cell::number(group.between, decimal),
            Cell::number(group.unanimous_share, percent),
        ]
    });
    [
        Block::Heading(heading),
        Block::Table(Table::new(columns, rows).sortable()),
    ]
}

impl Report {
    /// Adds the findings of a page that is about an ensemble alone.
    pub fn add_ensemble_findings(&mut self, summary: &Summary) {
        let usable = summary.n - summary.unusable;
        let unanimous = percent(summary.unanimous as f64 / usable as f64);
        let mean = format!("mean entropy, {}", summary.units);
        self.add_headline(
            "Members",
            summary.members.len().to_string(),
            format!("over {} labels", summary.labels.len()),
        );
        self.add_headline(
            "Unanimous",
            unanimous,
            format!("{} of {usable} samples", summary.unanimous),
        );
        self.add_headline("Ambiguity within", decimal(summary.within), mean.clone());
        self.add_headline("Disagreement between", decimal(summary.between), mean);
        if summary.total > 0.0 {
            self.state(&format!(
                "disagreement between members makes up {} of the uncertainty; the rest is ambiguity within each member",
                percent(summary.between / summary.total)
            ));
        }
        self.state(&format!(
            "all members chose the same label for {} of {usable} samples",
            summary.unanimous
        ));
        if summary.confidence_only > 0 {
            self.state(&format!(
                "on {} of those, disagreement is high all the same: they differ only in confidence",
                summary.confidence_only
            ));
        }
        if let Some(driver) = &summary.driver {
            self.state(&format!(
                "disagreement falls furthest when {} is left out",
                clipped(driver)
            ));
        }
    }

    /// Adds the scatter plot of entropies, and the most disputed samples.
    pub fn add_ensemble(&mut self, summary: &Summary) {
        let disputes = summary
            .disputed
            .iter()
            .take(MOST_DISPUTES)
            .map(|sample| Dispute::new(summary, sample));
        let blocks = vec![
            Block::text(
                "Within-model entropy is the members' own predictive ambiguity, not proof of biological ambiguity. Low \
                 disagreement does not show that an answer is right, since members can share a flaw, and high \
                 disagreement may only mean a fragile fit. Neither replaces calibration or held-out validation.",
            ),
            Block::Figures(vec![scatter(summary)]),
            Block::Heading("The most disputed samples".into()),
            Block::text("Each bar is one member's probabilities, in per cent."),
            Block::Disputes(disputes.collect()),
        ];
        self.add_section("Ensemble", blocks);
    }

    /// Adds each member's influence on the disagreement.
    pub fn add_members(&mut self, summary: &Summary) {
        let columns = [
            Column::text("Member"),
            Column::number("Weight"),
            Column::number("Mean entropy"),
            Column::number("Votes with ensemble"),
            Column::number("Influence"),
            Column::text("Notes"),
        ];
        let rows = summary.members.iter().map(|member| {
            [
                Cell::text(&member.name),
                Cell::number(member.weight, percent),
                Cell::number(member.mean_entropy, decimal),
                Cell::number(member.agreement, percent),
                Cell::number(member.between_drop, |drop| format!("{drop:+.4}")),
                Cell::text(member_notes(summary, member)),
            ]
        });
        let usable = summary.n - summary.unusable;
        let blocks = vec![
            Block::Heading("Each member's influence".into()),
            Block::Text(format!(
                "Influence is how far the mean between-model entropy of {usable} samples, {:.4}, falls when the member \
                 is left out. One that stands far above the rest may be a failed fit.",
                summary.between
            )),
            Block::Table(Table::new(columns, rows).sortable()),
        ];
        self.add_section("Ensemble", blocks);
    }

    /// Adds the mean entropies of each predicted label, and of each group if there are groups.
    pub fn add_ensemble_groups(&mut self, summary: &Summary) {
        let mut blocks = Vec::from(groups(
            "By predicted label",
            "Label",
            &summary.by_prediction,
        ));
        if !summary.by_group.is_empty() {
            blocks.extend(groups("By group", "Group", &summary.by_group));
        }
        self.add_section("Where members disagree", blocks);
    }
}
