//! Files that appear whole or not at all.

use std::fs;
use std::io::{self, BufWriter, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use tempfile::{NamedTempFile, TempPath};

use crate::{Error, Result};

const PREFIX: &str = ".ferulic-";
const SUFFIX: &str = ".part";

/// A buffered file that replaces its destination only on [`commit`](Self::commit).
///
/// Dropped without that, it leaves the destination as it was. A destination that is not a regular
/// file, such as a pipe or `/dev/null`, is written in place.
#[derive(Debug)]
pub struct AtomicFile {
    file: BufWriter<fs::File>,
    temporary: Option<TempPath>,
    destination: PathBuf,
}

impl AtomicFile {
    /// Starts a temporary sibling of `path`, so that a missing folder shows before any work is done.
    pub fn create(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        Self::start(path).map_err(|cause| Error::write(path, cause))
    }

    fn start(path: &Path) -> io::Result<Self> {
        let existing = fs::metadata(path).ok();
        if existing.as_ref().is_some_and(|found| !found.is_file()) {
            return Ok(Self {
                file: BufWriter::new(fs::File::options().write(true).open(path)?),
                temporary: None,
                destination: path.to_owned(),
            });
        }
        // A symbolic link keeps pointing at the file that it names.
        let destination = match path.is_symlink() && existing.is_some() {
            true => fs::canonicalize(path)?,
            false => path.to_owned(),
        };
        let (file, temporary) = sibling(&destination)?.into_parts();
        if let Some(existing) = existing {
            if existing.permissions().readonly() {
                let kind = io::ErrorKind::PermissionDenied;
                return Err(io::Error::new(kind, "the file is read-only"));
            }
            file.set_permissions(existing.permissions())?;
        }
        Ok(Self {
            file: BufWriter::with_capacity(1 << 16, file),
            temporary: Some(temporary),
            destination,
        })
    }

    /// Whether `path` names a temporary file, as a process that is killed while it writes leaves one.
    pub fn is_temporary(path: &Path) -> bool {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        name.starts_with(PREFIX) && name.ends_with(SUFFIX)
    }

    /// Puts the contents on the disk, and then in the destination's place.
    pub fn commit(mut self) -> Result<()> {
        let mut finish = || {
            self.file.flush()?;
            if let Some(temporary) = self.temporary.take() {
                self.file.get_ref().sync_all()?;
                temporary.persist(&self.destination)?;
            }
            Ok(())
        };
        finish().map_err(|cause| Error::write(&self.destination, cause))
    }
}

fn sibling(destination: &Path) -> io::Result<NamedTempFile> {
    let folder = match destination.parent() {
        Some(parent) if !parent.as_os_str().is_empty() => parent,
        _ => Path::new("."),
    };
    if !folder.is_dir() {
        let problem = format!("there is no folder {}", folder.display());
        return Err(io::Error::new(io::ErrorKind::NotFound, problem));
    }
    // Opened here and not by `tempfile`, whose files are private to their owner.
    tempfile::Builder::new()
        .prefix(PREFIX)
        .suffix(SUFFIX)
        .make_in(folder, |path| fs::File::create_new(path))
}

impl Write for AtomicFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}

impl Seek for AtomicFile {
    fn seek(&mut self, position: SeekFrom) -> io::Result<u64> {
        self.file.seek(position)
    }
}
