//! `ferulic inspect` on spectra: what would be read, what not, and why.

use std::io::{self, Write};
use std::path::PathBuf;

use ferulic_spectra::{Finding, ReadOptions, Survey, survey};
use ferulic_tables::{name_some, printable};

use crate::arguments::as_flags;
use crate::arguments::data::classify;
use crate::{Outcome, output};

/// Lines in each list. JSON has them all.
const FINDINGS_SHOWN: usize = 20;

pub(crate) fn describe(
    paths: &[PathBuf],
    options: &ReadOptions,
    json: bool,
    out: &mut dyn Write,
) -> anyhow::Result<Outcome> {
    if options.skip_damaged {
        output::warn("--skip-damaged is not used, since all that is damaged is listed anyway");
    }
    let survey = survey(paths, options).map_err(classify)?;
    survey.notes.iter().for_each(output::note);
    match json {
        true => writeln!(out, "{}", serde_json::to_string_pretty(&survey)?)?,
        false => write_text(&survey, out)?,
    }
    Ok(match survey.unusable.is_empty() {
        true => Outcome::Complete,
        false => Outcome::SomeUnusable,
    })
}

fn write_text(survey: &Survey, out: &mut dyn Write) -> io::Result<()> {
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

fn write_findings(heading: &str, findings: &[Finding], out: &mut dyn Write) -> io::Result<()> {
    if findings.is_empty() {
        return Ok(());
    }
    writeln!(out, "\n{heading} ({})", findings.len())?;
    for Finding {
        path, id, reason, ..
    } in findings.iter().take(FINDINGS_SHOWN)
    {
        // An id is worth showing only where the file holds more than this spectrum.
        let id = id
            .as_ref()
            .filter(|id| !path.contains(*id) || id.parse::<u64>().is_ok());
        let id = id.map(|id| format!(" (id {id})")).unwrap_or_default();
        writeln!(
            out,
            "  {}",
            printable(&as_flags(&format!("{path}{id}: {reason}")))
        )?;
    }
    if findings.len() > FINDINGS_SHOWN {
        writeln!(
            out,
            "  and {} more, which --json lists",
            findings.len() - FINDINGS_SHOWN
        )?;
    }
    Ok(())
}
