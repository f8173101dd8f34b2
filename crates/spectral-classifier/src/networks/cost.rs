//! The arithmetic and memory that a network takes, counted without building it.

/// What one spectrum costs a network.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Cost {
    pub multiply_adds: f64,
    pub weights: f64,
    pub last_outputs: usize,
    /// Elements of the largest tensor.
    pub elements: usize,
}

impl Cost {
    /// Adds a layer that maps `inputs` values to `outputs` at each of `positions`.
    pub fn add_layer(&mut self, positions: usize, inputs: usize, outputs: usize) {
        (self.weights, self.last_outputs) =
            (self.weights + inputs as f64 * outputs as f64, outputs);
        self.multiply_adds += positions as f64 * inputs as f64 * outputs as f64;
        self.elements = self.elements.max(positions.saturating_mul(outputs));
    }
}
