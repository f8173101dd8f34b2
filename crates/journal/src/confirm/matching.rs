//! Which subjects a sheet's rows name, and whether that is beyond doubt.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use ferulic_labels::{Occasion, ReferenceRow, ReferenceSheet};
use ferulic_spectra::Identity;
use ferulic_tables::same_name;
use rusqlite::{Connection, Row};

use super::{ConfirmOptions, Reading};
use crate::cells::{Cells, Days, day_of, period};
use crate::error::{Error, Result};
use crate::terms::Terms;

const SUBJECTS: &str = "
    SELECT coalesce(s.repeats, s.id), s.content, s.name, s.sample, s.aliases, s.position, s.plate, s.acquired,
        f.path, o.member, f.sha256
    FROM subjects s LEFT JOIN sources o ON o.subject = s.id AND o.replicate = 0 LEFT JOIN files f ON f.id = o.file
    WHERE s.run = ? ORDER BY s.id";

/// A subject, and the row that names it.
pub(super) struct Fit {
    /// The one that counts, if this was a repeat.
    pub subject: i64,
    pub found: ReferenceRow,
    pub name: String,
    pub sample: Option<String>,
    pub run: i64,
    time: String,
    plate: Option<String>,
    acquired: Option<i64>,
    content: i64,
    sha256: Option<String>,
}

/// The run and the days that the whole sheet is for.
pub(super) struct Restriction {
    run: Option<String>,
    days: Option<(i64, i64)>,
}

/// Where and when a subject was measured and scored.
struct Origin<'a> {
    run: i64,
    plate: Option<&'a str>,
    source: &'a Path,
    /// When it was taken, and when it was scored.
    days: [Option<i64>; 2],
}

impl Restriction {
    pub fn new(options: &ConfirmOptions) -> Result<Self> {
        // The journal has absolute paths, which end with no `./` or `../`.
        let spell = |name: &String| match std::path::absolute(name) {
            Ok(path) if name.starts_with('.') => path.to_string_lossy().into_owned(),
            _ => name.clone(),
        };
        Ok(Self {
            run: options.run.as_ref().map(spell),
            days: period("date", options.date.as_deref())?,
        })
    }

    pub fn is_narrow(&self) -> bool {
        self.run.is_some() || self.days.is_some()
    }
}

impl Origin<'_> {
    fn is_of(&self, run: Option<&str>, days: Option<(i64, i64)>) -> bool {
        let is_within = |(first, last)| {
            self.days
                .iter()
                .flatten()
                .any(|day| (first..=last).contains(day))
        };
        run.is_none_or(|run| self.is_of_run(run)) && days.is_none_or(is_within)
    }

    fn is_of_run(&self, name: &str) -> bool {
        let has_the_name = |path: &Path| {
            path.ends_with(name)
                || path
                    .file_stem()
                    .is_some_and(|stem| same_name(&stem.to_string_lossy(), name))
        };
        // Bruker's folders number each spot's repeats, so a small number is never a folder's name.
        let is_small_number = name.parse::<u16>().is_ok();
        self.plate.is_some_and(|plate| same_name(plate, name))
            || same_name(&self.run.to_string(), name)
            || !is_small_number && self.source.ancestors().any(has_the_name)
    }
}

/// One model's subjects that the sheet names, each once, oldest first. Subjects that could not be
/// scored are among them, or today's result for one would pass for a correction of yesterday's.
pub(super) fn fits(
    db: &Connection,
    terms: &Terms,
    sheet: &mut ReferenceSheet,
    restriction: &Restriction,
    options: &ConfirmOptions,
) -> Result<Vec<Fit>> {
    let mut runs = db.prepare("SELECT r.id, r.time FROM runs r JOIN terms t ON t.id = r.terms WHERE t.model = ? ORDER BY r.id")?;
    let (mut subjects, mut days) = (db.prepare(SUBJECTS)?, Days::default());
    let (mut fits, mut by_subject, mut by_row) =
        (Vec::<Fit>::new(), HashMap::new(), HashMap::new());
    for run in runs.query_map([terms.model_id], |row| <(i64, String)>::try_from(row))? {
        let (run, time) = run?;
        let (mut rows, scored) = (subjects.query([run])?, day_of(&time));
        while let Some(row) = rows.next()? {
            let mut source = PathBuf::from(row.text(8)?.unwrap_or_default());
            source.extend(row.text(9)?);
            let (plate, acquired) = (row.text(6)?, days.of(row.text(7)?));
            let origin = Origin {
                run,
                plate,
                source: &source,
                days: [acquired, scored],
            };
            if !origin.is_of(restriction.run.as_deref(), restriction.days) {
                continue;
            }
            let identity = identity(row, &source)?;
            let is_for_it = |it: Occasion| origin.is_of(it.run, it.day.map(|day| (day, day)));
            let Some(found) = sheet.find(&identity, is_for_it)? else {
                continue;
            };
            let fit = Fit {
                subject: row.get(0)?,
                name: identity.id,
                sample: identity.sample,
                time: time.clone(),
                plate: plate.map(str::to_owned),
                content: row.get(1)?,
                sha256: row.get(10)?,
                found,
                run,
                acquired,
            };
            // Under its other name, the same spectrum may have a row of its own.
            if let Some(first) = by_subject.get(&fit.subject).map(|&at: &usize| &fits[at]) {
                if sheet
                    .labels(first.found.row)
                    .eq(sheet.labels(fit.found.row))
                {
                    continue;
                }
                return Err(Error::Results(format!(
                    "{} and {} have different results, and are one and the same spectrum; correct or remove one row",
                    sheet.describe(first.found.row),
                    sheet.describe(fit.found.row)
                )));
            }
            let first = *by_row.entry(fit.found.row).or_insert(fits.len());
            if let Some(first) = fits
                .get(first)
                .filter(|it| !is_one_isolate(sheet, it, &fit, options))
            {
                return Err(ambiguous(sheet, first, &fit));
            }
            by_subject.insert(fit.subject, fits.len());
            fits.push(fit);
        }
    }
    Ok(fits)
}

fn identity(row: &Row, source: &Path) -> Result<Identity> {
    let mut identity = Identity::default();
    (identity.id, identity.sample) = (row.get(2)?, row.get(3)?);
    (identity.aliases, identity.position) = (row.list(4)?, row.get(5)?);
    identity.source = source.into();
    // The rows of a table, or of a DataFrame, may still be named by their files' paths.
    if identity.aliases.is_empty() && identity.id.contains(['/', '#']) {
        identity.restore_aliases(None);
    }
    Ok(identity)
}

fn is_one_isolate(sheet: &ReferenceSheet, a: &Fit, b: &Fit, options: &ConfirmOptions) -> bool {
    // A folder may be scored while the instrument is still filling it.
    let is_one_plate = a.plate.is_some()
        && a.acquired.is_some()
        && (&a.plate, a.acquired) == (&b.plate, b.acquired);
    match a.run == b.run || is_one_plate {
        true => sheet.are_replicates(&a.found, &b.found),
        false => options.every_run,
    }
}

/// Two models may well answer for one isolate. But `A1` of the old model and `A1` of the new are
/// one only if they are the same spectrum.
pub(super) fn refuse_strangers_across_models(
    readings: &[Reading],
    options: &ConfirmOptions,
) -> Result<()> {
    if options.every_run
        || options.date.is_some()
        || options.date_column.is_some()
        || readings.len() < 2
    {
        return Ok(());
    }
    let mut firsts = HashMap::<usize, (usize, &Fit)>::new();
    for (model, reading) in readings.iter().enumerate() {
        let mut rows = std::collections::HashSet::new();
        let recurring = reading
            .fits
            .iter()
            .filter(|it| it.found.has_a_recurring_id());
        for fit in recurring.filter(|it| rows.insert(it.found.row)) {
            let (other, first) = *firsts.entry(fit.found.row).or_insert((model, fit));
            let is_one_file = fit.sha256.is_some() && fit.sha256 == first.sha256;
            if other != model && fit.content != first.content && !is_one_file {
                return Err(ambiguous(&reading.sheet, first, fit));
            }
        }
    }
    Ok(())
}

fn ambiguous(sheet: &ReferenceSheet, a: &Fit, b: &Fit) -> Error {
    let describe = |fit: &Fit| {
        let plate = fit
            .plate
            .as_ref()
            .map_or(String::new(), |plate| format!(", plate {plate:?}"));
        format!("{:?} (run {}, at {}{plate})", fit.name, fit.run, fit.time)
    };
    let remedy = match a.run == b.run {
        true => {
            "write full ids in the sheet, name the plate or folder with the option `run`, or say with the option `id_pattern` which part of a path is the id"
        }
        false => {
            "say which with the option `run` or the option `date`, or for each row with the option `run_column` or the option \
             `date_column`. If an id is always one isolate, give the option `every_run`"
        }
    };
    Error::Results(format!(
        "{} fits several answers, such as {} and {}, so nothing was entered; {remedy}",
        sheet.describe(b.found.row),
        describe(a),
        describe(b)
    ))
}
