//! The model file. docs/model-file.md describes its layout.

mod container;
mod layout;

use std::io::Write;
use std::path::Path;

use ferulic_tables::AtomicFile;

use self::container::{FORMAT_VERSION, Fault};
use crate::{Error, Pipeline, Result};

impl Pipeline {
    /// Writes the model file. An existing file is replaced only once the new one is whole.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let path = path.as_ref();
        let bytes = self.to_bytes()?;
        let mut file = AtomicFile::create(path)?;
        file.write_all(&bytes)
            .map_err(|cause| Error::Invalid(format!("cannot write {}: {cause}", path.display())))?;
        Ok(file.commit()?)
    }

    /// Opens a model file, on the CPU. No code in it is run.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let bytes = std::fs::read(path).map_err(|cause| Error::Read {
            path: path.into(),
            cause,
        })?;
        layout::read(&bytes).map_err(|fault| fault.in_file(path))
    }

    /// The bytes that [`Self::save`] writes.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        layout::write(&self.parts).map_err(|fault| fault.in_file(Path::new("the model")))
    }

    /// Opens the bytes of a model file, on the CPU.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        layout::read(bytes).map_err(|fault| fault.in_file(Path::new("the model")))
    }
}

impl Fault {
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
