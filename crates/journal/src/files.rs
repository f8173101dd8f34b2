//! The files that answers and results came from.

use std::collections::HashMap;
use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};

use rusqlite::Connection;
use sha2::{Digest, Sha256};

use crate::error::{Error, Result};

/// Hashes each file once, however many spectra it holds.
#[derive(Default)]
pub(crate) struct Files {
    files: Vec<Hashed>,
    /// By the path as it was given.
    places: HashMap<PathBuf, usize>,
}

struct Hashed {
    path: String,
    sha256: Option<String>,
    row: Option<i64>,
}

/// A file's place among [`Files`] and, if it is an archive, the member's path.
pub(crate) type Source = (usize, Option<String>);

impl Files {
    pub fn add(&mut self, source: &Path) -> Result<Source> {
        let is_file = |path: &&Path| self.places.contains_key(*path) || path.is_file();
        let path = source.ancestors().find(is_file).unwrap_or(source);
        let member = source.strip_prefix(path).ok().filter(|_| path != source);
        let member = member.map(|it| it.to_string_lossy().into_owned());
        if let Some(&place) = self.places.get(path) {
            return Ok((place, member));
        }
        // A pipe could not be read a second time.
        let sha256 = path.is_file().then(|| sha256(path)).transpose();
        let absolute = std::path::absolute(path).unwrap_or(path.into());
        self.files.push(Hashed {
            path: absolute.to_string_lossy().into_owned(),
            sha256: sha256.map_err(|cause| Error::Open {
                path: path.into(),
                cause,
            })?,
            row: None,
        });
        self.places.insert(path.into(), self.files.len() - 1);
        Ok((self.files.len() - 1, member))
    }

    /// A file's path and its hash.
    pub fn describe(&self, place: usize) -> [&str; 2] {
        let Hashed { path, sha256, .. } = &self.files[place];
        [path, sha256.as_deref().unwrap_or_default()]
    }

    /// Its row, which is added when it is first needed.
    pub fn row(&mut self, db: &Connection, place: usize) -> Result<i64> {
        let file = &mut self.files[place];
        if let Some(row) = file.row {
            return Ok(row);
        }
        db.execute(
            "INSERT INTO files (path, sha256) VALUES (?, ?)",
            (&file.path, &file.sha256),
        )?;
        Ok(*file.row.insert(db.last_insert_rowid()))
    }
}

fn sha256(path: &Path) -> std::io::Result<String> {
    let (mut file, mut hash) = (
        BufReader::with_capacity(1 << 16, File::open(path)?),
        Sha256::new(),
    );
    while let bytes @ [_, ..] = file.fill_buf()? {
        hash.update(bytes);
        let length = bytes.len();
        file.consume(length);
    }
    Ok(hash
        .finalize()
        .iter()
        .map(|byte| format!("{byte:02x}"))
        .collect())
}
