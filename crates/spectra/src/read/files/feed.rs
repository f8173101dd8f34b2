//! Turns the catalogue into jobs, in order. Only what must be serial is done here: expanding
//! archives, and finding the spectra in a file of several.

use std::fs::File;
use std::io::{self, Read};
use std::ops::ControlFlow::{self, Break, Continue};

use super::budget::Budget;
use super::catalogue::Catalogue;
use super::content::{self, Sniffed};
use super::item::{Format, Item};
use super::job::{Job, Sink, Work};
use super::names::{self, Document};
use super::several::Several;
use crate::formats::{Entry, Refusal, bruker, mgf, text, workbook, xml};
use crate::limits::{self, read_within};
use crate::read::identity::{Identity, WITHIN};

/// Feeds `items`, which are some or all of the catalogue's, in its order.
pub(super) fn feed(catalogue: &Catalogue, items: &[Item], sink: Sink) -> ControlFlow<()> {
    let archive_of = |item: &Item| item.member.map(|member| member.0);
    for run in items.chunk_by(|a, b| archive_of(a) == archive_of(b)) {
        let mut waiting = run;
        let mut fault = None;
        if let Some(index) = archive_of(&run[0]) {
            let mut flow = Continue(());
            let outcome = catalogue.archives[index].visit(&mut |file| {
                if let [item, rest @ ..] = waiting
                    && item.member == Some((index, file.position))
                {
                    waiting = rest;
                    flow = feed_item(catalogue, item, Some(file.content), sink);
                }
                if waiting.is_empty() { Break(()) } else { flow }
            });
            flow?;
            let cause = outcome
                .err()
                .map_or("it has changed".into(), |error| error.to_string());
            fault = Some(format!("the archive cannot be read: {cause}"));
        }
        for item in waiting {
            feed_item(catalogue, item, fault.clone().map(Err), sink)?;
        }
    }
    Continue(())
}

/// `packed` is the content of an archive's member, or why there is none.
fn feed_item(
    catalogue: &Catalogue,
    item: &Item,
    packed: Option<Result<&mut dyn Read, String>>,
    sink: Sink,
) -> ControlFlow<()> {
    let identity = catalogue.identity(item);
    let load = |content, limit| {
        let mut bytes = Vec::new();
        content::load(content, limit, &mut bytes).map(|()| bytes)
    };
    let text = |bytes| Work::Text {
        bytes,
        encoding: catalogue.encoding,
        document: match catalogue.is_one_file {
            true => Document::Yes,
            false => names::document(&item.relative),
        },
    };
    let work = match (&item.format, packed.transpose()) {
        (Format::Broken(reason), _) => Err(reason.clone()),
        (_, Err(reason)) => Err(reason),
        (Format::Bruker(name), _) => Ok(Work::BrukerFiles(item.source.with_file_name(name))),
        (Format::PackedBruker(acquisition), Ok(Some(content))) => {
            load(content, bruker::FID_BYTES).map(|fid| Work::Bruker(acquisition.clone(), fid))
        }
        (Format::Text, Ok(None)) => Ok(text(None)),
        (Format::Text, Ok(Some(content))) => load(content, limits::FILE_BYTES).map(Some).map(text),
        (Format::Workbook, _) => return feed_workbook(identity, sink),
        (_, Ok(packed)) => match feed_stream(catalogue, item, packed, identity.clone(), sink) {
            Ok(flow) => return flow,
            Err(error) => Err(error.to_string()),
        },
    };
    sink(Job::new(
        identity,
        work.unwrap_or_else(|reason| Work::Refused(reason.into())),
    ))
}

/// Feeds XML, MGF, or a file whose name says nothing.
fn feed_stream(
    catalogue: &Catalogue,
    item: &Item,
    packed: Option<&mut dyn Read>,
    identity: Identity,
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
    let (budget, encoding) = (Budget::for_size(size), catalogue.encoding);
    let mut reader = budget.meter(content::expanded(reader)?);
    let (found, mut bytes) = match item.format {
        Format::Xml => (Sniffed::Xml, Vec::new()),
        Format::Mgf => (Sniffed::Mgf, Vec::new()),
        _ => content::sniff(&mut reader, encoding)?,
    };
    if matches!(found, Sniffed::Spectrum | Sniffed::Mgf) {
        read_within(&mut reader, limits::FILE_BYTES, &mut bytes).map_err(io::Error::other)?;
    }
    let work = match found {
        Sniffed::Xml => {
            let mut several = Several::new(identity, sink);
            let mut push = |entry, scan| several.push(entry, Work::Scan(scan));
            let must_hold_spectra = matches!(item.format, Format::Xml) && !catalogue.is_one_file;
            let outcome =
                xml::read(&mut bytes.chain(reader), &mut push).map_err(|refusal| match refusal {
                    Refusal::Foreign(what) if must_hold_spectra => format!("it is {what}").into(),
                    other => other,
                });
            return Ok(several.finish(
                outcome,
                "it holds no MS1 spectrum, which is one of whole ions",
            ));
        }
        Sniffed::Mgf => {
            let mut several = Several::new(identity, sink);
            let outcome = mgf::read(&encoding.decode_lossy(&bytes), &mut |entry, points| {
                several.push(
                    entry,
                    points.map_or_else(|fault| Work::Refused(fault.into()), Work::Mgf),
                )
            });
            return Ok(several.finish(outcome.map_err(Refusal::Damaged), "it holds no BEGIN IONS"));
        }
        Sniffed::Spectrum => Work::Text {
            bytes: Some(bytes),
            encoding,
            document: Document::Yes,
        },
        Sniffed::Array => Work::Refused(Refusal::Table),
        Sniffed::Refused(Refusal::Damaged(reason)) => Work::Refused(Refusal::Foreign(reason)),
        Sniffed::Refused(refusal) => Work::Refused(refusal),
    };
    Ok(sink(Job::new(identity, work)))
}

/// A worksheet that is no spectrum is passed over, as if it were a file.
fn feed_workbook(file: Identity, sink: Sink) -> ControlFlow<()> {
    let (worksheets, outcome) = match workbook::read(&file.source) {
        Ok(worksheets) => (worksheets, Ok(())),
        Err(fault) => (Vec::new(), Err(fault.into())),
    };
    let may_be_spectrum = |(_, text): &(String, String)| {
        matches!(text::recognise(text), Ok(()) | Err(Refusal::Damaged(_)))
    };
    let (spectra, others): (Vec<_>, Vec<_>) = worksheets.into_iter().partition(may_be_spectrum);
    for (name, _) in others {
        let source = format!("{}{WITHIN}{name}", file.source.display()).into();
        let refusal = Refusal::Foreign("a worksheet without rows of m/z and intensity".into());
        sink(Job::new(
            Identity {
                source,
                ..Identity::default()
            },
            Work::Refused(refusal),
        ))?;
    }
    let mut several = Several::new(file, sink);
    for (count, (name, text)) in (1..).zip(spectra) {
        let entry = Entry {
            is_name: name != count.to_string(),
            id: name,
            ..Entry::default()
        };
        several.push(entry, Work::Worksheet(text))?;
    }
    several.finish(outcome, "it holds no peak list")
}
