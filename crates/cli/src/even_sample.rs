//! An evenly spaced sample of a stream whose length is not known.

/// Holds every item until it has `most`, and from then on between half that and `most`.
pub(crate) struct EvenSample<T> {
    pub items: Vec<T>,
    /// How many items were offered.
    pub seen: usize,
    most: usize,
    stride: usize,
}

impl<T> EvenSample<T> {
    pub fn new(most: usize) -> Self {
        Self {
            items: Vec::new(),
            seen: 0,
            most,
            stride: 1,
        }
    }

    /// Calls `make` only for an item that it takes.
    pub fn offer(&mut self, make: impl FnOnce() -> T) {
        if self.seen.is_multiple_of(self.stride) {
            self.items.push(make());
        }
        self.seen += 1;
        if self.items.len() > self.most {
            self.items = std::mem::take(&mut self.items)
                .into_iter()
                .step_by(2)
                .collect();
            self.stride *= 2;
        }
    }
}
