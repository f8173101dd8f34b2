//! `ferulic features`: preprocesses and bins spectra.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::Result;
use ferulic_quality::Inspected;
use ferulic_spectra::{Batch, Identity, Quality, Reader, Row, Shard, ids_path};
use ferulic_tables::{AtomicFile, CsvRows, NpyWriter};
use rayon::prelude::*;
use serde_json::json;

use crate::arguments::data::classify;
use crate::arguments::spectra::{RecipeArguments, SpectraArguments};
use crate::output::{self, Output, OutputArguments};
use crate::stream::Stream;
use crate::{Outcome, Usage};

/// Preprocess and bin spectra
///
/// Writes `id`, `status`, then one column a bin, then `sample` and `position` if the input gives
/// them. With `--out x.npy` it writes the usable rows as an
/// array, and their ids to x.ids.csv. A model of the same recipe reads either back.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ferulic features plates/ --out features.npy")]
pub(crate) struct Arguments {
    #[command(flatten)]
    spectra: SpectraArguments,
    #[command(flatten)]
    recipe: RecipeArguments,
    /// Read only the Ith of N runs of the files, so that N jobs can share the work
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    /// Add each spectrum's peaks, highest_mz, range_covered, mass_error_ppm and replicate_agreement.
    /// The files are then read twice
    #[arg(long, help_heading = "Output")]
    quality: bool,
    #[command(flatten)]
    output: OutputArguments,
}

pub(crate) fn run(arguments: Arguments) -> Result<Outcome> {
    let Arguments {
        spectra,
        recipe,
        shard,
        quality,
        output: destination,
    } = arguments;
    let is_array = |path: &&Path| output::has_extension(path, "npy");
    let array = destination.out.as_deref().filter(is_array);
    if array.is_some() && destination.json {
        return Err(Usage("--json cannot be written to a .npy file; leave one out".into()).into());
    }
    let mut options = spectra.options();
    options.recipe = recipe.recipe()?;
    options.shard = shard;
    let reader = Reader::open(&spectra.paths, &options).map_err(classify)?;
    if quality && reader.space().preprocessing().is_none() {
        output::warn("the columns of --quality are empty, since no recipe made these features");
    }
    if options.skip_damaged && reader.table().is_none() {
        output::warn("--skip-damaged is not used, since a damaged file never stops `features`");
    }
    if options.encoding != Default::default() && !reader.has_text() {
        output::warn("--encoding is not used, since no file is plain text");
    }
    if options
        .recipe
        .as_ref()
        .is_some_and(|recipe| recipe.aligns())
    {
        output::warn("these features are not aligned, since only training learns a reference");
    }

    let inputs: Vec<_> = spectra
        .paths
        .iter()
        .chain(recipe.path())
        .map(PathBuf::as_path)
        .collect();
    let out = destination.open(&inputs)?;
    // A spectrum's masses and its replicates are compared with others, which may come later.
    let inspected = quality.then(|| ferulic_quality::inspect(&spectra.paths, &options));
    let inspected = inspected.transpose().map_err(classify)?;
    let figures = Figures(inspected.map(|(_, each)| each.into_iter()));
    let stream = Stream {
        reader,
        out: destination.out.as_deref(),
    };
    match array {
        Some(path) => {
            // It has served to refuse an input, but an array's writer must be able to seek.
            drop(out);
            let ids = OutputArguments {
                out: Some(ids_path(path)),
                json: false,
            };
            write_array(stream, figures, path, ids.open(&inputs)?)
        }
        None if destination.json => write_json(stream, figures, out),
        None => write_csv(stream, figures, out),
    }
}

/// Those of each usable spectrum in turn, if they were asked for.
struct Figures(Option<std::vec::IntoIter<Inspected>>);

impl Figures {
    fn names(&self) -> &'static [&'static str] {
        if self.0.is_some() {
            &Quality::NAMES
        } else {
            &[]
        }
    }

    /// Each row, with its features and its figures if it is usable.
    fn beside<'a>(&mut self, batch: &'a Batch) -> Vec<Line<'a>> {
        let mut usable = batch
            .features
            .outer_iter()
            .filter_map(|features| features.to_slice());
        let whole = |row: &'a Row| {
            let features = row.status.is_ok().then(|| usable.next()).flatten();
            let inspected = features.and_then(|_| self.0.as_mut()?.next());
            // Files may have come or gone between the two readings.
            let own = inspected.filter(|it| it.id == row.identity.id);
            (row, features, own.map(|it| it.quality))
        };
        batch.rows.iter().map(whole).collect()
    }

    fn write(&self, line: &mut CsvRows, quality: Option<Quality>) {
        let Some(quality) = quality else {
            self.names().iter().fold(line, |line, _| line.empty());
            return;
        };
        line.integer(quality.peaks as u64);
        for value in &quality.values()[1..] {
            line.number(value.unwrap_or(f64::NAN));
        }
    }
}

fn write_csv(stream: Stream, mut figures: Figures, mut out: Output) -> Result<Outcome> {
    let (names, mut header) = (stream.reader.space().names(), CsvRows::new());
    let has_spots = stream.reader.has_spots();
    header.text("id").text("status");
    names
        .iter()
        .fold(&mut header, |header, name| header.text(name));
    if has_spots {
        header.text("sample").text("position");
    }
    (figures.names().iter()).fold(&mut header, |header, name| header.text(name));
    header.end_row();
    out.write_all(header.as_bytes())?;
    let outcome = stream.for_each(|batch| {
        let lines = figures
            .beside(&batch)
            .into_par_iter()
            .map(|(row, features, quality)| {
                let mut line = CsvRows::new();
                line.text(&row.identity.id).text(row.status.name());
                match features {
                    Some(values) => values
                        .iter()
                        .fold(&mut line, |line, &value| line.single(value)),
                    None => names.iter().fold(&mut line, |line, _| line.empty()),
                };
                if has_spots {
                    write_spot(&mut line, &row.identity);
                }
                figures.write(&mut line, quality);
                line.end_row();
                line
            });
        let lines: Vec<_> = lines.collect();
        Ok(lines
            .iter()
            .try_for_each(|line| out.write_all(line.as_bytes()))?)
    })?;
    out.finish()?;
    Ok(outcome)
}

#[derive(serde::Serialize)]
struct JsonRow<'a> {
    id: &'a str,
    status: &'a str,
    features: Option<&'a [f32]>,
    sample: &'a Option<String>,
    position: &'a Option<String>,
    #[serde(flatten)]
    quality: serde_json::Map<String, serde_json::Value>,
}

/// The object is written in pieces, so that memory does not grow with the rows.
fn write_json(stream: Stream, mut figures: Figures, mut out: Output) -> Result<Outcome> {
    let space = stream.reader.space();
    let (recipe, columns) = (json!(space.tag()), json!(space.names()));
    write!(out, r#"{{"recipe":{recipe},"columns":{columns},"rows":["#)?;
    let mut separator = "";
    let outcome = stream.for_each(|batch| {
        for (row, features, quality) in figures.beside(&batch) {
            let Identity {
                id,
                sample,
                position,
                ..
            } = &row.identity;
            let status = row.status.name();
            let quality = json!(quality);
            let figure = |&name: &&str| (name.to_owned(), quality[name].clone());
            let row = JsonRow {
                id,
                status,
                features,
                sample,
                position,
                quality: figures.names().iter().map(figure).collect(),
            };
            write!(out, "{separator}{}", serde_json::to_string(&row)?)?;
            separator = ",";
        }
        Ok(())
    })?;
    writeln!(out, "]}}")?;
    out.finish()?;
    Ok(outcome)
}

fn write_array(
    stream: Stream,
    mut figures: Figures,
    path: &Path,
    mut ids: Output,
) -> Result<Outcome> {
    let space = stream.reader.space();
    let mut array = NpyWriter::new(AtomicFile::create(path)?, space.width())?;
    let (tag, mut lines) = (space.tag().unwrap_or_default(), CsvRows::new());
    let own = ["id,recipe,sample,position,aliases,run,acquired"];
    writeln!(ids, "{}", [&own, figures.names()].concat().join(","))?;
    let outcome = stream.for_each(|batch| {
        lines.clear();
        for (row, features, quality) in figures.beside(&batch) {
            if let Some(features) = features {
                array.write_rows(features)?;
                write_spot(lines.text(&row.identity.id).text(&tag), &row.identity);
                lines.text(&row.identity.aliases_cell());
                for cell in [&row.identity.run, &row.identity.acquired] {
                    lines.text(cell.as_deref().unwrap_or_default());
                }
                figures.write(&mut lines, quality);
                lines.end_row();
            }
        }
        Ok(ids.write_all(lines.as_bytes())?)
    })?;
    array.finish()?.commit()?;
    ids.finish()?;
    Ok(outcome)
}

fn write_spot(line: &mut CsvRows, identity: &Identity) {
    for cell in [&identity.sample, &identity.position] {
        line.text(cell.as_deref().unwrap_or_default());
    }
}

/// A spectrum, with its features and its quality if it has them.
type Line<'a> = (&'a Row, Option<&'a [f32]>, Option<Quality>);
