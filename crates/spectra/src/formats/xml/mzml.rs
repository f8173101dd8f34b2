//! mzML 1.1. Terms are accessions of the PSI-MS vocabulary.

use std::collections::HashMap;

use super::binary::{Binary, Number};
use super::events::{Element, Event, Events};
use super::scan::{Arrays, Scan, Sink};
use crate::formats::entry::Entry;
use crate::formats::refusal::{Refusal, excerpt};
use crate::formats::{spot, time, unread};

/// Far more parameter groups than any file defines.
const MOST_GROUPS: usize = 10_000;
/// An id below this is taken for a scan's number, since a file may hold only some of its scans.
const LOWEST_SAMPLE_NUMBER: usize = 100;

/// What the `cvParam`s of a spectrum, an array or a group of them say.
#[derive(Clone, Default)]
struct Terms {
    content: Option<Content>,
    number: Option<Number>,
    zlib: Option<bool>,
    unknown_compression: Option<String>,
    level: Option<usize>,
    /// It has a precursor or is called MSn, which counts where it has no level.
    seems_fragment: bool,
    /// Its points are in another file, as in imzML.
    is_external: bool,
    spot: Option<String>,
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
            "MS:1000580" => self.seems_fragment = true,
            "IMS:1000101" | "IMS:1000102" => self.is_external = true,
            accession => match parameter.attribute("name").unwrap_or_default() {
                name if name.eq_ignore_ascii_case("MALDI spot identifier") => {
                    self.spot = parameter.attribute("value");
                }
                name if name.contains("compression") && !accession.is_empty() => {
                    self.unknown_compression = Some(name);
                }
                _ => {}
            },
        }
    }

    fn include(&mut self, group: &Self) {
        self.content = group.content.or(self.content);
        self.number = group.number.or(self.number);
        self.zlib = group.zlib.or(self.zlib);
        self.level = group.level.or(self.level);
        self.seems_fragment |= group.seems_fragment;
        self.is_external |= group.is_external;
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

pub(super) fn read(events: &mut Events, sink: Sink) -> Result<(), Refusal> {
    let (mut groups, mut index) = (HashMap::new(), 0);
    // The spot in the path of each file that the spectra were converted from.
    let mut sources = HashMap::new();
    let mut started = None;
    while let Some(event) = events.next()? {
        let Event::Open(element) = event else {
            continue;
        };
        match element.name() {
            b"referenceableParamGroup" if groups.len() < MOST_GROUPS => {
                let (terms, _) = read_terms(events, &groups)?;
                groups.insert(element.attribute("id").unwrap_or_default(), terms);
            }
            b"sourceFile" => {
                let part = |name| element.attribute(name).unwrap_or_default();
                sources.insert(part("id"), spot::in_path(&part("location")));
            }
            b"run" => {
                started = (element.attribute("startTimeStamp")).and_then(|it| time::plain(&it))
            }
            b"spectrum" => {
                let (terms, scan) = read_spectrum(events, &element, &groups)?;
                if terms.is_external {
                    return Err(Refusal::Unread(unread::IMZML));
                }
                let is_fragment = terms.level.map_or(terms.seems_fragment, |level| level > 1);
                let mut entry = entry(&element, index, terms.spot);
                let source = match element.attribute("sourceFileRef") {
                    Some(id) => sources.get(&id),
                    None => sources.values().next().filter(|_| sources.len() == 1),
                };
                entry.position = entry.position.or(source.cloned().flatten());
                entry.acquired.clone_from(&started);
                if !is_fragment && sink(entry, scan).is_break() {
                    break;
                }
                index += 1;
            }
            _ => {}
        }
    }
    Ok(())
}

fn entry(spectrum: &Element, index: usize, spot: Option<String>) -> Entry {
    let id = spectrum
        .attribute("id")
        .unwrap_or_else(|| index.to_string());
    let spot = spectrum.attribute("spotID").or(spot);
    let counts = |number| number < LOWEST_SAMPLE_NUMBER || (index..=index + 1).contains(&number);
    Entry {
        // Ids such as `scan=1` recur in every file.
        is_name: !id.contains('=') && !id.parse().is_ok_and(counts),
        position: spot
            .as_deref()
            .and_then(spot::declared)
            .or_else(|| spot::plain(&id)),
        id,
        spot,
        acquired: None,
    }
}

/// Reads to the end of the spectrum.
fn read_spectrum(
    events: &mut Events,
    spectrum: &Element,
    groups: &HashMap<String, Terms>,
) -> Result<(Terms, Scan), String> {
    let (mut terms, mut mz, mut intensity) = (Terms::default(), None, None);
    while let Some(event) = events.next()? {
        match event {
            Event::Open(element) if element.name() == b"binaryDataArray" => {
                let (array, text) = read_terms(events, groups)?;
                terms.is_external |= array.is_external;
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
    let scan = Scan {
        format: "mzML",
        declared: spectrum
            .count("defaultArrayLength")
            .filter(|&count| count > 0),
        arrays: arrays(),
    };
    Ok((terms, scan))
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
        b"cvParam" | b"userParam" => terms.add(element),
        b"precursor" => terms.seems_fragment = true,
        b"precursorList" => terms.seems_fragment |= element.count("count") != Some(0),
        b"referenceableParamGroupRef" => {
            if let Some(group) = element.attribute("ref").and_then(|name| groups.get(&name)) {
                terms.include(group);
            }
        }
        _ => {}
    }
}
