//! What one run through a network is for. Layers read their mode here, never from the device.

use burn::module::ParamId;
use burn::tensor::Tensor;

use crate::ops::Mask;
use crate::seed::derive_seed;

#[derive(Debug)]
enum Mode {
    Predict,
    Sample { seeds: Vec<u64> },
    Train { seed: u64 },
    Trace,
}

/// The mode of a forward pass, and what the layers leave behind in it.
#[derive(Debug)]
pub struct Pass {
    mode: Mode,
    dropout_layers: u64,
    /// New values of BatchNorm's running statistics.
    pub(crate) statistics: Vec<(ParamId, Tensor<1>)>,
    taps: Vec<Tap>,
}

/// A layer with parameters, as [`Pass::trace`] saw it.
#[derive(Debug)]
pub struct Tap {
    /// How the layer's weight acts on `input`. Every tapped layer also has a bias.
    pub kind: TapKind,
    /// `[rows, positions, inputs]`: for a convolution, its patches.
    pub input: Tensor<3>,
    /// Zeros added to the layer's output, whose gradient is that of the output.
    pub probe: Tensor<3>,
}

/// How a layer's weight acts on its input.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TapKind {
    /// A matrix `[inputs, outputs]`, at every position.
    Product,
    /// One factor for each channel of an input that is already normalised.
    Scale,
}

impl Pass {
    /// Dropout off and normalisation frozen.
    pub fn predict() -> Self {
        Self::new(Mode::Predict)
    }

    /// Dropout on and normalisation frozen. The batch is one copy of the rows for each seed, and
    /// all rows of a copy share its masks, so a spectrum's answer does not depend on its place.
    pub fn sample(seeds: Vec<u64>) -> Self {
        Self::new(Mode::Sample { seeds })
    }

    /// Dropout on, with a mask for each row, and normalisation by the batch's statistics.
    pub fn train(seed: u64) -> Self {
        Self::new(Mode::Train { seed })
    }

    /// As [`Self::predict`], keeping a [`Tap`] of each layer. The input must have autodiff on.
    pub fn trace() -> Self {
        Self::new(Mode::Trace)
    }

    /// The tapped layers, in the order in which they ran.
    pub fn into_taps(self) -> Vec<Tap> {
        self.taps
    }

    fn new(mode: Mode) -> Self {
        Self {
            mode,
            dropout_layers: 0,
            statistics: Vec::new(),
            taps: Vec::new(),
        }
    }

    pub(crate) fn is_training(&self) -> bool {
        matches!(self.mode, Mode::Train { .. })
    }

    /// Whether dropout is on and all rows share its masks.
    pub(crate) fn is_one_sample(&self) -> bool {
        matches!(&self.mode, Mode::Sample { seeds } if seeds.len() == 1)
    }

    pub(crate) fn is_tracing(&self) -> bool {
        matches!(self.mode, Mode::Trace)
    }

    /// The mask of the next dropout layer, if dropout is on.
    pub(crate) fn mask(&mut self, rate: f64) -> Option<Mask> {
        self.dropout_layers += 1;
        let key = |&seed: &u64| derive_seed(seed, [self.dropout_layers]) as u32;
        match &self.mode {
            _ if rate == 0.0 => None,
            Mode::Predict | Mode::Trace => None,
            Mode::Train { seed } => Some(Mask::EachRow {
                rate,
                key: key(seed),
            }),
            Mode::Sample { seeds } => Some(Mask::EachCopy {
                rate,
                keys: seeds.iter().map(key).collect(),
            }),
        }
    }

    /// Returns a layer's `output`, recording the layer when tracing.
    pub(crate) fn tap(
        &mut self,
        kind: TapKind,
        input: impl FnOnce() -> Tensor<3>,
        output: Tensor<3>,
    ) -> Tensor<3> {
        if !self.is_tracing() {
            return output;
        }
        let probe = Tensor::zeros(output.dims(), &output.device()).require_grad();
        self.taps.push(Tap {
            kind,
            input: input().without_autodiff(),
            probe: probe.clone(),
        });
        output + probe
    }
}
