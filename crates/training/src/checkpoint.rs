//! The files from which an interrupted run resumes: one for each network, named by a hash of all that
//! decides how it is trained.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Once;
use std::time::{Duration, Instant};

use ferulic_pipeline::{pack, unpack};
use ferulic_tables::AtomicFile;
use serde::Serialize;
use serde::de::DeserializeOwned;

const EXTENSION: &str = "member";

pub(crate) type Arrays = BTreeMap<String, Vec<f32>>;

/// Where and how often one run saves. A checkpoint only saves time, so its failure ends nothing.
pub(crate) struct Checkpoints {
    folder: PathBuf,
    interval: Duration,
    began: Instant,
    warn: Box<dyn Fn(String) + Send + Sync>,
    warned: Once,
}

impl Checkpoints {
    pub fn new(
        folder: PathBuf,
        interval: Duration,
        warn: Box<dyn Fn(String) + Send + Sync>,
    ) -> Self {
        Self {
            folder,
            interval,
            began: Instant::now(),
            warn,
            warned: Once::new(),
        }
    }

    /// Tells of the first failure; the others are likely to be the same.
    fn failed(&self, action: &str, path: &Path, cause: impl Display) {
        let message = format!(
            "cannot {action} the checkpoint {}: {cause}; going on without it",
            path.display()
        );
        self.warned.call_once(|| (self.warn)(message));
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
    pub fn remove(&self) {
        let Ok(entries) = fs::read_dir(&self.folder) else {
            return;
        };
        for path in entries.flatten().map(|entry| entry.path()) {
            if path.extension() == Some(EXTENSION.as_ref()) || AtomicFile::is_temporary(&path) {
                fs::remove_file(&path).unwrap_or_else(|cause| self.failed("remove", &path, cause));
            }
        }
        let _ = fs::remove_dir(&self.folder);
    }
}

/// One network's file.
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

    pub fn load<M: DeserializeOwned>(&self) -> Option<(M, Arrays)> {
        let path = self
            .checkpoints
            .folder
            .is_dir()
            .then(|| self.path())
            .filter(|path| path.exists())?;
        let loaded = fs::read(&path)
            .map_err(|cause| cause.to_string())
            .and_then(|bytes| unpack(&bytes));
        loaded
            .map_err(|cause| self.checkpoints.failed("resume from", &path, cause))
            .ok()
    }

    pub fn save(&mut self, metadata: &impl Serialize, arrays: &Arrays) {
        let path = self.path();
        let write = || -> Result<(), Box<dyn std::error::Error>> {
            fs::create_dir_all(&self.checkpoints.folder)?;
            let mut file = AtomicFile::create(&path)?;
            file.write_all(&pack(metadata, arrays)?)?;
            Ok(file.commit()?)
        };
        write().unwrap_or_else(|cause| self.checkpoints.failed("write", &path, cause));
        self.saved = Instant::now();
    }
}
