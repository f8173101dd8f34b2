//! Outputs that are filled in parallel, and working space that is reused.

use std::cell::RefCell;
use std::mem::MaybeUninit;
use std::ops::{Deref, DerefMut};

use rayon::prelude::*;

/// Values in one piece of a pass over memory: few enough to stay in cache.
pub(crate) const PIECE: usize = 1 << 14;

/// A pass over fewer values than this is over before another thread could wake.
pub(crate) const PARALLEL_VALUES: usize = 1 << 17;

/// Panics unless `values` has exactly the given dimensions.
#[track_caller]
pub(crate) fn check_shape(name: &str, values: &[f32], shape: &[usize]) {
    let expected = (shape.iter()).try_fold(1usize, |size, &side| size.checked_mul(side));
    assert!(
        expected == Some(values.len()),
        "{name} has {} values, which is not the shape {shape:?}",
        values.len()
    );
}

/// The number of whole rows of `width` in `values`, which must hold nothing else.
#[track_caller]
pub(crate) fn count_rows(name: &str, values: &[f32], width: usize) -> usize {
    assert!(width > 0, "{name} has rows of no width");
    let rows = values.len() / width;
    check_shape(name, values, &[rows, width]);
    rows
}

/// Rows of `width` values in one piece of a pass over memory.
pub(crate) fn piece_rows(width: usize) -> usize {
    (PIECE / width).max(1)
}

/// Runs every task, on the pool if `parallel`, and returns the results in order.
pub(crate) fn run_all<T: Send, R: Send>(
    tasks: impl IntoIterator<Item = T>,
    parallel: bool,
    run: impl Fn(T) -> R + Sync,
) -> Vec<R> {
    if !parallel {
        return tasks.into_iter().map(run).collect();
    }
    let tasks: Vec<T> = tasks.into_iter().collect();
    let longest = tasks.len().div_ceil(8 * rayon::current_num_threads());
    // Behind `dyn`, rayon's machinery is compiled once for each type of task, not for each caller.
    let run: &(dyn Fn(T) -> R + Sync) = &run;
    tasks
        .into_par_iter()
        .with_max_len(longest)
        .map(run)
        .collect()
}

/// How an output divides into pieces: `segments` runs of `length` values, each cut every `piece`.
#[derive(Clone, Copy)]
pub(crate) struct Pieces {
    pub segments: usize,
    pub length: usize,
    pub piece: usize,
    pub parallel: bool,
}

/// Where a piece lies in its output.
#[derive(Clone, Copy)]
pub(crate) struct Place {
    pub segment: usize,
    /// Values before the piece, within its segment.
    pub offset: usize,
}

impl Pieces {
    /// For a light pass over `length` values that keeps rows of `width` whole.
    pub fn of_rows(length: usize, width: usize) -> Self {
        Self {
            segments: 1,
            length,
            piece: piece_rows(width) * width,
            parallel: length >= PARALLEL_VALUES,
        }
    }

    /// Makes the output, handing `write` each piece zeroed.
    pub fn fill(self, write: impl Fn(Place, &mut [f32]) + Sync) -> Vec<f32> {
        self.fill_and_collect(write).0
    }

    /// As [`Self::fill`], and also returns what `write` gave for each piece, in order.
    ///
    /// A piece is zeroed just before it is written, so the output crosses the memory bus once.
    #[allow(unsafe_code)]
    pub fn fill_and_collect<R: Send>(
        self,
        write: impl Fn(Place, &mut [f32]) -> R + Sync,
    ) -> (Vec<f32>, Vec<R>) {
        let size = self.segments * self.length;
        let mut output = Vec::with_capacity(size);
        let segments = output.spare_capacity_mut()[..size].chunks_mut(self.length.max(1));
        let pieces = segments.enumerate().flat_map(|(segment, values)| {
            let offsets = (0..).step_by(self.piece);
            let places = offsets.map(move |offset| Place { segment, offset });
            places.zip(values.chunks_mut(self.piece))
        });
        let results = run_all(pieces, self.parallel, |(place, piece)| {
            piece.fill(MaybeUninit::new(0.0));
            // SAFETY: the line above initialised every value of the piece.
            write(place, unsafe { piece.assume_init_mut() })
        });
        // SAFETY: the pieces cover the first `size` values, and each of them has been initialised.
        unsafe { output.set_len(size) };
        (output, results)
    }
}

/// Adds up equally long partial results, in order and in double precision.
pub(crate) fn total(parts: &[Vec<f32>], length: usize) -> Vec<f32> {
    let mut sums = vec![0.0f64; length];
    for part in parts {
        for (sum, &value) in sums.iter_mut().zip(part) {
            *sum += f64::from(value);
        }
    }
    sums.into_iter().map(|sum| sum as f32).collect()
}

/// Values in a cache line.
pub(crate) const LINE: usize = 16;

thread_local! {
    static SPARE: RefCell<Vec<Vec<f32>>> = const { RefCell::new(Vec::new()) };
}

/// Working space that starts on a cache line and holds whatever its last user left.
pub(crate) struct Scratch {
    buffer: Vec<f32>,
    start: usize,
    length: usize,
}

impl Scratch {
    /// Larger buffers go back to the allocator, so that a thread holds little between calls.
    const LARGEST_KEPT: usize = 1 << 20;

    pub fn new(length: usize) -> Self {
        let reused = if Self::is_kept(length) {
            SPARE.with_borrow_mut(Vec::pop)
        } else {
            None
        };
        let buffer = reused
            .filter(|buffer| buffer.len() >= length + LINE)
            .unwrap_or_else(|| vec![0.0; length + LINE]);
        let start = buffer.as_ptr().align_offset(LINE * size_of::<f32>()) % LINE;
        Self {
            buffer,
            start,
            length,
        }
    }

    pub fn zeroed(length: usize) -> Self {
        let mut scratch = Self::new(length);
        scratch.fill(0.0);
        scratch
    }

    pub fn shortened_by(mut self, count: usize) -> Self {
        self.length -= count;
        self
    }

    fn is_kept(length: usize) -> bool {
        length <= Self::LARGEST_KEPT
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        const MOST_KEPT: usize = 12;
        SPARE.with_borrow_mut(|spare| {
            if Self::is_kept(self.buffer.len() - LINE) && spare.len() < MOST_KEPT {
                spare.push(std::mem::take(&mut self.buffer));
            }
        });
    }
}

impl Deref for Scratch {
    type Target = [f32];

    #[inline]
    fn deref(&self) -> &[f32] {
        &self.buffer[self.start..][..self.length]
    }
}

impl DerefMut for Scratch {
    #[inline]
    fn deref_mut(&mut self) -> &mut [f32] {
        &mut self.buffer[self.start..][..self.length]
    }
}
