//! Reading from paths to batches. All data here are made up, except in `instruments`.

mod archives;
mod biotyper;
mod containers;
mod folders;
mod instruments;
mod mutations;
mod stages;
mod strays;
mod tables;

use std::fs;
use std::io::{Cursor, Write};
use std::path::PathBuf;

use flate2::write::GzEncoder;

use super::*;
use crate::{FeatureSpace, Result, Warning};

type Members<'a> = &'a [(&'a str, &'a [u8])];

struct Folder(tempfile::TempDir);

impl Folder {
    fn with(files: Members) -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        for (name, content) in files {
            folder.add(name, content);
        }
        folder
    }

    fn add(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        path
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn read(&self, name: &str) -> Result<All> {
        All::of(Reader::open(&[self.path(name)], &ReadOptions::default()))
    }

    fn read_for(&self, name: &str, space: &FeatureSpace) -> Result<All> {
        All::of(Reader::open_for(
            &[self.path(name)],
            space,
            &ReadOptions::default(),
        ))
    }
}

/// Everything that a reader yields.
#[derive(Debug)]
struct All {
    rows: Vec<Row>,
    features: Vec<Vec<f32>>,
    reader: Reader,
}

impl All {
    fn of(reader: Result<Reader>) -> Result<Self> {
        let (mut reader, mut rows, mut features) = (reader?, Vec::new(), Vec::new());
        for batch in &mut reader {
            let batch = batch?;
            features.extend(batch.features.outer_iter().map(|row| row.to_vec()));
            rows.extend(batch.rows);
        }
        Ok(Self {
            rows,
            features,
            reader,
        })
    }

    fn ids(&self) -> Vec<&str> {
        self.rows.iter().map(|row| &row.identity.id[..]).collect()
    }

    fn positions(&self) -> Vec<&str> {
        let positions = self.rows.iter().map(|row| row.identity.position.as_deref());
        positions.map(Option::unwrap_or_default).collect()
    }

    fn statuses(&self) -> Vec<&str> {
        self.rows.iter().map(|row| row.status.name()).collect()
    }
}

#[track_caller]
fn assert_says(message: impl ToString, parts: &[&str]) {
    let message = message.to_string();
    assert!(parts.iter().all(|part| message.contains(part)), "{message}");
}

/// The counts of 400 points with one peak.
fn counts(peak: u32) -> impl Iterator<Item = u32> {
    (0..400).map(move |point| 5 + 900 / (1 + peak.abs_diff(point).pow(2)))
}

fn profile(peak: u32) -> Vec<u8> {
    let line = |(point, count)| format!("{} {count}\n", 2000.0 + 0.5 * point as f64);
    counts(peak)
        .enumerate()
        .map(line)
        .collect::<String>()
        .into()
}

const PEAKS: &[u8] = b"2001 9\n2950.5 4\n7000 1\n";
const ACQU: &[u8] = b"##$TD= 400\n##$DELAY= 19590\n##$DW= 2\n##$BYTORDA= 0\n\
    ##$ML1= 5461610.9\n##$ML2= 476.3\n##$ML3= -0.011\n";

fn fid(peak: u32) -> Vec<u8> {
    counts(peak).flat_map(u32::to_le_bytes).collect()
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), flate2::Compression::default());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn tar(members: Members) -> Vec<u8> {
    let mut builder = tar::Builder::new(Vec::new());
    for (name, content) in members {
        let mut header = tar::Header::new_gnu();
        header.set_size(content.len() as u64);
        builder.append_data(&mut header, name, *content).unwrap();
    }
    builder.into_inner().unwrap()
}

fn zip(members: Members) -> Vec<u8> {
    let mut writer = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, content) in members {
        writer
            .start_file(*name, zip::write::SimpleFileOptions::default())
            .unwrap();
        writer.write_all(content).unwrap();
    }
    writer.finish().unwrap().into_inner()
}

fn npy(width: usize, values: &[f32]) -> Vec<u8> {
    let mut writer = ferulic_tables::NpyWriter::new(Cursor::new(Vec::new()), width).unwrap();
    writer.write_rows(values).unwrap();
    writer.finish().unwrap().into_inner()
}

/// An mzML file of peak lists, each with its id and one peak at the m/z given.
fn mzml(spectra: &[(&str, f32)]) -> String {
    use base64::prelude::{BASE64_STANDARD, Engine};
    let array = |accession, value: f32| {
        format!(
            "<binaryDataArray><cvParam accession='{accession}'/><cvParam accession='MS:1000521'/>\
             <binary>{}</binary></binaryDataArray>",
            BASE64_STANDARD.encode(value.to_le_bytes())
        )
    };
    let spectrum = |&(id, mz): &(&str, f32)| {
        let arrays = array("MS:1000514", mz) + &array("MS:1000515", 1.0);
        format!("<spectrum id='{id}' defaultArrayLength='1'>{arrays}</spectrum>")
    };
    format!(
        "<mzML>{}</mzML>",
        spectra.iter().map(spectrum).collect::<String>()
    )
}

fn recipe_space(name: &str) -> FeatureSpace {
    FeatureSpace::from_recipe(crate::Recipe::resolve(name).unwrap())
}
