//! Dividing files among jobs.

use std::str::FromStr;

use crate::{Error, Result};

/// One of several consecutive runs of the files given, written as `2/10`.
///
/// Its spectra have the ids that they have in the whole, and the shards in order are the whole.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shard {
    /// From 1.
    number: usize,
    count: usize,
}

impl FromStr for Shard {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let numbers = text.split_once('/').and_then(|(number, count)| {
            Some((number.trim().parse().ok()?, count.trim().parse().ok()?))
        });
        match numbers {
            Some((number, count)) if (1..=count).contains(&number) => Ok(Self { number, count }),
            _ => Err(Error::Invalid(format!(
                "{text:?} is not a shard; write 2/10 for the second of ten"
            ))),
        }
    }
}

impl Shard {
    /// Drops the files of other shards.
    pub(super) fn keep<T>(self, files: &mut Vec<T>) -> Result<()> {
        let (total, count) = (files.len(), self.count);
        if total < count {
            return Err(Error::Options(format!(
                "{total} files cannot be divided into {count} shards; ask for fewer"
            )));
        }
        files.truncate(total * self.number / count);
        files.drain(..total * (self.number - 1) / count);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn kept(shard: &str) -> Result<Vec<usize>> {
        let mut files = (0..7).collect();
        shard.parse::<Shard>()?.keep(&mut files).map(|()| files)
    }

    #[test]
    fn shards_in_order_are_the_whole() {
        let shards = ["1/3", "2/3", "3/3"].map(|shard| kept(shard).unwrap());
        assert_eq!(shards, [vec![0, 1], vec![2, 3], vec![4, 5, 6]]);
    }

    #[test]
    fn an_impossible_shard_is_refused() {
        for shard in ["0/3", "4/3", "1/0", "3", "-1/3", "1/8"] {
            assert!(kept(shard).is_err(), "{shard}");
        }
    }
}
