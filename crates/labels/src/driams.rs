//! The DRIAMS benchmark (Weis et al., doi:10.1038/s41591-021-01619-9), as it is downloaded:
//! `<site>/<stage>/<year>/<code>.txt` beside `<site>/id/<year>/<year>_clean.csv`.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

use ferulic_spectra::{Error, FeatureSpace, ReadOptions, Recipe, Result, SpectrumKind};
use ferulic_tables::{DecimalMark, Encoding, Hints, Sheet, same_name};

use crate::columns::Gathered;
use crate::join::Register;
use crate::options::{DriamsStage, LabelOptions};
use crate::spelling::find_target;
use crate::verdicts::Verdicts;
use crate::wanted::Wanted;

const CODE: &str = "code";

impl DriamsStage {
    /// The quickest to read first.
    const ALL: [Self; 3] = [Self::Binned, Self::Preprocessed, Self::Raw];

    fn folder(self) -> &'static str {
        match self {
            Self::Raw => "raw",
            Self::Preprocessed => "preprocessed",
            Self::Binned => "binned_6000",
        }
    }
}

/// One year at one site.
pub(crate) struct Year {
    site: PathBuf,
    year: u16,
    pub(crate) spectra: PathBuf,
}

fn is_site(path: &Path) -> bool {
    let has_years = |folder| !years_in(&path.join(folder)).is_empty();
    has_years("id")
        && DriamsStage::ALL
            .iter()
            .any(|stage| has_years(stage.folder()))
}

fn children(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut children: Vec<PathBuf> = entries.map(|entry| entry.path()).collect();
    children.sort();
    children
}

fn name_of(path: &Path) -> &str {
    path.file_name()
        .and_then(|name| name.to_str())
        .unwrap_or_default()
}

fn years_in(folder: &Path) -> Vec<u16> {
    let folders = children(folder).into_iter().filter(|child| child.is_dir());
    folders
        .filter_map(|child| name_of(&child).parse().ok())
        .collect()
}

/// The sites among `paths`, or named `DRIAMS...` just below them. Either all paths have some, or none.
pub(crate) fn find_sites(paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let mut sites = Vec::new();
    let mut other = None;
    for path in paths {
        let before = sites.len();
        match is_site(path) {
            true => sites.push(path.clone()),
            false => sites.extend(
                children(path)
                    .into_iter()
                    .filter(|child| name_of(child).starts_with("DRIAMS") && is_site(child)),
            ),
        }
        if sites.len() == before {
            other = Some(path);
        }
    }
    match other.filter(|_| !sites.is_empty()) {
        Some(other) => Err(Error::input(
            other,
            "this is not a DRIAMS site, and cannot be read together with one",
        )),
        None => Ok(sites),
    }
}

/// Picks the stage and the years, and tells `read` what that stage's files hold.
pub(crate) fn choose_folders(
    sites: &[PathBuf],
    options: &LabelOptions,
    model: Option<&FeatureSpace>,
    read: &mut ReadOptions,
) -> Result<Vec<Year>> {
    let published = Recipe::default_for(SpectrumKind::Profile);
    let recipe = model
        .and_then(FeatureSpace::preprocessing)
        .map(|stored| &stored.recipe)
        .or(read.recipe.as_ref());
    let needs_raw = recipe.is_some_and(|recipe| *recipe != published);
    let is_everywhere = |stage: &DriamsStage| {
        sites
            .iter()
            .all(|site| !years_in(&site.join(stage.folder())).is_empty())
    };
    let stage = match options.driams_stage {
        Some(stage) if needs_raw && stage != DriamsStage::Raw => {
            return Err(Error::Options(format!(
                "DRIAMS's `{}` files were made by the driams recipe, and another is in use; give the option `driams_stage` raw",
                stage.folder()
            )));
        }
        Some(stage) => stage,
        None if needs_raw => DriamsStage::Raw,
        None => DriamsStage::ALL
            .into_iter()
            .find(is_everywhere)
            .unwrap_or(DriamsStage::Raw),
    };
    read.preprocessed = stage == DriamsStage::Preprocessed;
    if model.is_none() {
        read.recipe.get_or_insert(published);
    }
    read.kind.get_or_insert(SpectrumKind::Profile);

    let mut chosen = Vec::new();
    let mut offered = Vec::new();
    for site in sites {
        let folder = site.join(stage.folder());
        let years = years_in(&folder);
        if years.is_empty() {
            return Err(Error::input(
                &folder,
                "this folder is absent or has no years; unpack it, or choose another with the option `driams_stage`",
            ));
        }
        let wanted = years
            .iter()
            .filter(|year| options.years.is_empty() || options.years.contains(year));
        chosen.extend(wanted.map(|&year| Year {
            site: site.clone(),
            year,
            spectra: folder.join(year.to_string()),
        }));
        offered.extend(years);
    }
    offered.sort_unstable();
    offered.dedup();
    match options.years.iter().find(|year| !offered.contains(year)) {
        Some(year) => Err(Error::input(
            &sites[0].join(stage.folder()),
            format!("there is no year {year}; the years are {offered:?}"),
        )),
        None => Ok(chosen),
    }
}

/// Stacks the id sheets of `years`. A drug that one year lacks is missing in that year's rows.
pub(crate) fn read_sheets(years: &[Year], wanted: &Wanted, encoding: Encoding) -> Result<Register> {
    let sheets = years.iter().map(|year| year.sheet("clean", encoding));
    let sheets: Vec<Sheet> = sheets.collect::<Result<_>>()?;
    let mut names: Vec<&str> = Vec::new();
    for name in sheets.iter().flat_map(|sheet| wanted.in_sheet(sheet)) {
        if find_target(names.iter().copied(), name).is_none() {
            names.push(name);
        }
    }
    let mut columns = Gathered::new(names);
    let (mut codes, mut files) = (Vec::new(), Vec::new());
    let mut absences: HashMap<String, usize> = HashMap::new();
    for (year, clean) in years.iter().zip(&sheets) {
        let year_codes = clean.column(CODE)?;
        columns.add_sheet(clean, |name| {
            let heading = wanted.heading(name, clean.header().names());
            match year.column(clean, &year_codes, heading, encoding) {
                Err(cause @ Error::Table(ferulic_tables::Error::MissingColumn { .. }))
                    if !wanted.describes_rows(name) =>
                {
                    let count = absences.entry(name.to_owned()).or_default();
                    *count += 1;
                    match *count < years.len() {
                        true => Ok(vec![String::new(); year_codes.len()]),
                        false => Err(cause),
                    }
                }
                found => found,
            }
        })?;
        files.extend(year_codes.iter().map(|code| year.spectra.join(code)));
        codes.extend(year_codes.into_iter().map(str::to_owned));
    }
    let options = wanted.options;
    let mut columns = columns.finish(DecimalMark::Point, options.date_order);
    let verdicts = Verdicts::new(&mut columns, wanted)?;
    Ok(Register::of_files(columns, verdicts, codes, files, options))
}

impl Year {
    fn sheet_path(&self, kind: &str) -> PathBuf {
        let year = self.year.to_string();
        self.site
            .join("id")
            .join(&year)
            .join(format!("{year}_{kind}.csv"))
    }

    fn sheet(&self, kind: &str, encoding: Encoding) -> Result<Sheet> {
        let hints = Hints::expecting(&[CODE]).encoded(encoding);
        Ok(Sheet::open(self.sheet_path(kind), hints)?)
    }

    /// A column of the clean sheet, else of the one with patients and dates, else `site` or `year`.
    fn column(
        &self,
        clean: &Sheet,
        codes: &[&str],
        name: &str,
        encoding: Encoding,
    ) -> Result<Vec<String>> {
        let has = |sheet: &Sheet, name: &str| !sheet.header().find_all(name).is_empty();
        if !has(clean, name) {
            if same_name(name, "year") {
                return Ok(vec![self.year.to_string(); codes.len()]);
            }
            if same_name(name, "site") {
                let site = std::path::absolute(&self.site)
                    .map_err(|cause| Error::io(&self.site, cause))?;
                return Ok(vec![name_of(&site).to_owned(); codes.len()]);
            }
            if self.sheet_path("strat").is_file() {
                let strata = self.sheet("strat", encoding)?;
                if has(&strata, name) {
                    let cells: HashMap<_, _> = strata
                        .column(CODE)?
                        .into_iter()
                        .zip(strata.column(name)?)
                        .collect();
                    return Ok(codes
                        .iter()
                        .map(|code| cells.get(code).copied().unwrap_or_default().to_owned())
                        .collect());
                }
            }
        }
        Ok(clean.column(name)?.into_iter().map(str::to_owned).collect())
    }
}
