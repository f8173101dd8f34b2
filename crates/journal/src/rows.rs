//! Subjects and their answers, into their rows and back.

use ferulic_answers::{Answer, Decision, Referral, Subject, Taxon};
use rusqlite::{Connection, Statement, params};

use crate::cells::{Cells, blob, integer, json, list};
use crate::error::{Error, Result};
use crate::terms::Terms;

/// The statements that one run needs, prepared once.
pub(crate) struct Rows<'a> {
    terms: &'a Terms,
    same_content: Statement<'a>,
    issued: Statement<'a>,
    subject: Statement<'a>,
    source: Statement<'a>,
    answer: Statement<'a>,
}

/// A subject with the same content, which this model has answered for.
pub(crate) struct Earlier {
    pub subject: i64,
    /// The one that counts, which may be itself.
    pub first: i64,
    pub has_the_name: bool,
    /// Whether all that its answers depend on is the same too, apart from confirmed results.
    pub is_the_same: bool,
}

/// The cells of a run that shape its answers: method, novelty level, share to confirm, other
/// options, and whether it is adapted.
pub(crate) type Settings<'a> = (&'a str, f64, f64, &'a str, bool);

impl<'a> Rows<'a> {
    pub fn new(db: &'a Connection, terms: &'a Terms) -> Result<Self> {
        let insert = |table: &str, columns: usize| {
            db.prepare(&format!(
                "INSERT INTO {table} VALUES (NULL{})",
                ", ?".repeat(columns)
            ))
        };
        Ok(Self {
            terms,
            same_content: db.prepare(
                "SELECT s.id, coalesce(s.repeats, s.id), s.name = ?1,
                    (s.name, s.sample, s.species, r.terms, r.method, r.novelty_level, r.confirm_share, r.options,
                     r.levels IS NOT NULL) IS (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9)
                 FROM subjects s CROSS JOIN runs r ON r.id = s.run CROSS JOIN terms t ON t.id = r.terms
                 WHERE s.content = ?10 AND s.run < ?11 AND t.model = ?12 ORDER BY s.id",
            )?,
            issued: db.prepare(
                "SELECT referral, call, prediction_set, taxon, rank, notes FROM answers WHERE subject = ? AND target = ?",
            )?,
            subject: insert("subjects", 12)?,
            source: db.prepare("INSERT INTO sources VALUES (?, ?, ?, ?)")?,
            answer: insert("answers", 22)?,
        })
    }

    /// Those of the runs before `run`, oldest first.
    pub fn earlier(
        &mut self,
        subject: &Subject,
        content: i64,
        run: i64,
        settings: Settings,
    ) -> Result<Vec<Earlier>> {
        let (method, level, share, options, adapts) = settings;
        let Subject {
            id,
            sample,
            species,
            ..
        } = subject;
        let (terms, model) = (self.terms.id, self.terms.model_id);
        let cells = (
            id, sample, species, terms, method, level, share, options, adapts, content, run, model,
        );
        let found = self.same_content.query_and_then(cells, |row| {
            let (subject, first, has_the_name, is_the_same) = row.try_into()?;
            Ok(Earlier {
                subject,
                first,
                has_the_name,
                is_the_same,
            })
        })?;
        found.collect()
    }

    /// Gives `answer` the ruling that was issued for `subject`.
    pub fn restore(&mut self, subject: i64, answer: &mut Answer) -> Result<()> {
        let mut rows = self.issued.query((subject, integer(answer.target)))?;
        let row = rows
            .next()?
            .ok_or_else(|| Error::damaged("a subject lacks an answer"))?;
        (answer.referral, answer.subject.notes) = (row.referral(0)?, row.list(5)?);
        if let Some(estimate) = &mut answer.estimate {
            let set = row.set(2, estimate.probabilities.len())?;
            (estimate.call, estimate.set) = (row.decision(1)?, estimate.set.as_ref().and(set));
            let taxon = row.get::<_, Option<String>>(3)?.zip(row.get(4)?);
            estimate.taxon = taxon.map(|(name, rank)| Taxon { name, rank });
        }
        Ok(())
    }

    pub fn add_subject(
        &mut self,
        subject: &Subject,
        run: i64,
        content: i64,
        repeats: Option<i64>,
        is_drawn: bool,
    ) -> Result<i64> {
        let mut aliases = subject.aliases.clone();
        aliases.sort_unstable();
        aliases.dedup();
        Ok(self.subject.insert(params![
            run,
            content,
            repeats,
            subject.id,
            subject.sample,
            list(&aliases),
            subject.species,
            Some(subject.positions.join("|")).filter(|it| !it.is_empty()),
            subject.run,
            subject.acquired,
            integer(subject.spectra),
            is_drawn,
        ])?)
    }

    pub fn add_source(
        &mut self,
        subject: i64,
        replicate: usize,
        file: i64,
        member: Option<&str>,
    ) -> Result<()> {
        self.source
            .execute((subject, integer(replicate), file, member))?;
        Ok(())
    }

    pub fn add_answer(&mut self, subject: i64, answer: &Answer) -> Result<()> {
        let estimate = answer.estimate.as_ref();
        let trace = estimate.and_then(|it| it.trace.as_deref());
        let (taxon, unadapted) = (
            estimate.and_then(|it| it.taxon.as_ref()),
            trace.and_then(|it| it.unadapted.as_ref()),
        );
        // A method that shows no set has still been referred by one.
        let set = estimate
            .and_then(|it| it.set.as_ref())
            .or(trace.map(|it| &it.set));
        self.answer.execute(params![
            subject,
            integer(answer.target),
            answer.subject.status.name(),
            answer.referral.map(Referral::name),
            answer.decision().map(Decision::name),
            estimate.and_then(|it| it.call).map(Decision::name),
            integer(estimate.map(|it| it.prediction)),
            set.map(json),
            estimate.map(|it| it.uncertainty),
            estimate.and_then(|it| it.epistemic),
            estimate.and_then(|it| it.aleatoric),
            estimate.and_then(|it| it.novelty_p),
            taxon.map(|it| &it.name),
            taxon.map(|it| &it.rank),
            integer(trace.and_then(|it| it.species)),
            unadapted.map(|it| json(&it.set)),
            unadapted.and_then(|it| it.call).map(Decision::name),
            unadapted.and_then(|it| it.referral).map(Referral::name),
            list(&answer.subject.notes),
            estimate.and_then(|it| blob(&it.probabilities)),
            trace.and_then(|it| blob(&it.set_scores)),
            trace.and_then(|it| blob(&it.bound_scores)),
        ])?;
        Ok(())
    }
}
