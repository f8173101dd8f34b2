//! How a journal's answers fared.

use ferulic_answers::Verdict;
use ferulic_journal::{Counts, Mistake, Monitoring, Record, Rule, Watch, Week};

use crate::blocks::Block;
use crate::page::Report;
use crate::plot::{Axis, Figure, Mark, PALETTE, Plot};
use crate::table::{Cell, Column, MOST_ROWS, Table};
use crate::words::{clipped, counted, percent, probability, round_percent};

/// The page shows so many models, and of each so many findings and weeks.
const MOST_MODELS: usize = 8;
const MOST_FINDINGS: usize = 10;
const MOST_WEEKS: usize = 104;

/// A count, and what it is a share of.
type Share = fn(&Counts) -> [usize; 2];

impl Report {
    /// Adds the verdict on each promise, the weeks, and the answers that were reported wrongly.
    pub fn add_monitoring(&mut self, monitoring: &Monitoring) {
        let mut records = Vec::from_iter(&monitoring.records);
        let Some(first) = records.first() else {
            return monitoring.warnings().iter().for_each(|it| self.state(it));
        };
        self.add_counts(monitoring, first);
        records.sort_by_key(|record| !record.alarm());
        if records.len() > MOST_MODELS {
            self.warn(&format!(
                "Only {MOST_MODELS} of {} models are shown",
                records.len()
            ));
            records.truncate(MOST_MODELS);
        }
        let title =
            |record| (monitoring.records.len() > 1).then(|| clipped(&monitoring.title(record)));
        for &record in &records {
            let named =
                |text: String| title(record).map_or(text.clone(), |it| format!("for {it}: {text}"));
            self.state(&named(record.summary()));
            let findings = record.findings();
            for finding in findings.iter().take(MOST_FINDINGS) {
                self.warn(&crate::words::sentence(&named(clipped(finding))));
            }
            if let Some(rest @ 1..) = findings.len().checked_sub(MOST_FINDINGS) {
                self.warn(&named(format!("{rest} more findings are not listed here")));
            }
        }
        type Section = (&'static str, fn(&Record) -> Vec<Block>);
        let sections: [Section; 3] = [
            ("Promises", promises),
            ("By week", weeks),
            ("Reported wrongly", mistakes),
        ];
        for (heading, blocks) in sections {
            for &record in &records {
                self.add_section(
                    heading,
                    title(record)
                        .map(Block::Heading)
                        .into_iter()
                        .chain(blocks(record))
                        .collect(),
                );
            }
        }
    }

    fn add_counts(&mut self, monitoring: &Monitoring, first: &Record) {
        let sum = |count: fn(&Counts) -> usize| {
            monitoring
                .records
                .iter()
                .map(|it| count(&it.issued))
                .sum::<usize>()
        };
        let watches = || monitoring.records.iter().flat_map(|it| &it.watches);
        let (value, detail) = match (watches().filter(|it| it.alarm).count(), watches().count()) {
            (_, 0) => ("None", "no promise has been tested yet".into()),
            (0, _) => (
                "None",
                format!(
                    "on {}",
                    counted(
                        watches().filter(|it| it.rule == Rule::Issued).count(),
                        "promise"
                    )
                ),
            ),
            (alarms, _) => ("Raised", format!("on {}", counted(alarms, "promise"))),
        };
        self.add_headline("Alarm", value.into(), detail);
        if watches().any(|it| it.alarm && it.rule == Rule::Issued) {
            self.alert("the issued answers have missed a promise too often for chance. Find the cause, and calibrate the model on recent spectra");
        } else if monitoring.alarm() {
            self.alert("the model no longer keeps its promises by itself, and only adapting has kept the answers within them. Calibrate it on recent spectra");
        }
        let since = monitoring
            .records
            .iter()
            .map(|it| &it.first_issued)
            .min()
            .unwrap_or(&first.first_issued);
        self.add_headline(
            "Answers",
            sum(|it| it.answers).to_string(),
            format!("since {}", date(since)),
        );
        let scored = sum(|it| it.scored);
        if scored > 0 {
            let share = |count: usize| percent(count as f64 / scored as f64);
            self.add_headline(
                "Referred",
                share(sum(|it| it.referred)),
                format!("of {scored} scored"),
            );
            self.add_headline(
                "Confirmed",
                share(sum(|it| it.confirmed)),
                counted(sum(|it| it.confirmed), "result"),
            );
        }
        if let reported @ 1.. = sum(|it| it.confirmed_reported) {
            self.add_headline(
                "Reported wrongly",
                sum(|it| it.wrong).to_string(),
                format!("of {reported} reported and confirmed"),
            );
        }
    }
}

fn date(time: &str) -> &str {
    time.get(..10).unwrap_or(time)
}

fn promises(record: &Record) -> Vec<Block> {
    if record.watches.is_empty() {
        return vec![Block::text(
            "No promise has been tested by a confirmed result.",
        )];
    }
    let columns = [
        Column::text("Target"),
        Column::text("Promise"),
        Column::text("Verdict"),
        Column::text("Alarm"),
        Column::number("Promised"),
        Column::number("Observed"),
        Column::number("Misses"),
        Column::number("Level watched"),
    ];
    let row = |watch: &&Watch| {
        let check = &watch.check;
        let promise = match check.name {
            "very_major_error_rate" => "Very major errors",
            "major_error_rate" => "Major errors",
            "row_coverage" => "Coverage of whole rows",
            _ => "Coverage",
        };
        [
            Cell::text(check.target.as_deref().unwrap_or_default())
                .with_detail(watch.species.as_ref()),
            Cell::text(promise).with_detail(check.class.as_ref()),
            match check.verdict {
                Verdict::Held => Cell::text("Held").with_badge("good"),
                Verdict::WithinChance => Cell::text("Within chance").with_badge("plain"),
                Verdict::Broken => Cell::text("Broken").with_badge("bad"),
            },
            match watch.alarm_after {
                Some(after) => Cell::text("Alarm")
                    .with_badge("bad")
                    .with_detail(Some(format!("at result {after}"))),
                None => Cell::text("None"),
            },
            Cell::number(check.promised, round_percent),
            Cell::estimate(Some(check.observed), Some([check.low, check.high]), percent),
            Cell::count(watch.misses).with_detail(Some(format!("of {}", watch.n))),
            Cell::number(watch.watched, percent),
        ]
    };
    let table = |rule| {
        let mut watches = Vec::from_iter(record.watches.iter().filter(|it| it.rule == rule));
        watches.sort_by_key(|it| (!it.alarm, it.check.verdict != Verdict::Broken));
        let table = Table::new(columns, watches.iter().take(MOST_ROWS).map(row));
        Block::if_cut(watches.len(), "promises")
            .into_iter()
            .chain([Block::Table(table)])
    };
    let mut blocks = vec![Block::text(
        "The answers as they were issued: a referred one is no error. A verdict is of all results so far, with a 95% \
         interval. The alarm may be checked every day, finds a late fault too, and allows for the size of the calibration.",
    )];
    blocks.extend(table(Rule::Issued));
    if record.adapted {
        blocks.push(Block::text(
            "The same, had the answers not been adapted. This shows the state of the model itself.",
        ));
        blocks.extend(table(Rule::Unadapted));
    }
    blocks
}

fn weeks(record: &Record) -> Vec<Block> {
    let weeks = &record.weeks[record.weeks.len().saturating_sub(MOST_WEEKS)..];
    let (referred, unfamiliar): (Share, Share) = (
        |it| [it.referred, it.scored],
        |it| [it.unfamiliar, it.scored],
    );
    let (poor, unreadable): (Share, Share) = (
        |it| [it.poor_quality, it.scored],
        |it| [it.unreadable, it.answers],
    );
    let (wrong, uncovered): (Share, Share) = (
        |it| [it.wrong, it.confirmed_reported],
        |it| [it.uncovered, it.confirmed],
    );
    let mut figures = Vec::new();
    if record.issued.confirmed > 0 {
        let allowed = record.promises.first().map(|it| it.sets.alpha);
        let lines = [
            ("Reported wrongly", wrong),
            ("Truth not in the set", uncovered),
        ];
        let caption = match allowed {
            Some(_) => {
                "Of the reported answers that have a result, and of all that have one. Sets may miss up to the dashed line."
            }
            None => "Of the reported answers that have a result.",
        };
        figures.push(by_week(
            weeks,
            "Errors",
            &lines[..=usize::from(allowed.is_some())],
            allowed,
            caption,
        ));
    }
    let lines = [
        ("Referred", referred),
        ("Without adapting", |it| [it.referred_unadapted, it.scored]),
    ];
    figures.push(by_week(
        weeks,
        "Referrals",
        &lines[..=usize::from(record.adapted)],
        None,
        "For any reason.",
    ));
    if !record.model.is_given {
        let caption =
            "A rise means another population, or a change in the instrument or the preparation.";
        figures.push(by_week(
            weeks,
            "Unfamiliar spectra",
            &[("Unfamiliar", unfamiliar)],
            None,
            caption,
        ));
        let lines = [("Poor quality", poor), ("Unreadable", unreadable)];
        figures.push(by_week(
            weeks,
            "Quality",
            &lines,
            None,
            "Spectra that failed a check, or could not be used.",
        ));
    }
    let columns = [
        "Week",
        "Answers",
        "Referred",
        "Unfamiliar",
        "Poor quality",
        "Unreadable",
        "Confirmed",
        "Reported wrongly",
    ];
    let columns = columns.map(|name| {
        if name == "Week" {
            Column::text(name)
        } else {
            Column::number(name)
        }
    });
    let row = |Week {
                   monday,
                   number,
                   counts,
                   ..
               }: &Week| {
        let of_spectra = |share: Share| {
            Cell::number(
                ratio(share(counts)).filter(|_| !record.model.is_given),
                percent,
            )
        };
        let [wrong, reported] = wrong(counts);
        [
            Cell::text(monday).with_detail(Some(format!("week {number}"))),
            Cell::count(counts.answers),
            Cell::number(ratio(referred(counts)), percent),
            of_spectra(unfamiliar),
            of_spectra(poor),
            of_spectra(unreadable),
            Cell::count(counts.confirmed),
            match reported {
                0 => Cell::default(),
                _ => Cell::count(wrong).with_detail(Some(format!("of {reported}"))),
            },
        ]
    };
    vec![
        Block::text(
            "By the week in which a spectrum was taken or, where that is not known, scored.",
        ),
        Block::Figures(figures),
        Block::Table(Table::new(columns, weeks.iter().rev().map(row))),
    ]
}

fn ratio([count, all]: [usize; 2]) -> Option<f64> {
    (all > 0).then(|| count as f64 / all as f64)
}

fn by_week(
    weeks: &[Week],
    title: &'static str,
    lines: &[(&str, Share)],
    allowed: Option<f64>,
    caption: &str,
) -> Figure {
    let points = |share: Share| {
        Vec::from_iter(
            weeks
                .iter()
                .filter_map(|it| Some((it.number as f64, ratio(share(&it.counts))?))),
        )
    };
    let numbers = || weeks.iter().map(|it| it.number as f64);
    let first = numbers().next().unwrap_or(1.0);
    // Over fewer weeks the ticks would be fractions.
    let last = numbers().fold(first + 4.0, f64::max);
    let shares = lines
        .iter()
        .flat_map(|(_, share)| points(*share))
        .map(|(_, share)| share);
    let y = Axis::covering("Share of answers", 0.0, shares.chain(allowed).chain([0.05]));
    let mut plot = Plot::new(Axis::covering("Week", first - 0.3, [last]), y.in_percent());
    plot.marks
        .extend(allowed.map(|share| Mark::Reference(vec![(first - 0.3, share), (last, share)])));
    for (&(name, share), colour) in lines.iter().zip(PALETTE) {
        plot.add_dotted_line(points(share), colour);
        plot.name(name, colour);
    }
    plot.figure(title, caption)
}

fn mistakes(record: &Record) -> Vec<Block> {
    let Counts {
        wrong,
        confirmed_reported,
        ..
    } = record.issued;
    if wrong == 0 {
        return vec![Block::Text(match confirmed_reported {
            0 => "No reported answer has been confirmed.".into(),
            _ => format!(
                "None, among {} with a result.",
                counted(confirmed_reported, "reported answer")
            ),
        })];
    }
    let columns = [
        Column::text("Id"),
        Column::text("Issued"),
        Column::text("Target"),
        Column::text("Reported"),
        Column::number("Probability"),
        Column::text("Confirmed"),
        Column::text("Error"),
    ];
    let row = |it: &Mistake| {
        [
            Cell::text(&it.id)
                .with_detail(it.sample.as_ref().filter(|sample| **sample != it.id))
                .with_detail(it.position.as_ref()),
            Cell::text(date(&it.issued)).with_detail(Some(format!("run {}", it.run))),
            Cell::text(it.target.as_deref().unwrap_or_default()),
            Cell::text(&it.reported),
            Cell::number(it.probability, probability),
            Cell::text(&it.label),
            match it.error {
                Some("very major") => Cell::text("Very major").with_badge("bad"),
                Some(_) => Cell::text("Major").with_badge("doubt"),
                None => Cell::default(),
            },
        ]
    };
    let text = format!(
        "{wrong} of the {} with a result, newest first.",
        counted(confirmed_reported, "reported answer")
    );
    let mut blocks = vec![Block::Text(text)];
    blocks.extend(Block::if_cut(wrong, "answers"));
    blocks.push(Block::Table(
        Table::new(columns, record.wrong.iter().take(MOST_ROWS).map(row)).sortable(),
    ));
    blocks
}
