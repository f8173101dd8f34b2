//! `ferulic inspect` on spectra: what would be read, what not, and why.

use std::io::{self, Write};
use std::path::PathBuf;

use ferulic_quality::{Inspected, inspect};
use ferulic_spectra::{Finding, Quality, ReadOptions, Survey};
use ferulic_tables::{name_some, printable};

use crate::arguments::as_flags;
use crate::arguments::data::classify;
use crate::{Outcome, output};

/// Lines in each list. JSON has them all.
const FINDINGS_SHOWN: usize = 20;

#[derive(serde::Serialize)]
struct Document<'a> {
    #[serde(flatten)]
    survey: &'a Survey,
    quality: &'a [Inspected],
}

pub(crate) fn describe(
    paths: &[PathBuf],
    options: &ReadOptions,
    json: bool,
    lists_quality: bool,
    out: &mut dyn Write,
) -> anyhow::Result<Outcome> {
    if options.skip_damaged {
        output::warn("--skip-damaged is not used, since all that is damaged is listed anyway");
    }
    let (survey, quality) = inspect(paths, options).map_err(classify)?;
    survey.notes.iter().for_each(output::note);
    if lists_quality && survey.recipe.is_none() {
        output::warn("--quality is not used, since no recipe made these features");
    }
    if json {
        let document = Document {
            survey: &survey,
            quality: &quality,
        };
        writeln!(out, "{}", serde_json::to_string_pretty(&document)?)?;
    } else {
        write_text(&survey, &quality, out)?;
        write_quality(&quality, lists_quality, out)?;
    }
    Ok(match survey.unusable.is_empty() {
        true => Outcome::Complete,
        false => Outcome::SomeUnusable,
    })
}

fn write_text(survey: &Survey, quality: &[Inspected], out: &mut dyn Write) -> io::Result<()> {
    let middle = Quality::middle(&Vec::from_iter(quality.iter().map(|it| it.quality)));
    let formats = survey
        .formats
        .iter()
        .map(|(format, count)| format!("{count} {format}"));
    let samples = (survey.samples > 0).then(|| format!("{} laboratory numbers", survey.samples));
    for (heading, text) in [
        (
            "Spectra",
            format!("{}, of which {} usable", survey.spectra, survey.usable),
        ),
        ("Formats", formats.collect::<Vec<_>>().join(", ")),
        ("Samples", samples.unwrap_or_default()),
        ("Features", survey.description.clone()),
        (
            "Median quality",
            middle.as_ref().map(in_words).unwrap_or_default(),
        ),
        ("Other columns", name_some(&survey.text_columns)),
        ("First ids", name_some(&survey.first_ids)),
    ] {
        if !text.is_empty() {
            writeln!(out, "{heading:<15}{}", printable(&text))?;
        }
    }
    write_findings("Unusable", &survey.unusable, out)?;
    write_findings("Warnings", &survey.warnings, out)?;
    write_findings("Passed over", &survey.passed_over, out)
}

fn in_words(quality: &Quality) -> String {
    let parts = [
        Some(format!("{} peaks", quality.peaks)),
        quality.highest_mz.map(|mz| format!("up to m/z {mz:.0}")),
        Some(format!(
            "{:.0}% of the range",
            100.0 * quality.range_covered
        )),
        quality
            .mass_error_ppm
            .map(|ppm| format!("mass error {ppm:+} ppm")),
        (quality.replicate_agreement).map(|it| format!("replicate agreement {it:.2}")),
    ];
    Vec::from_iter(parts.into_iter().flatten()).join(", ")
}

fn write_quality(all: &[Inspected], lists_each: bool, out: &mut dyn Write) -> io::Result<()> {
    let line = |id: &str, text: &str| format!("{id}: {text}");
    let noted = Vec::from_iter(
        all.iter()
            .filter_map(|it| Some(line(&it.id, it.note.as_ref()?))),
    );
    write_list(
        "Poor beside the others",
        noted.into_iter(),
        FINDINGS_SHOWN,
        out,
    )?;
    let listed = if lists_each { all } else { &[] };
    let lines = listed.iter().map(|it| line(&it.id, &in_words(&it.quality)));
    write_list("Quality", lines, usize::MAX, out)
}

fn write_findings(heading: &str, findings: &[Finding], out: &mut dyn Write) -> io::Result<()> {
    let line = |Finding {
                    path, id, reason, ..
                }: &Finding| {
        // An id is worth showing only where the file holds more than this spectrum.
        let id = id
            .as_ref()
            .filter(|id| !path.contains(*id) || id.parse::<u64>().is_ok());
        let id = id.map(|id| format!(" (id {id})")).unwrap_or_default();
        as_flags(&format!("{path}{id}: {reason}"))
    };
    write_list(heading, findings.iter().map(line), FINDINGS_SHOWN, out)
}

fn write_list(
    heading: &str,
    lines: impl ExactSizeIterator<Item = String>,
    most: usize,
    out: &mut dyn Write,
) -> io::Result<()> {
    let count = lines.len();
    if count == 0 {
        return Ok(());
    }
    writeln!(out, "\n{heading} ({count})")?;
    for line in lines.take(most) {
        writeln!(out, "  {}", printable(&line))?;
    }
    if count > most {
        writeln!(out, "  and {} more, which --json lists", count - most)?;
    }
    Ok(())
}
