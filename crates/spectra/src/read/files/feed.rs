//! Turns the catalogue into jobs, in order. Only what must be serial is done here: expanding
//! archives, and finding the spectra in XML.

use std::fs::File;
use std::io::{self, BufReader, Read};
use std::ops::ControlFlow::{self, Continue};

use super::archive::{self, Budget};
use super::catalogue::{Catalogue, Format, Item};
use super::content::{self, Sniffed};
use super::job::{Job, Work};
use super::names;
use crate::formats::{Refusal, bruker, read_within, xml};
use crate::{Identity, limits};

/// Receives each job, and may stop the feed.
pub(super) type Sink<'a> = &'a mut dyn FnMut(Job) -> ControlFlow<()>;

pub(super) fn feed(catalogue: &Catalogue, sink: Sink) -> ControlFlow<()> {
    let archive_of = |item: &Item| item.member.map(|member| member.0);
    for run in catalogue
        .items
        .chunk_by(|a, b| archive_of(a) == archive_of(b))
    {
        let mut waiting = run;
        let mut fault = None;
        if let Some(index) = archive_of(&run[0]) {
            let (path, role) = &catalogue.archives[index];
            let mut flow = Continue(());
            let outcome = archive::visit(path, *role, &mut |member| {
                if let [item, rest @ ..] = waiting
                    && item.member == Some((index, member.position))
                {
                    waiting = rest;
                    flow = feed_item(catalogue, item, Some(member.content), sink);
                }
                if waiting.is_empty() {
                    ControlFlow::Break(())
                } else {
                    flow
                }
            });
            flow?;
            let cause = outcome
                .err()
                .map_or("it has changed".into(), |error| error.to_string());
            fault = Some(format!("the archive cannot be read: {cause}"));
        }
        for item in waiting {
            match &fault {
                Some(fault) if !matches!(item.format, Format::Broken(_)) => {
                    let work = Work::Refused(fault.clone().into());
                    sink(Job {
                        identity: catalogue.identity(item),
                        work,
                    })?;
                }
                _ => feed_item(catalogue, item, None, sink)?,
            }
        }
    }
    Continue(())
}

fn feed_item(
    catalogue: &Catalogue,
    item: &Item,
    packed: Option<&mut dyn Read>,
    sink: Sink,
) -> ControlFlow<()> {
    let identity = catalogue.identity(item);
    let load = |content, limit| {
        let mut bytes = Vec::new();
        content::load(content, limit, &mut bytes).map(|()| bytes)
    };
    let is_document = catalogue.is_one_file || names::is_document(&item.relative);
    let work = match (&item.format, packed) {
        (Format::Broken(reason), _) => Err(reason.clone()),
        (Format::Bruker(name), _) => Ok(Work::BrukerFiles(item.source.with_file_name(name))),
        (Format::PackedBruker(acquisition), Some(content)) => {
            load(content, bruker::FID_BYTES).map(|fid| Work::Bruker(acquisition.clone(), fid))
        }
        (Format::Text, None) => Ok(Work::Text {
            bytes: None,
            is_document,
        }),
        (Format::Text, Some(content)) => {
            load(content, limits::FILE_BYTES).map(|bytes| Work::Text {
                bytes: Some(bytes),
                is_document,
            })
        }
        (_, packed) => match feed_stream(item, packed, &identity, is_document, sink) {
            Ok(flow) => return flow,
            Err(error) => Err(error.to_string()),
        },
    };
    let work = work.unwrap_or_else(|reason| Work::Refused(reason.into()));
    sink(Job { identity, work })
}

/// Feeds an XML file, or one whose name says nothing.
fn feed_stream(
    item: &Item,
    packed: Option<&mut dyn Read>,
    identity: &Identity,
    is_document: bool,
    sink: Sink,
) -> io::Result<ControlFlow<()>> {
    let (reader, size): (Box<dyn Read>, _) = match packed {
        // The archive has its own budget; this one is for gzip inside it.
        Some(content) => (Box::new(content), limits::FILE_BYTES / 16),
        None => (
            Box::new(File::open(&item.source)?),
            item.source.metadata()?.len(),
        ),
    };
    let budget = Budget::for_size(size);
    let mut reader = budget.meter(content::expanded(reader)?);
    let named_xml = matches!(item.format, Format::Xml);
    let (found, mut head) = match named_xml {
        true => (Sniffed::Xml, Vec::new()),
        false => content::sniff(&mut reader)?,
    };
    let work = match found {
        Sniffed::Xml => {
            let mut reader = BufReader::with_capacity(64 << 10, head.chain(reader));
            return Ok(feed_xml(
                &mut reader,
                identity,
                named_xml && !is_document,
                sink,
            ));
        }
        Sniffed::Spectrum => {
            read_within(reader, limits::FILE_BYTES, &mut head).map_err(io::Error::other)?;
            Work::Text {
                bytes: Some(head),
                is_document: true,
            }
        }
        Sniffed::Array => Work::Refused(Refusal::Table),
        Sniffed::Refused(Refusal::Damaged(reason)) => Work::Refused(Refusal::Foreign(reason)),
        Sniffed::Refused(refusal) => Work::Refused(refusal),
    };
    Ok(sink(Job {
        identity: identity.clone(),
        work,
    }))
}

/// A file's only spectrum has the file's id. Several are told apart as `file#id`.
fn feed_xml(
    reader: &mut dyn io::BufRead,
    file: &Identity,
    must_hold_spectra: bool,
    sink: Sink,
) -> ControlFlow<()> {
    let job = |scan: xml::Scan, among_others: bool| {
        let mut identity = file.clone();
        if among_others {
            identity.id = format!("{}#{}", file.id, scan.id);
            identity.aliases.extend([file.id.clone(), scan.id.clone()]);
        }
        Job {
            identity,
            work: Work::Scan(scan),
        }
    };
    let (mut held, mut count, mut flow) = (None, 0, Continue(()));
    let outcome = xml::read(reader, &mut |scan| {
        count += 1;
        if let Some(previous) = held.replace(scan) {
            flow = sink(job(previous, true));
        }
        flow
    });
    flow?;
    if let Some(last) = held
        && (count > 1 || outcome.is_ok())
    {
        sink(job(last, count > 1))?;
    }
    let refusal = match outcome {
        Ok(()) if count > 0 => return Continue(()),
        Ok(()) => Refusal::Damaged("it holds no MS1 spectrum".into()),
        Err(Refusal::Foreign(what)) if must_hold_spectra => {
            Refusal::Damaged(format!("it is {what}"))
        }
        Err(refusal) => refusal,
    };
    sink(Job {
        identity: file.clone(),
        work: Work::Refused(refusal),
    })
}
