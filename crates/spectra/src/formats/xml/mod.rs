//! mzML and mzXML, streamed: spectra are found in order, and decoded later, in parallel.

mod binary;
mod events;
mod mzml;
mod mzxml;
mod scan;

use std::io::{BufReader, Read};

use encoding_rs_io::DecodeReaderBytesBuilder;
use events::{Event, Events};
pub(crate) use scan::Scan;
use scan::Sink;

use super::refusal::{Refusal, excerpt};
use super::unread;

/// Whether text that starts so is XML.
pub(crate) fn recognise(head: &str) -> bool {
    head.trim_start().starts_with('<')
}

/// Gives the spectra of whole ions (MS1) in a file to `sink`, in order.
pub(crate) fn read(reader: &mut dyn Read, sink: Sink) -> Result<(), Refusal> {
    // This turns marked UTF-16 into UTF-8, and leaves other bytes as they are.
    let text = DecodeReaderBytesBuilder::new()
        .utf8_passthru(true)
        .build(reader);
    let mut text = BufReader::with_capacity(64 << 10, text);
    let mut events = Events::new(&mut text);
    let Some(Event::Open(root)) = events.next().map_err(Refusal::Foreign)? else {
        return Err(Refusal::Foreign("not XML".into()));
    };
    match root.name() {
        b"mzML" | b"indexedmzML" => mzml::read(&mut events, sink),
        b"mzXML" | b"msRun" => Ok(mzxml::read(&mut events, sink)?),
        other => {
            let name = String::from_utf8_lossy(other);
            Err(match unread::by_extension(&name.to_lowercase()) {
                Some(format) => Refusal::Unread(format),
                None => Refusal::Foreign(format!(
                    "XML whose root element is {}, not mzML or mzXML",
                    excerpt(&name)
                )),
            })
        }
    }
}

#[cfg(test)]
mod tests;
