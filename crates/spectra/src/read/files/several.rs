//! Names the spectra of a file that may hold several.

use std::collections::HashMap;
use std::ops::ControlFlow::{self, Continue};

use super::job::{Job, Sink, Work};
use crate::formats::{Entry, Refusal};
use crate::read::identity::{Identity, WITHIN};
use crate::warning::Warning;

/// A file's only spectrum has the file's id. Several are told apart as `file#own`.
pub(super) struct Several<'a> {
    file: Identity,
    sink: Sink<'a>,
    /// The first spectrum, until a second shows how to name it.
    first: Option<(Entry, Work)>,
    /// How often each id has been met.
    seen: HashMap<String, usize>,
    flow: ControlFlow<()>,
}

impl<'a> Several<'a> {
    pub fn new(file: Identity, sink: Sink<'a>) -> Self {
        Self {
            file,
            sink,
            first: None,
            seen: HashMap::new(),
            flow: Continue(()),
        }
    }

    pub fn push(&mut self, entry: Entry, work: Work) -> ControlFlow<()> {
        if self.first.is_none() && self.seen.is_empty() {
            self.first = Some((entry, work));
            return Continue(());
        }
        if let Some((entry, work)) = self.first.take() {
            self.send_among_others(entry, work)?;
        }
        self.send_among_others(entry, work)
    }

    /// A fault that ended the file has a row of its own. `none` is the fault of an empty one.
    pub fn finish(self, outcome: Result<(), Refusal>, none: &str) -> ControlFlow<()> {
        self.flow?;
        let (identity, work) = match (outcome, self.first) {
            (Err(refusal), _) => (self.file, Work::Refused(refusal)),
            (Ok(()), Some((entry, work))) => {
                (at_spot(self.file.clone(), &self.file.id, &entry), work)
            }
            (Ok(()), None) if self.seen.is_empty() => {
                (self.file, Work::Refused(none.to_owned().into()))
            }
            (Ok(()), None) => return Continue(()),
        };
        (self.sink)(Job::new(identity, work))
    }

    fn send_among_others(&mut self, entry: Entry, work: Work) -> ControlFlow<()> {
        let mut own = entry.id.clone();
        loop {
            let times = self.seen.entry(own.clone()).or_default();
            *times += 1;
            if *times == 1 {
                break;
            }
            own = format!("{own}{WITHIN}{times}");
        }
        let file = &self.file.id;
        let mut identity = Identity {
            id: format!("{file}{WITHIN}{own}"),
            run: entry.position.as_ref().map(|_| file.clone()),
            ..self.file.clone()
        };
        identity.add_aliases([file]);
        identity.add_aliases(entry.is_name.then_some(&entry.id));
        let warning =
            (entry.is_name && own != entry.id).then(|| Warning::RepeatedName(entry.id.clone()));
        let identity = at_spot(identity, file, &entry);
        self.flow = (self.sink)(Job {
            identity,
            work,
            warning,
        });
        self.flow
    }
}

/// A sheet may know a spectrum by the spot that its file declares, unless that is a bare number.
fn at_spot(mut identity: Identity, file: &str, entry: &Entry) -> Identity {
    if let Some(declared) = &entry.spot {
        for spot in [declared].into_iter().chain(&entry.position) {
            identity.add_aliases([format!("{file}{WITHIN}{spot}")]);
            identity.add_aliases(spot.parse::<u64>().is_err().then_some(spot));
        }
    }
    identity.position.clone_from(&entry.position);
    identity.acquired.clone_from(&entry.acquired);
    identity
}
