//! mzXML 2 and 3.

use super::binary::{Binary, Number};
use super::events::{Element, Event, Events};
use super::scan::{Arrays, Scan, Sink};
use crate::formats::entry::Entry;
use crate::formats::refusal::excerpt;
use crate::formats::spot;

/// A scan whose `peaks` are still being read.
struct Open {
    scan: Element,
    pairs: Option<Binary>,
    mz: Option<Binary>,
    intensity: Option<Binary>,
    fault: Option<String>,
    spot: Option<String>,
    has_precursor: bool,
}

impl Open {
    fn add(&mut self, peaks: &Element, text: Vec<u8>) -> Result<(), String> {
        let unknown = |what, value| Err(format!("its {what} {} is not read", excerpt(value)));
        let attribute = |name, default: &str| peaks.attribute(name).unwrap_or(default.into());
        let (precision, compression, order) = (
            attribute("precision", "32"),
            attribute("compressionType", "none"),
            attribute("byteOrder", "network"),
        );
        let content = attribute("contentType", &attribute("pairOrder", "m/z-int"));
        let binary = Some(Binary {
            text,
            number: match &precision[..] {
                "32" => Number::F32,
                "64" => Number::F64,
                other => return unknown("precision", other),
            },
            zlib: match &compression[..] {
                "zlib" => true,
                "none" => false,
                other => return unknown("compression", other),
            },
            big_endian: match &order[..] {
                "network" | "big" => true,
                other => return unknown("byte order", other),
            },
        });
        match &content[..] {
            "m/z-int" => self.pairs = binary,
            "m/z" => self.mz = binary,
            "intensity" => self.intensity = binary,
            "S/N" | "charge" => {}
            other => return unknown("content type", other),
        }
        Ok(())
    }

    fn is_fragment(&self) -> bool {
        self.scan
            .count("msLevel")
            .map_or(self.has_precursor, |level| level > 1)
    }

    /// `source` is the spot in the path of the one file that it was converted from.
    fn entry(&self, index: usize, source: Option<String>) -> Entry {
        Entry {
            id: self
                .scan
                .attribute("num")
                .unwrap_or_else(|| index.to_string()),
            is_name: false,
            position: self.spot.as_deref().and_then(spot::declared).or(source),
            spot: self.spot.clone(),
            acquired: None,
        }
    }

    fn finish(self) -> Scan {
        Scan {
            format: "mzXML",
            declared: self.scan.count("peaksCount"),
            arrays: match (self.fault, self.pairs) {
                (Some(fault), _) => Err(fault),
                // Some writers put one pair of zeros in an empty scan.
                _ if self.scan.count("peaksCount") == Some(0) => Arrays::separate(None, None),
                (None, Some(pairs)) => Ok(Arrays::Interleaved(pairs)),
                (None, None) => Arrays::separate(self.mz, self.intensity),
            },
        }
    }
}

pub(super) fn read(events: &mut Events, sink: Sink) -> Result<(), String> {
    let (mut open, mut index) = (None::<Open>, 0);
    let (mut source, mut sources) = (None, 0);
    while let Some(event) = events.next()? {
        // Fragment scans nest inside their parent, after its peaks, so a start also ends a scan.
        let next = match event {
            Event::Open(scan) if scan.name() == b"scan" => Some(scan),
            Event::Close(name) if name == b"scan" => None,
            Event::Open(peaks) if peaks.name() == b"peaks" => {
                events.next()?;
                if let Some(open) = &mut open
                    && let Err(fault) = open.add(&peaks, events.take_text())
                {
                    open.fault = Some(fault);
                }
                continue;
            }
            Event::Open(element) => {
                match (element.name(), &mut open) {
                    (b"parentFile", _) => {
                        sources += 1;
                        let path = element.attribute("fileName").filter(|_| sources == 1);
                        source = path.as_deref().and_then(spot::in_path);
                    }
                    (b"maldi", Some(open)) => open.spot = element.attribute("spotID"),
                    (b"precursorMz", Some(open)) => open.has_precursor = true,
                    _ => {}
                }
                continue;
            }
            Event::Close(_) => continue,
        };
        if let Some(finished) = open.take().filter(|open| !open.is_fragment()) {
            index += 1;
            if sink(finished.entry(index, source.clone()), finished.finish()).is_break() {
                break;
            }
        }
        open = next.map(|scan| Open {
            scan,
            pairs: None,
            mz: None,
            intensity: None,
            fault: None,
            spot: None,
            has_precursor: false,
        });
    }
    Ok(())
}
