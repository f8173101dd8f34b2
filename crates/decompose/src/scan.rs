//! The pass over an ensemble's samples.

use std::io;

use rayon::prelude::*;

use crate::scores::Block;
use crate::tally::Tally;
use crate::{Ensemble, Result, Row, Summary};

/// A block holds about this many probabilities, which keeps it in a core's cache.
const NUMBERS_IN_A_BLOCK: usize = 1 << 16;
const BLOCKS_FOR_EACH_THREAD: usize = 16;

impl Ensemble<'_> {
    /// Every sample's result, in order, and their summary.
    pub fn decompose(&self) -> Result<(Vec<Row>, Summary)> {
        let mut all = Vec::new();
        let summary = self.scan(
            |_, rows| rows,
            |rows| {
                all.extend(rows);
                Ok(())
            },
        )?;
        Ok((all, summary))
    }

    /// Scores blocks of samples in parallel. There `convert` gets each block's first sample and
    /// its rows; `deliver` gets the results in order.
    ///
    /// Blocks have a fixed size and are tallied in order, so no sum depends on the thread count.
    pub(crate) fn scan<T: Send>(
        &self,
        convert: impl Fn(usize, Vec<Row>) -> T + Sync,
        mut deliver: impl FnMut(T) -> io::Result<()>,
    ) -> Result<Summary> {
        let rows = NUMBERS_IN_A_BLOCK.div_ceil(self.members.len() * self.classes().len());
        let starts: Vec<usize> = (0..self.samples()).step_by(rows).collect();
        let mut total = Tally::new(self);
        for wave in starts.chunks(BLOCKS_FOR_EACH_THREAD * rayon::current_num_threads()) {
            let score = |&start: &usize| {
                let mut tally = total.fresh(self);
                let samples = start..self.samples().min(start + rows);
                let mut block = Block::read(self, samples.clone())?;
                let rows = samples.map(|sample| {
                    let row = block.score(sample);
                    tally.add(self, sample, &row, &block);
                    row
                });
                let converted = convert(start, rows.collect());
                Ok((converted, tally))
            };
            for (converted, tally) in wave.par_iter().map(score).collect::<Result<Vec<_>>>()? {
                deliver(converted)?;
                total.merge(tally);
            }
        }
        Summary::new(self, total)
    }
}
