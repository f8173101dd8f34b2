//! The file, and the transactions that keep it whole.

use std::fs::OpenOptions;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::Duration;

use rusqlite::{Connection, OpenFlags, TransactionBehavior};

use crate::error::{Error, Result};

/// `FRLJ`, in the header of the file.
const APPLICATION_ID: i64 = 0x4652_4C4A;
/// Raise it, and upgrade older files, whenever the tables or the JSON in them change.
const VERSION: i64 = 1;
/// Another program may be entering a year's results.
const LONGEST_WAIT: Duration = Duration::from_secs(300);

/// An open journal.
///
/// It uses SQLite's rollback journal, not a write-ahead log: it is then one file at rest, which
/// can be copied, or read from a folder that may not be written.
#[derive(Debug)]
pub struct Journal {
    pub(crate) connection: Connection,
    path: PathBuf,
}

impl Journal {
    /// Opens one that exists.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let cannot_open = |cause| Error::Open {
            path: path.into(),
            cause,
        };
        if !path.metadata().map_err(cannot_open)?.is_file() {
            return Err(Error::NotAJournal(path.into()));
        }
        // SQLite gives some relative names, such as `:memory:`, a meaning of their own.
        let absolute = std::path::absolute(path).map_err(cannot_open)?;
        let connect = || {
            let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
            let connection = Connection::open_with_flags(absolute, flags)?;
            connection.busy_timeout(LONGEST_WAIT)?;
            // EXTRA makes a commit outlast a power cut. The cache is in KiB.
            connection.execute_batch("PRAGMA synchronous = EXTRA; PRAGMA cache_size = -65536")?;
            Ok(connection)
        };
        let journal = Self {
            connection: connect().map_err(|error: Error| error.in_file(path))?,
            path: path.into(),
        };
        journal.read(|_| Ok(()))?;
        Ok(journal)
    }

    /// Opens one, or makes one that only its owner can read, and checks that it can be written.
    pub fn open_or_create(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        create_privately(path).map_err(|cause| Error::Open {
            path: path.into(),
            cause,
        })?;
        let journal = Self::open(path)?;
        journal.write(|_| Ok(()))?;
        Ok(journal)
    }

    /// Where it is.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Runs `work` on one state of the journal. One that has no tables yet gives the default.
    pub(crate) fn read<T: Default>(
        &self,
        work: impl FnOnce(&Connection) -> Result<T>,
    ) -> Result<T> {
        self.transact(TransactionBehavior::Deferred, |db, is_new| match is_new {
            true => Ok(T::default()),
            false => work(db),
        })
    }

    /// Keeps all that `work` writes, or nothing. Other writers wait.
    pub(crate) fn write<T>(&self, work: impl FnOnce(&Connection) -> Result<T>) -> Result<T> {
        self.transact(TransactionBehavior::Immediate, |db, is_new| {
            if is_new {
                db.execute_batch(include_str!("schema.sql"))?;
                db.pragma_update(None, "application_id", APPLICATION_ID)?;
                db.pragma_update(None, "user_version", VERSION)?;
            }
            work(db)
        })
    }

    fn transact<T>(
        &self,
        behaviour: TransactionBehavior,
        work: impl FnOnce(&Connection, bool) -> Result<T>,
    ) -> Result<T> {
        let attempt = || {
            let db = rusqlite::Transaction::new_unchecked(&self.connection, behaviour)?;
            let result = work(&db, self.is_new(&db)?)?;
            db.commit()?;
            Ok(result)
        };
        attempt().map_err(|error: Error| error.in_file(&self.path))
    }

    /// Refuses a file that this release must not touch.
    fn is_new(&self, db: &Connection) -> Result<bool> {
        let pragma = |name| db.pragma_query_value(None, name, |row| row.get::<_, i64>(0));
        // SQLite takes any file of one byte for an empty database.
        let is_empty = || self.path.metadata().is_ok_and(|file| file.len() == 0);
        match (pragma("application_id")?, pragma("user_version")?) {
            (APPLICATION_ID, VERSION) => Ok(false),
            (APPLICATION_ID, found) if found > VERSION => Err(Error::Newer {
                path: self.path.clone(),
                found,
                supported: VERSION,
            }),
            (0, 0) if is_empty() => Ok(true),
            _ => Err(Error::NotAJournal(self.path.clone())),
        }
    }
}

/// SQLite gives its side file the permissions of this one.
fn create_privately(path: &Path) -> std::io::Result<()> {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    match options.write(true).create_new(true).open(path) {
        Err(cause) if cause.kind() == ErrorKind::AlreadyExists => {}
        other => return other.map(drop),
    }
    // Someone else's empty file was set up to be shared, and may not be changed anyway.
    #[cfg(unix)]
    if path
        .metadata()
        .is_ok_and(|file| file.is_file() && file.len() == 0)
    {
        let _ = std::fs::set_permissions(path, std::os::unix::fs::PermissionsExt::from_mode(0o600));
    }
    Ok(())
}
