//! The files from which an interrupted run resumes: one for each member, named by a hash of all that
//! decides how it is trained.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use ferulic_pipeline::internal::{pack, unpack};
use ferulic_tables::AtomicFile;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{Error, Result};

const EXTENSION: &str = "member";

pub(crate) type Arrays = BTreeMap<String, Vec<f32>>;

/// Where and how often one run saves.
pub(crate) struct Checkpoints {
    folder: PathBuf,
    interval: Duration,
    began: Instant,
}

impl Checkpoints {
    pub fn new(folder: PathBuf, interval: Duration) -> Self {
        Self {
            folder,
            interval,
            began: Instant::now(),
        }
    }

    /// `identity` reads all the data, so it is called only if there is something to load or save.
    pub fn slot<'a>(&'a self, identity: &'a dyn Fn() -> u64) -> Slot<'a> {
        Slot {
            checkpoints: self,
            identity,
            saved: Instant::now(),
        }
    }

    /// Leaves the folder if anything else is in it.
    pub fn remove(&self) -> Result<()> {
        let Ok(entries) = fs::read_dir(&self.folder) else {
            return Ok(());
        };
        for path in entries.flatten().map(|entry| entry.path()) {
            if path
                .extension()
                .is_some_and(|extension| extension == EXTENSION)
            {
                fs::remove_file(&path).map_err(|cause| failed("remove", &path, cause))?;
            }
        }
        let _ = fs::remove_dir(&self.folder);
        Ok(())
    }
}

/// One member's file.
pub(crate) struct Slot<'a> {
    checkpoints: &'a Checkpoints,
    identity: &'a dyn Fn() -> u64,
    saved: Instant,
}

impl Slot<'_> {
    fn path(&self) -> PathBuf {
        self.checkpoints
            .folder
            .join(format!("{:016x}.{EXTENSION}", (self.identity)()))
    }

    /// A finished member is saved once the whole run is long, however quick the member was.
    pub fn is_due(&self, is_finished: bool) -> bool {
        let since = if is_finished {
            self.checkpoints.began
        } else {
            self.saved
        };
        since.elapsed() >= self.checkpoints.interval
    }

    pub fn load<M: DeserializeOwned>(&self) -> Result<Option<(M, Arrays)>> {
        let path = self.checkpoints.folder.is_dir().then(|| self.path());
        let Some(path) = path.filter(|path| path.exists()) else {
            return Ok(None);
        };
        let bytes = fs::read(&path).map_err(|cause| failed("read", &path, cause))?;
        unpack(&bytes)
            .map(Some)
            .map_err(|problem| self.damaged(problem))
    }

    pub fn damaged(&self, problem: impl Display) -> Error {
        failed(
            "resume from",
            &self.path(),
            format!("{problem}; delete it to train that member anew"),
        )
    }

    pub fn save(&mut self, metadata: &impl Serialize, arrays: &Arrays) -> Result<()> {
        let path = self.path();
        let write = || -> std::result::Result<(), Box<dyn std::error::Error>> {
            fs::create_dir_all(&self.checkpoints.folder)?;
            let mut file = AtomicFile::create(&path)?;
            file.write_all(&pack(metadata, arrays)?)?;
            Ok(file.commit()?)
        };
        write().map_err(|cause| failed("write", &path, cause))?;
        self.saved = Instant::now();
        Ok(())
    }
}

fn failed(action: &str, path: &Path, cause: impl Display) -> Error {
    Error::Checkpoint(format!(
        "cannot {action} the checkpoint {}: {cause}",
        path.display()
    ))
}
