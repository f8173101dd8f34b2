//! A limit on how far a compressed file expands.

use std::cell::Cell;
use std::io::{self, Read};

use crate::limits;

/// The bytes that a compressed file may still expand to.
pub(super) struct Budget(Cell<u64>);

impl Budget {
    pub fn for_size(bytes: u64) -> Self {
        Self(Cell::new(
            bytes
                .saturating_mul(limits::EXPANSION)
                .saturating_add(limits::FILE_BYTES),
        ))
    }

    pub fn meter<R: Read>(&self, reader: R) -> Metered<'_, R> {
        Metered(reader, self)
    }

    pub fn spend(&self, bytes: u64) {
        self.0.update(|left| left.saturating_sub(bytes));
    }

    pub fn check(&self) -> io::Result<()> {
        match self.0.get() {
            0 => Err(io::Error::other(format!(
                "it expands past the limit of {} times its size; if it is sound, unpack it",
                limits::EXPANSION
            ))),
            _ => Ok(()),
        }
    }
}

pub(super) struct Metered<'a, R>(R, &'a Budget);

impl<R: Read> Read for Metered<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.1.check()?;
        let count = self.0.read(buffer)?;
        self.1.spend(count as u64);
        Ok(count)
    }
}
