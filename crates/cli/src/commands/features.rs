//! `ferulic features`: preprocesses and bins spectra.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::Result;
use ferulic_spectra::{Batch, Identity, Reader, Row, Shard, ids_path};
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
    #[command(flatten)]
    output: OutputArguments,
}

pub(crate) fn run(arguments: Arguments) -> Result<Outcome> {
    let Arguments {
        spectra,
        recipe,
        shard,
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
    if options.skip_damaged && reader.table().is_none() {
        output::warn("--skip-damaged is not used, since a damaged file never stops `features`");
    }
    if options.encoding != Default::default() && !reader.has_text() {
        output::warn("--encoding is not used, since no file is plain text");
    }
    if options.recipe.is_some_and(|recipe| recipe.aligns()) {
        output::warn("these features are not aligned, since only training learns a reference");
    }

    let inputs: Vec<_> = spectra
        .paths
        .iter()
        .chain(recipe.path())
        .map(PathBuf::as_path)
        .collect();
    let out = destination.open(&inputs)?;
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
            write_array(stream, path, ids.open(&inputs)?)
        }
        None if destination.json => write_json(stream, out),
        None => write_csv(stream, out),
    }
}

fn write_csv(stream: Stream, mut out: Output) -> Result<Outcome> {
    let (names, mut header) = (stream.reader.space().names(), CsvRows::new());
    let has_spots = stream.reader.has_spots();
    header.text("id").text("status");
    names
        .iter()
        .fold(&mut header, |header, name| header.text(name));
    if has_spots {
        header.text("sample").text("position");
    }
    header.end_row();
    out.write_all(header.as_bytes())?;
    let outcome = stream.for_each(|batch| {
        let lines = with_features(&batch)
            .into_par_iter()
            .map(|(row, features)| {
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
}

/// The object is written in pieces, so that memory does not grow with the rows.
fn write_json(stream: Stream, mut out: Output) -> Result<Outcome> {
    let space = stream.reader.space();
    let (recipe, columns) = (json!(space.tag()), json!(space.names()));
    write!(out, r#"{{"recipe":{recipe},"columns":{columns},"rows":["#)?;
    let mut separator = "";
    let outcome = stream.for_each(|batch| {
        for (row, features) in with_features(&batch) {
            let Identity {
                id,
                sample,
                position,
                ..
            } = &row.identity;
            let status = row.status.name();
            let row = JsonRow {
                id,
                status,
                features,
                sample,
                position,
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

fn write_array(stream: Stream, path: &Path, mut ids: Output) -> Result<Outcome> {
    let space = stream.reader.space();
    let mut array = NpyWriter::new(AtomicFile::create(path)?, space.width())?;
    let (tag, mut lines) = (space.tag().unwrap_or_default(), CsvRows::new());
    ids.write_all(b"id,recipe,sample,position,aliases\n")?;
    let outcome = stream.for_each(|batch| {
        lines.clear();
        for (row, features) in with_features(&batch) {
            if let Some(features) = features {
                array.write_rows(features)?;
                write_spot(lines.text(&row.identity.id).text(&tag), &row.identity);
                lines.text(&row.identity.aliases_cell()).end_row();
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

/// Each row, with its features if it is usable.
fn with_features(batch: &Batch) -> Vec<(&Row, Option<&[f32]>)> {
    let mut usable = batch
        .features
        .outer_iter()
        .filter_map(|features| features.to_slice());
    let rows = batch.rows.iter();
    rows.map(|row| (row, row.status.is_ok().then(|| usable.next()).flatten()))
        .collect()
}
