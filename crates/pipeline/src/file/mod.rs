//! The model file. docs/model-file.md describes its layout.

mod container;
mod format_1;
mod group_record;
mod layout;
mod posterior;

use std::collections::BTreeMap;
use std::io::Write;
use std::path::Path;

use ferulic_tables::AtomicFile;
use ndarray::Ix1;
use serde::Serialize;
use serde::de::DeserializeOwned;

use self::container::{Arrays, FORMAT_VERSION, Fault, Writer, fingerprint};
use crate::error::{Error, Result};
use crate::pipeline::Pipeline;

impl Pipeline {
    /// Writes the model file. An existing file is replaced only once the new one is whole.
    ///
    /// If it was trained on named groups, their record goes beside it, as `PATH.groups`.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let path = path.as_ref();
        let bytes = self.to_bytes()?;
        let mut file = AtomicFile::create(path)?;
        file.write_all(&bytes)
            .map_err(|cause| Error::Invalid(format!("cannot write {}: {cause}", path.display())))?;
        file.commit()?;
        if self.seen.groups.is_empty() || !path.is_file() {
            return Ok(());
        }
        let record = group_record::path_beside(path);
        group_record::write(&record, &self.seen, fingerprint(&bytes)).map_err(|fault| {
            Error::Invalid(format!(
                "the model was saved, but {} cannot be written: {}",
                record.display(),
                fault.in_words()
            ))
        })
    }

    /// Opens a model file, on the CPU. No code in it is run.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let bytes = std::fs::read(path).map_err(|cause| Error::Read {
            path: path.into(),
            cause,
        })?;
        let mut model = read(&bytes).map_err(|fault| fault.in_file(path))?;
        group_record::read(
            &group_record::path_beside(path),
            &mut model.seen,
            fingerprint(&bytes),
        );
        Ok(model)
    }

    /// The bytes that [`Self::save`] writes.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        layout::write(self).map_err(|fault| fault.in_file(Path::new("the model")))
    }

    /// What tells it from every other model: the start of the checksum that [`Self::save`] writes.
    pub fn fingerprint(&self) -> Result<String> {
        Ok(fingerprint(&self.to_bytes()?).unwrap_or_default())
    }

    /// The same of a model file, as it was written; `None` for any other path.
    pub fn fingerprint_of_file(path: &Path) -> Option<String> {
        // A pipe could not be read a second time.
        fingerprint(&path.is_file().then(|| std::fs::read(path))?.ok()?)
    }

    /// Opens the bytes of a model file, on the CPU.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        read(bytes).map_err(|fault| fault.in_file(Path::new("the model")))
    }
}

fn read(bytes: &[u8]) -> std::result::Result<Pipeline, Fault> {
    let (header, arrays) = Arrays::open(bytes)?;
    match header.format_version {
        1 => format_1::upgrade(header.metadata()?, &arrays),
        _ => layout::read(header.metadata()?, &arrays),
    }
}

type Lists = BTreeMap<String, Vec<f32>>;

/// Any metadata and lists of numbers, in a model file's checksummed container.
pub fn pack(metadata: &impl Serialize, lists: &Lists) -> std::result::Result<Vec<u8>, String> {
    let mut file = Writer::default();
    for (name, values) in lists {
        file.list(name.clone(), values);
    }
    file.finish(metadata).map_err(Fault::in_words)
}

/// The reverse of [`pack`].
pub fn unpack<M: DeserializeOwned>(bytes: &[u8]) -> std::result::Result<(M, Lists), String> {
    let (header, file) = Arrays::open(bytes).map_err(Fault::in_words)?;
    let lists = file.below::<f32, Ix1>("").map_err(Fault::in_words)?;
    Ok((
        header.metadata().map_err(Fault::in_words)?,
        lists
            .into_iter()
            .map(|(name, values)| (name, values.to_vec()))
            .collect(),
    ))
}

impl Fault {
    fn in_words(self) -> String {
        match self {
            Self::Damaged(problem) => problem,
            Self::Newer(found) => format!("it is of format {found}"),
        }
    }

    fn in_file(self, path: &Path) -> Error {
        match self {
            Self::Damaged(problem) => Error::Damaged {
                path: path.into(),
                problem,
            },
            Self::Newer(found) => Error::NewerFormat {
                path: path.into(),
                found,
                supported: FORMAT_VERSION,
            },
        }
    }
}
