//! mzML and mzXML, streamed: spectra are found in order, and decoded later, in parallel.

mod binary;
mod events;
mod mzml;
mod mzxml;

use std::io::BufRead;
use std::ops::ControlFlow;

use binary::Binary;
use events::{Event, Events};

use super::{Points, Refusal, excerpt};

/// One spectrum of a file, not yet decoded.
#[derive(Debug)]
pub(crate) struct Scan {
    /// The file's own name for it, as text.
    pub id: String,
    pub format: &'static str,
    /// The count of points that the file declares. It is compared, never allocated.
    declared: Option<usize>,
    arrays: Result<Arrays, String>,
}

#[derive(Debug)]
enum Arrays {
    Interleaved(Binary),
    Separate { mz: Binary, intensity: Binary },
}

impl Arrays {
    fn separate(mz: Option<Binary>, intensity: Option<Binary>) -> Result<Self, String> {
        match (mz, intensity) {
            (Some(mz), Some(intensity)) => Ok(Self::Separate { mz, intensity }),
            (None, None) => Ok(Self::Interleaved(Binary::default())),
            (None, _) => Err("it has no m/z array".into()),
            (_, None) => Err("it has no intensity array".into()),
        }
    }
}

impl Scan {
    /// The bytes that it holds.
    pub fn size(&self) -> usize {
        match &self.arrays {
            Ok(Arrays::Interleaved(pairs)) => pairs.text.len(),
            Ok(Arrays::Separate { mz, intensity }) => mz.text.len() + intensity.text.len(),
            Err(_) => 0,
        }
    }

    pub fn decode(self) -> Result<Points, String> {
        let (mz, intensity) = match self.arrays? {
            Arrays::Separate { mz, intensity } => (mz.decode(1)?, intensity.decode(1)?),
            Arrays::Interleaved(pairs) => {
                let values = pairs.decode(2)?;
                let lane = |first| values.iter().skip(first).step_by(2).copied().collect();
                (lane(0), lane(1))
            }
        };
        let declared = self.declared.unwrap_or(mz.len());
        if mz.len() != declared || intensity.len() != declared {
            return Err(format!(
                "it has {} m/z values and {} intensities for {declared} points; export it again",
                mz.len(),
                intensity.len()
            ));
        }
        Ok(Points::new(mz, intensity))
    }
}

/// Receives each spectrum, and may stop the reading.
pub(crate) type Sink<'a> = &'a mut dyn FnMut(Scan) -> ControlFlow<()>;

/// Whether a file that starts with these bytes is XML.
pub(crate) fn recognise(head: &[u8]) -> bool {
    let head = head.strip_prefix("\u{feff}".as_bytes()).unwrap_or(head);
    head.trim_ascii_start().starts_with(b"<")
}

/// Gives the first-stage (MS1) spectra of a file to `sink`, in order.
pub(crate) fn read(reader: &mut dyn BufRead, sink: Sink) -> Result<(), Refusal> {
    let mut events = Events::new(reader);
    let Some(Event::Open(root)) = events.next().map_err(Refusal::Foreign)? else {
        return Err(Refusal::Foreign("not XML".into()));
    };
    match root.name() {
        b"mzML" | b"indexedmzML" => Ok(mzml::read(&mut events, sink)?),
        b"mzXML" | b"msRun" => Ok(mzxml::read(&mut events, sink)?),
        other => Err(Refusal::Foreign(format!(
            "XML whose root element is {}, not mzML or mzXML",
            excerpt(&String::from_utf8_lossy(other))
        ))),
    }
}

#[cfg(test)]
mod tests;
