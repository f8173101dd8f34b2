//! One batch of answers, from the rule that gives them to their rows.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use ferulic_answers::{Answer, Commitment, Jury, Subject};
use ferulic_tables::counted;
use rusqlite::Connection;
use serde::Serialize;
use sha2::{Digest, Sha256};

use crate::adapt::Adaptation;
use crate::cells::{PROGRAM_VERSION, json, now};
use crate::error::{Error, Result};
use crate::files::{Files, Source};
use crate::rows::{Earlier, Rows};
use crate::store::Journal;
use crate::terms::{Model, Scoring, Terms};

/// The note on a reported answer that is in the random sample.
pub(crate) const MARK: &str = "marked for confirmation";
const USUAL_SHARE: f64 = 0.1;

/// How a run uses its journal.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct RunOptions {
    /// Whether sets and bounds follow the results confirmed so far.
    pub adapt: bool,
    /// The share of answers that are marked for confirmation; by default 0.1 if it adapts, else none.
    pub confirm_share: Option<f64>,
    /// The file of any subject that names none, such as a table of probabilities.
    pub source: Option<PathBuf>,
}

/// A batch that is being answered, and has yet to be recorded.
#[derive(Debug)]
pub struct Run {
    pub(crate) journal: Journal,
    model: Model,
    scoring: Scoring,
    commitments: Vec<Commitment>,
    adaptation: Option<Adaptation>,
    confirm_share: f64,
    source: Option<PathBuf>,
}

/// What a run added to its journal. Counts are of spectra, pooled samples or rows.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Receipt {
    /// Its number; `None` if it added nothing.
    pub run: Option<i64>,
    /// Those that this model had not answered for.
    pub new: usize,
    /// Those that it had, under the same name and options. Their answers are as first issued.
    pub reissued: usize,
    /// Those that it had, under another name or other options. They are recorded, and do not count.
    pub repeated: usize,
    /// New ones with a reported answer that is marked for confirmation.
    pub marked: usize,
    /// The confirmed results that it adapted to, if it did.
    pub adapted_to: Option<usize>,
    /// What the user should know.
    pub notes: Vec<String>,
}

/// One subject's answers, with what is worked out before the journal is locked.
struct Entry<'a> {
    answers: &'a mut [Answer],
    sources: Vec<Source>,
    content: i64,
    is_drawn: bool,
}

impl Run {
    /// Opens or makes the journal, and returns the jury that is to rule in place of the model's own.
    pub fn begin(
        path: impl AsRef<Path>,
        model: Model,
        scoring: Scoring,
        jury: &Jury,
        options: &RunOptions,
    ) -> Result<(Self, Jury)> {
        let usual = if options.adapt { USUAL_SHARE } else { 0.0 };
        let confirm_share = options.confirm_share.unwrap_or(usual);
        if !(0.0..=1.0).contains(&confirm_share) {
            return Err(Error::Options(format!(
                "the option `confirm_share` must be from 0 to 1, not {confirm_share}"
            )));
        }
        if options.adapt && scoring.promises.is_empty() {
            let problem = "the option `adapt` moves sets and bounds, and this model has none; calibrate it on labelled spectra";
            return Err(Error::Options(problem.into()));
        }
        let journal = Journal::open_or_create(path)?;
        let adapt = |db: &Connection| match Terms::find(db, &model, &scoring.promises)? {
            Some(terms) => Adaptation::new(db, &terms),
            None => Ok(Adaptation::default()),
        };
        let adaptation = options.adapt.then(|| journal.read(adapt)).transpose()?;
        let ruling = jury.for_a_journal(adaptation.as_ref().map(|it| &it.adjustments));
        let run = Self {
            commitments: jury.commitments(),
            source: options.source.clone(),
            journal,
            model,
            scoring,
            adaptation,
            confirm_share,
        };
        Ok((run, ruling))
    }

    /// Records each subject's answers, one for each target: all of them or none. Only then may they
    /// be shown, as they are left here: some get a mark, and any issued before are as they were then.
    pub fn record<'a>(
        self,
        subjects: impl IntoIterator<Item = &'a mut [Answer]>,
    ) -> Result<Receipt> {
        let mut files = Files::default();
        let entries = self.entries(subjects, &mut files)?;
        let mut receipt = self.journal.write(|db| self.write(db, entries, files))?;
        receipt.adapted_to = self.adaptation.as_ref().map(|it| it.results);
        receipt.notes = receipt.describe(self.journal.path());
        receipt
            .notes
            .extend(self.adaptation.and_then(|it| it.warning));
        Ok(receipt)
    }

    fn entries<'a>(
        &self,
        subjects: impl IntoIterator<Item = &'a mut [Answer]>,
        files: &mut Files,
    ) -> Result<Vec<Entry<'a>>> {
        // An isolate's replicates are drawn together.
        let (mut entries, mut draws) = (Vec::new(), HashMap::new());
        for answers in subjects {
            let subject = &answers[0].subject;
            let fallback = self.source.iter().filter(|_| subject.sources.is_empty());
            let sources = subject
                .sources
                .iter()
                .chain(fallback)
                .map(|path| files.add(path));
            let sources: Vec<Source> = sources.collect::<Result<_>>()?;
            let content = self.content(answers, &sources, files);
            let is_drawn = self.confirm_share > 0.0
                && *draws
                    .entry(subject.sample_or_id().to_owned())
                    .or_insert_with(|| {
                        let draw =
                            hash([&self.scoring.seed.to_le_bytes()[..], &content.to_le_bytes()]);
                        f64::from(draw as u32) < self.confirm_share * 2_f64.powi(32)
                    });
            entries.push(Entry {
                answers,
                sources,
                content,
                is_drawn,
            });
        }
        Ok(entries)
    }

    /// A spectrum is known by its features, under any name. Probabilities tie, so they need their
    /// id too. What was not scored has only its id and its files.
    fn content(&self, answers: &[Answer], sources: &[Source], files: &Files) -> i64 {
        let Subject { id, digest, .. } = &answers[0].subject;
        match digest.map(u64::to_le_bytes) {
            Some(digest) if self.model.is_given => hash([&digest[..], id.as_bytes()]),
            Some(digest) => hash([&digest[..]]),
            None => {
                let files = sources.iter().flat_map(|(file, _)| files.describe(*file));
                hash(files.chain([id.as_str()]).map(str::as_bytes))
            }
        }
    }

    fn write(&self, db: &Connection, entries: Vec<Entry>, mut files: Files) -> Result<Receipt> {
        let terms = Terms::find_or_add(db, &self.model, &self.scoring.promises, &self.commitments)?;
        let run: i64 = db.query_row("SELECT coalesce(max(id), 0) + 1 FROM runs", [], |row| {
            row.get(0)
        })?;
        let Scoring {
            method,
            novelty_level,
            seed,
            ..
        } = self.scoring;
        let mut options = self.scoring.options.clone();
        options.insert("seed".into(), seed.into());
        let options = json(&options);
        let levels = self
            .adaptation
            .as_ref()
            .map(|it| json(&it.levels(&terms.commitments)));
        let settings = (
            method,
            novelty_level,
            self.confirm_share,
            options.as_str(),
            levels.is_some(),
        );

        let (mut rows, mut receipt) = (Rows::new(db, &terms)?, Receipt::default());
        // Identical rows within one batch are each counted, as `evaluate` counts them.
        let mut taken = HashSet::new();
        for Entry {
            answers,
            sources,
            content,
            is_drawn,
        } in entries
        {
            let earlier = rows.earlier(&answers[0].subject, content, run, settings)?;
            let likeness = |it: &&Earlier| (!it.is_the_same, !it.has_the_name);
            let earlier = earlier
                .iter()
                .filter(|it| !taken.contains(&it.first))
                .min_by_key(likeness);
            taken.extend(earlier.map(|it| it.first));
            if let Some(same) = earlier.filter(|it| it.is_the_same) {
                answers
                    .iter_mut()
                    .try_for_each(|it| rows.restore(same.subject, it))?;
                receipt.reissued += 1;
                continue;
            }
            if receipt.run.replace(run).is_none() {
                db.execute(
                    "INSERT INTO runs VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
                    (
                        run,
                        now(),
                        PROGRAM_VERSION,
                        terms.id,
                        method,
                        novelty_level,
                        self.confirm_share,
                        &options,
                        &levels,
                    ),
                )?;
            }
            let (repeats, is_drawn) = (earlier.map(|it| it.first), is_drawn && earlier.is_none());
            receipt.repeated += usize::from(repeats.is_some());
            receipt.new += usize::from(repeats.is_none());
            receipt.marked += usize::from(is_drawn && mark(answers));
            let subject = rows.add_subject(&answers[0].subject, run, content, repeats, is_drawn)?;
            for (replicate, (file, member)) in sources.iter().enumerate() {
                rows.add_source(subject, replicate, files.row(db, *file)?, member.as_deref())?;
            }
            answers
                .iter()
                .try_for_each(|it| rows.add_answer(subject, it))?;
        }
        Ok(receipt)
    }
}

impl Receipt {
    fn describe(&self, journal: &Path) -> Vec<String> {
        let journal = journal.display();
        let were = |count| counted(count, "id was", "ids were");
        let mut notes = Vec::new();
        notes.extend(
            self.run
                .map(|run| format!("recorded in {journal} as run {run}")),
        );
        notes.extend(self.adapted_to.filter(|_| self.run.is_some()).map(|results| match results {
            0 => "no result is confirmed yet for this model and these promises, so there is nothing to adapt to".into(),
            _ => format!("adapted to {}", counted(results, "confirmed result", "confirmed results")),
        }));
        notes.extend(
            (self.marked > 0).then(|| format!("{} {MARK}, in the notes", were(self.marked))),
        );
        notes.extend((self.reissued > 0).then(|| {
            format!(
                "{} in {journal} already; their answers are as first issued, and count once",
                were(self.reissued)
            )
        }));
        notes.extend((self.repeated > 0).then(|| {
            format!("{} answered before, under another name or other options; only the first answers count", were(self.repeated))
        }));
        notes
    }
}

/// Referred answers are checked anyway. Returns whether any was marked.
fn mark(answers: &mut [Answer]) -> bool {
    let mut is_marked = false;
    for answer in answers.iter_mut().filter(|it| it.referral.is_none()) {
        answer.subject.notes.push(MARK.into());
        is_marked = true;
    }
    is_marked
}

/// It is stored, so it must never change.
fn hash<'a>(parts: impl IntoIterator<Item = &'a [u8]>) -> i64 {
    let mut hash = Sha256::new();
    for part in parts {
        hash.update((part.len() as u64).to_le_bytes());
        hash.update(part);
    }
    i64::from_le_bytes(*hash.finalize().first_chunk().expect("a hash has 32 bytes"))
}
