//! Laboratory numbers in a routine Biotyper export:
//! `<project>/runInfo.json`, `<project>/<analyte>/info`, `<project>/<analyte>/0_<spot>/1/1SLin/fid`.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf, absolute};

use ferulic_tables::sameness_key;
use serde_json::Value;

use super::content::load_file;
use super::names::{self, Role};
use crate::formats::spot;
use crate::limits;
use crate::read::identity::{Identity, WITHIN};

/// From a `fid` to its project's folder.
const LEVELS: usize = 5;

#[derive(Default)]
pub(super) struct Biotyper {
    /// By the folder that holds the `info`.
    spots: HashMap<PathBuf, Analyte>,
    /// From `runInfo.json`, by the project's folder joined with the analyte's UID.
    listed: HashMap<PathBuf, Analyte>,
    /// The runs that have each laboratory number, and that have each name.
    runs_by_number: HashMap<String, HashSet<String>>,
    runs_by_name: HashMap<String, HashSet<String>>,
}

struct Analyte {
    uid: Option<String>,
    number: Option<String>,
    position: Option<String>,
    /// The project's UID, or else its folder.
    run: String,
    run_name: Option<String>,
}

impl Biotyper {
    pub fn add(&mut self, path: &Path, role: Role, bytes: &[u8]) -> Result<(), String> {
        let json: Value = serde_json::from_str(&encoding_rs::UTF_8.decode(bytes).0)
            .map_err(|error| format!("not the JSON of a Biotyper export ({error})"))?;
        let folder = absolute(path).unwrap_or_default().with_file_name("");
        if role == Role::SpotInfo {
            let analyte = Analyte::new(&json, &json, folder.parent().unwrap_or(&folder));
            self.spots.insert(folder, analyte);
            return Ok(());
        }
        for entry in json["Analytes"].as_array().into_iter().flatten() {
            let analyte = Analyte::new(entry, &json, &folder);
            if let Some(uid) = &analyte.uid {
                self.listed.insert(folder.join(uid), analyte);
            }
        }
        Ok(())
    }

    /// Reads the files above a path that points into the middle of an export.
    pub fn look_above(&mut self, path: &Path) {
        let (path, mut bytes) = (absolute(path).unwrap_or_default(), Vec::new());
        for folder in path.ancestors().skip(1).take(LEVELS) {
            for (name, role) in [("info", Role::SpotInfo), ("runInfo.json", Role::RunInfo)] {
                let file = folder.join(name);
                if file.is_file() && load_file(&file, limits::METADATA_BYTES, &mut bytes).is_ok() {
                    // Outside what was given, a file of that name may be anything.
                    let _ = self.add(&file, role, &bytes);
                }
            }
        }
    }

    /// Notes the run of a spectrum. Call it for all before any is [identified](Self::identify).
    pub fn count(&mut self, fid: &Path) {
        if let Some(&(number, analyte)) = self.analytes(fid).first() {
            let (number, name) = (sameness_key(number), analyte.run_name.clone());
            let run = analyte.run.clone();
            self.runs_by_number
                .entry(number)
                .or_default()
                .insert(run.clone());
            self.runs_by_name
                .entry(name.unwrap_or_default())
                .or_default()
                .insert(run);
        }
    }

    /// Gives a Bruker spectrum its laboratory number, if the export has one for it. Laboratories
    /// count from 1 in each run, so a number that several runs have is a sample in each.
    pub fn identify(&self, identity: &mut Identity) {
        let analytes = self.analytes(&identity.source);
        let Some(&(number, shown)) = analytes.first() else {
            return;
        };
        let is_shared = |runs: Option<&HashSet<String>>| runs.is_some_and(|runs| runs.len() > 1);
        let name = shown
            .run_name
            .as_ref()
            .filter(|&name| !is_shared(self.runs_by_name.get(name)));
        identity.sample = Some(
            match is_shared(self.runs_by_number.get(&sameness_key(number))) {
                true => format!("{}{WITHIN}{number}", name.unwrap_or(&shown.run)),
                false => number.into(),
            },
        );
        identity.run = Some(name.unwrap_or(&shown.run).clone());
        identity.add_aliases([format!("{}{WITHIN}{number}", shown.run)]);
        for (number, analyte) in analytes {
            identity.add_aliases([number].into_iter().chain(analyte.uid.as_deref()));
            identity.position = identity.position.take().or(analyte.position.clone());
        }
    }

    /// What `runInfo.json`, and then `info`, say of a spectrum, where they give it a number.
    fn analytes(&self, fid: &Path) -> Vec<(&str, &Analyte)> {
        if self.spots.is_empty() && self.listed.is_empty() {
            return Vec::new();
        }
        let fid = absolute(fid).unwrap_or_default();
        let mut found = fid.ancestors().skip(1).take(LEVELS - 1).map(|folder| {
            let own = self.spots.get(folder);
            let uid = own.and_then(|own| own.uid.as_ref());
            let listed = self
                .listed
                .get(&uid.map_or(folder.to_owned(), |uid| folder.with_file_name(uid)));
            let both = listed.into_iter().chain(own);
            Vec::from_iter(both.filter_map(|analyte| Some((analyte.number.as_deref()?, analyte))))
        });
        found
            .find(|analytes| !analytes.is_empty())
            .unwrap_or_default()
    }
}

impl Analyte {
    fn new(analyte: &Value, project: &Value, project_folder: &Path) -> Self {
        let folder_name = || Some(project_folder.file_name()?.to_string_lossy().into_owned());
        Self {
            uid: field(analyte, "AnalyteUid"),
            number: field(analyte, "AnalyteId"),
            position: field(analyte, "Spot").as_deref().and_then(spot::plain),
            run: field(project, "ProjectUid").unwrap_or_else(|| names::slashed(project_folder)),
            run_name: field(project, "ProjectName").or_else(folder_name),
        }
    }
}

fn field(json: &Value, name: &str) -> Option<String> {
    match &json[name] {
        Value::String(text) if !text.trim().is_empty() => Some(text.trim().to_owned()),
        Value::Number(number) => Some(number.to_string()),
        _ => None,
    }
}
