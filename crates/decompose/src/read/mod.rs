//! Files to members.

pub(crate) mod array;
pub(crate) mod columns;
mod rows;
mod score_table;
mod table;

use rayon::prelude::*;

use crate::member::Member;
use crate::{MemberFile, Options, Result};
pub use score_table::ScoreTable;

/// The most numbers held in memory for one file: 8 GiB of them.
const MOST_NUMBERS_HELD: usize = 1 << 30;

/// Reads every file. Members are named after their files, with the path where that is needed.
pub(crate) fn members(files: &[MemberFile], options: &Options) -> Result<Vec<Member<'static>>> {
    let read = |(position, file): (usize, &MemberFile)| {
        let name = if files
            .iter()
            .filter(|other| other.stem() == file.stem())
            .count()
            == 1
        {
            file.stem()
        } else if files[..position]
            .iter()
            .any(|other| other.path == file.path)
        {
            format!("{} ({})", file.path.display(), position + 1)
        } else {
            file.path.display().to_string()
        };
        if file.is_array() {
            return array::open(file, &name, options);
        }
        Ok(vec![Member {
            name,
            ..table::open(file, options)?
        }])
    };
    // Collected first, so that the error reported is the first file's, whatever the timing.
    let read: Vec<Result<_>> = files.par_iter().enumerate().map(read).collect();
    let members = read.into_iter().collect::<Result<Vec<_>>>()?;
    Ok(members.into_iter().flatten().collect())
}
