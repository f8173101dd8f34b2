//! mzML 1.1. Terms are accessions of the PSI-MS vocabulary.

use std::collections::HashMap;

use super::binary::{Binary, Number};
use super::events::{Element, Event, Events};
use super::{Arrays, Scan, Sink};
use crate::formats::excerpt;

/// Far more parameter groups than any file defines.
const MOST_GROUPS: usize = 10_000;

/// What the `cvParam`s of a spectrum, an array or a group of them say.
#[derive(Clone, Default)]
struct Terms {
    content: Option<Content>,
    number: Option<Number>,
    zlib: Option<bool>,
    unknown_compression: Option<String>,
    level: Option<usize>,
}

#[derive(Clone, Copy)]
enum Content {
    Mz,
    Intensity,
}

impl Terms {
    fn add(&mut self, parameter: &Element) {
        match parameter
            .attribute("accession")
            .as_deref()
            .unwrap_or_default()
        {
            "MS:1000514" => self.content = Some(Content::Mz),
            "MS:1000515" => self.content = Some(Content::Intensity),
            "MS:1000521" => self.number = Some(Number::F32),
            "MS:1000523" => self.number = Some(Number::F64),
            "MS:1000519" => self.number = Some(Number::I32),
            "MS:1000522" => self.number = Some(Number::I64),
            "MS:1000574" => self.zlib = Some(true),
            "MS:1000576" => self.zlib = Some(false),
            "MS:1000511" => self.level = parameter.count("value"),
            _ => {
                let name = parameter
                    .attribute("name")
                    .filter(|name| name.contains("compression"));
                self.unknown_compression = name.or(self.unknown_compression.take());
            }
        }
    }

    fn include(&mut self, group: &Self) {
        self.content = group.content.or(self.content);
        self.number = group.number.or(self.number);
        self.zlib = group.zlib.or(self.zlib);
        self.level = group.level.or(self.level);
        if let Some(name) = &group.unknown_compression {
            self.unknown_compression = Some(name.clone());
        }
    }

    fn binary(&self, text: Vec<u8>) -> Result<Binary, String> {
        if let Some(name) = &self.unknown_compression {
            return Err(format!(
                "it uses {}; export it with zlib or none",
                excerpt(name)
            ));
        }
        Ok(Binary {
            text,
            number: self
                .number
                .ok_or("an array does not state its type of number")?,
            big_endian: false,
            zlib: self.zlib.unwrap_or(false),
        })
    }
}

pub(super) fn read(events: &mut Events, sink: Sink) -> Result<(), String> {
    let (mut groups, mut index) = (HashMap::new(), 0);
    while let Some(event) = events.next()? {
        let Event::Open(element) = event else {
            continue;
        };
        match element.name() {
            b"referenceableParamGroup" if groups.len() < MOST_GROUPS => {
                let (terms, _) = read_terms(events, &groups)?;
                groups.insert(element.attribute("id").unwrap_or_default(), terms);
            }
            b"spectrum" => {
                let scan = read_spectrum(events, &element, index, &groups)?;
                if scan.is_some_and(|scan| sink(scan).is_break()) {
                    break;
                }
                index += 1;
            }
            _ => {}
        }
    }
    Ok(())
}

/// Reads to the end of the spectrum. `None` for a fragment spectrum.
fn read_spectrum(
    events: &mut Events,
    spectrum: &Element,
    index: usize,
    groups: &HashMap<String, Terms>,
) -> Result<Option<Scan>, String> {
    let (mut terms, mut mz, mut intensity) = (Terms::default(), None, None);
    while let Some(event) = events.next()? {
        match event {
            Event::Open(element) if element.name() == b"binaryDataArray" => {
                let (array, text) = read_terms(events, groups)?;
                match array.content {
                    Some(Content::Mz) => mz = Some(array.binary(text)),
                    Some(Content::Intensity) => intensity = Some(array.binary(text)),
                    None => {}
                }
            }
            Event::Open(element) => note(&mut terms, &element, groups),
            Event::Close(name) if name == b"spectrum" => break,
            Event::Close(_) => {}
        }
    }
    let arrays = || Arrays::separate(mz.transpose()?, intensity.transpose()?);
    Ok((terms.level.unwrap_or(1) <= 1).then(|| Scan {
        id: spectrum
            .attribute("id")
            .unwrap_or_else(|| index.to_string()),
        format: "mzML",
        declared: spectrum
            .count("defaultArrayLength")
            .filter(|&count| count > 0),
        arrays: arrays(),
    }))
}

/// Reads to the end of a group or an array: its terms, and the text of its `binary`.
fn read_terms(
    events: &mut Events,
    groups: &HashMap<String, Terms>,
) -> Result<(Terms, Vec<u8>), String> {
    let (mut terms, mut text) = (Terms::default(), Vec::new());
    while let Some(event) = events.next()? {
        match event {
            Event::Open(element) => note(&mut terms, &element, groups),
            Event::Close(name) => match &name[..] {
                b"binary" => text = events.take_text(),
                b"binaryDataArray" | b"referenceableParamGroup" => break,
                _ => {}
            },
        }
    }
    Ok((terms, text))
}

fn note(terms: &mut Terms, element: &Element, groups: &HashMap<String, Terms>) {
    match element.name() {
        b"cvParam" => terms.add(element),
        b"referenceableParamGroupRef" => {
            if let Some(group) = element.attribute("ref").and_then(|name| groups.get(&name)) {
                terms.include(group);
            }
        }
        _ => {}
    }
}
