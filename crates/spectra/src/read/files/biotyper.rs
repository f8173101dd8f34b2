//! Laboratory numbers in a routine Biotyper export:
//! `<project>/runInfo.json`, `<project>/<analyte>/info`, `<project>/<analyte>/0_<spot>/1/1SLin/fid`.

use std::collections::HashMap;
use std::path::{Path, PathBuf, absolute};

use serde_json::Value;

use super::content::load_file;
use super::names::Role;
use crate::{Identity, limits};

/// From a `fid` to its project's folder.
const LEVELS: usize = 5;

#[derive(Default)]
pub(super) struct Biotyper {
    /// The analyte's UID and laboratory number, by the folder that holds its `info`.
    spots: HashMap<PathBuf, (Option<String>, Option<String>)>,
    /// The laboratory number, by the project's folder joined with the analyte's UID.
    runs: HashMap<PathBuf, String>,
}

impl Biotyper {
    pub fn add(&mut self, path: &Path, role: Role, bytes: &[u8]) -> Result<(), String> {
        let json: Value = serde_json::from_str(&encoding_rs::UTF_8.decode(bytes).0)
            .map_err(|error| format!("not the JSON of a Biotyper export ({error})"))?;
        let folder = absolute(path).unwrap_or_default().with_file_name("");
        if role == Role::SpotInfo {
            self.spots.insert(folder, analyte(&json));
            return Ok(());
        }
        for entry in json["Analytes"].as_array().into_iter().flatten() {
            if let (Some(uid), Some(number)) = analyte(entry) {
                self.runs.insert(folder.join(uid), number);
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

    /// Gives a Bruker spectrum its laboratory number, if the export has one for it.
    pub fn identify(&self, identity: &mut Identity) {
        if self.spots.is_empty() && self.runs.is_empty() {
            return;
        }
        let fid = absolute(&identity.source).unwrap_or_default();
        for folder in fid.ancestors().skip(1).take(LEVELS - 1) {
            let (uid, own) = self.spots.get(folder).cloned().unwrap_or_default();
            let analyte = uid
                .as_ref()
                .map_or(folder.to_owned(), |uid| folder.with_file_name(uid));
            let listed = self.runs.get(&analyte).cloned();
            identity.sample = listed.clone().or(own.clone());
            if identity.sample.is_some() {
                return identity
                    .aliases
                    .extend([listed, own, uid].into_iter().flatten());
            }
        }
    }
}

fn analyte(json: &Value) -> (Option<String>, Option<String>) {
    let field = |name: &str| match &json[name] {
        Value::String(text) if !text.trim().is_empty() => Some(text.trim().to_owned()),
        Value::Number(number) => Some(number.to_string()),
        _ => None,
    };
    (field("AnalyteUid"), field("AnalyteId"))
}
