//! XML elements in order, within limits on depth and size. Entities are never expanded.

use std::io::{BufRead, Read, Take};

use encoding_rs::{Encoding, UTF_8};
use quick_xml::escape::unescape;
use quick_xml::events::{BytesStart, Event as Raw};

use crate::limits;

pub(super) enum Event {
    Open(Element),
    /// The end of the element of this name.
    Close(Vec<u8>),
}

pub(super) struct Element(BytesStart<'static>, &'static Encoding);

impl Element {
    /// Without its namespace prefix.
    pub fn name(&self) -> &[u8] {
        self.0.local_name().into_inner()
    }

    pub fn attribute(&self, name: &str) -> Option<String> {
        let attribute = self.0.try_get_attribute(name).ok()??;
        let (text, _) = self.1.decode_without_bom_handling(&attribute.value);
        Some(unescape(&text).as_deref().unwrap_or(&text).into())
    }

    pub fn count(&self, name: &str) -> Option<usize> {
        self.attribute(name)?.trim().parse().ok()
    }
}

pub(super) struct Events<'a> {
    reader: quick_xml::Reader<Take<&'a mut dyn BufRead>>,
    buffer: Vec<u8>,
    text: Vec<u8>,
    depth: usize,
    encoding: &'static Encoding,
}

impl<'a> Events<'a> {
    pub fn new(reader: &'a mut dyn BufRead) -> Self {
        let mut reader = quick_xml::Reader::from_reader(Read::take(reader, 0));
        reader.config_mut().expand_empty_elements = true;
        Self {
            reader,
            buffer: Vec::new(),
            text: Vec::new(),
            depth: 0,
            encoding: UTF_8,
        }
    }

    /// The next start or end of an element; `None` at the end of a complete file.
    pub fn next(&mut self) -> Result<Option<Event>, String> {
        self.text.clear();
        self.reader.get_mut().set_limit(limits::FILE_BYTES);
        loop {
            self.buffer.clear();
            let fault = match self.reader.read_event_into(&mut self.buffer) {
                Ok(Raw::Start(_)) if self.depth == limits::XML_DEPTH => {
                    format!(
                        "elements nest deeper than the limit of {}",
                        limits::XML_DEPTH
                    )
                }
                Ok(Raw::Start(start)) => {
                    self.depth += 1;
                    return Ok(Some(Event::Open(Element(
                        start.into_owned(),
                        self.encoding,
                    ))));
                }
                Ok(Raw::End(end)) => {
                    self.depth = self.depth.saturating_sub(1);
                    return Ok(Some(Event::Close(end.local_name().into_inner().to_vec())));
                }
                Ok(Raw::Text(text)) => {
                    self.text.extend_from_slice(&text);
                    continue;
                }
                Ok(Raw::Decl(declaration)) => {
                    let label = declaration.encoding().and_then(Result::ok);
                    let declared = label.and_then(|label| Encoding::for_label(&label));
                    // UTF-16 has become UTF-8 by now, which is also its output encoding.
                    self.encoding = declared.map_or(UTF_8, Encoding::output_encoding);
                    continue;
                }
                Ok(Raw::Eof) if self.depth == 0 => return Ok(None),
                Ok(Raw::Eof) => "the file ends early; copy it again".into(),
                Ok(_) => continue,
                Err(error) => error.to_string(),
            };
            return Err(match self.reader.get_ref().limit() {
                0 => format!(
                    "an element passes the limit of {} MiB",
                    limits::FILE_BYTES >> 20
                ),
                _ => format!(
                    "malformed XML at byte {}: {fault}",
                    self.reader.buffer_position()
                ),
            });
        }
    }

    /// The text just before the last event.
    pub fn take_text(&mut self) -> Vec<u8> {
        std::mem::take(&mut self.text)
    }
}
