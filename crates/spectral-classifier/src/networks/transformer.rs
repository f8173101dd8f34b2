//! Self-attention over patches of bins, with parallel blocks and normalised queries and keys
//! (Dehghani et al. 2023).

use burn::module::{Module, Param};
use burn::tensor::Tensor;
use serde::{Deserialize, Serialize};

use super::cost::Cost;
use super::settings::{check_depth, check_rate, check_size, require};
use crate::layers::{LayerNorm, Linear};
use crate::ops::Branch;
use crate::pass::Pass;
use crate::weights::{Init, Source};
use crate::{Result, ops};

/// Uniform with a standard deviation of 0.02, the usual start for embeddings.
const EMBEDDING_INIT: Init = Init::Uniform(0.035);

/// How the tokens become one vector.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum TokenPooling {
    /// Their mean.
    Mean,
    /// An extra, learned token.
    ClassToken,
}

/// Sizes of a transformer.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct TransformerConfig {
    /// Bins in one token.
    pub patch: usize,
    /// The width of a token.
    pub width: usize,
    /// The number of blocks.
    pub depth: usize,
    /// Attention heads; they must divide `width`.
    pub heads: usize,
    /// The width of each block's feed-forward layer.
    pub feed_forward: usize,
    /// The first value of the learned scale on each branch; 0 leaves that scale out.
    pub layer_scale: f64,
    /// How the tokens become one vector.
    pub pooling: TokenPooling,
    /// The width of the dense layer before the head.
    pub dense: usize,
    /// The dropout rate of embeddings, branches and the dense layer.
    pub dropout: f64,
    /// The dropout rate of attention weights.
    pub attention_dropout: f64,
    /// How often training skips a branch of the last block; it rises linearly from 0 in the first.
    pub stochastic_depth: f64,
}

impl TransformerConfig {
    pub(crate) fn validate(&self) -> Result<()> {
        check_size("patch", self.patch)?;
        check_size("width", self.width)?;
        check_depth("depth", self.depth)?;
        check_size("heads", self.heads)?;
        require("heads", self.width.is_multiple_of(self.heads), || {
            format!("{} does not divide the width, {}", self.heads, self.width)
        })?;
        check_size("feed_forward", self.feed_forward)?;
        require(
            "layer_scale",
            (0.0..=1e3).contains(&self.layer_scale),
            || format!("{} is not between 0 and 1000", self.layer_scale),
        )?;
        check_size("dense", self.dense)?;
        check_rate("dropout", self.dropout)?;
        check_rate("attention_dropout", self.attention_dropout)?;
        check_rate("stochastic_depth", self.stochastic_depth)
    }

    fn tokens(&self, features: usize) -> usize {
        features.div_ceil(self.patch) + usize::from(self.pooling == TokenPooling::ClassToken)
    }

    pub(crate) fn add_cost(&self, features: usize, cost: &mut Cost) {
        let tokens = self.tokens(features);
        for _ in 0..self.depth {
            cost.add_layer(tokens, self.width, 4 * self.width);
            cost.add_layer(tokens, 2 * self.width, self.feed_forward);
            cost.add_layer(tokens * self.heads, 2 * self.width / self.heads, tokens);
        }
    }
}

#[derive(Module, Debug)]
struct Attention {
    query: Linear,
    key: Linear,
    value: Linear,
    query_norm: LayerNorm,
    key_norm: LayerNorm,
    output: Linear,
    heads: usize,
    dropout: f64,
}

impl Attention {
    fn new(config: &TransformerConfig, source: &mut Source, path: &str) -> Result<Self> {
        let mut square = |name| {
            Linear::new(
                source,
                &format!("{path}.{name}"),
                config.width,
                config.width,
            )
        };
        Ok(Self {
            query: square("query")?,
            key: square("key")?,
            value: square("value")?,
            output: square("output")?,
            query_norm: LayerNorm::new(
                source,
                &format!("{path}.query_norm"),
                config.width / config.heads,
            )?,
            key_norm: LayerNorm::new(
                source,
                &format!("{path}.key_norm"),
                config.width / config.heads,
            )?,
            heads: config.heads,
            dropout: config.attention_dropout,
        })
    }

    fn forward(&self, input: Tensor<3>, pass: &mut Pass) -> Tensor<3> {
        let [rows, tokens, width] = input.dims();
        let mut normed_by_head = |projection: &Linear, norm: &LayerNorm| {
            let by_head = projection.forward(input.clone(), pass).reshape([
                rows,
                tokens * self.heads,
                width / self.heads,
            ]);
            norm.forward(by_head, pass).reshape([rows, tokens, width])
        };
        let query = normed_by_head(&self.query, &self.query_norm);
        let key = normed_by_head(&self.key, &self.key_norm);
        let value = self.value.forward(input, pass);
        let mixed = ops::attention([query, key, value], self.heads, pass.mask(self.dropout));
        self.output.forward(mixed, pass)
    }
}

#[derive(Module, Debug)]
struct Block {
    attention_norm: LayerNorm,
    attention: Attention,
    attention_scale: Option<Param<Tensor<1>>>,
    feed_forward_norm: LayerNorm,
    expand: Linear,
    contract: Linear,
    feed_forward_scale: Option<Param<Tensor<1>>>,
    dropout: f64,
    skip_rate: f64,
}

impl Block {
    fn new(config: &TransformerConfig, source: &mut Source, index: usize) -> Result<Self> {
        let path = |name| format!("backbone.blocks.{index}.{name}");
        let mut scale = |name| {
            let init = Init::Constant(config.layer_scale as f32);
            (config.layer_scale > 0.0)
                .then(|| source.parameter(&path(name), [config.width], init))
                .transpose()
        };
        Ok(Self {
            attention_scale: scale("attention_scale")?,
            feed_forward_scale: scale("feed_forward_scale")?,
            attention_norm: LayerNorm::new(source, &path("attention_norm"), config.width)?,
            attention: Attention::new(config, source, &path("attention"))?,
            feed_forward_norm: LayerNorm::new(source, &path("feed_forward_norm"), config.width)?,
            expand: Linear::new(source, &path("expand"), config.width, config.feed_forward)?,
            contract: Linear::new(source, &path("contract"), config.feed_forward, config.width)?,
            dropout: config.dropout,
            skip_rate: config.stochastic_depth * index as f64 / (config.depth - 1).max(1) as f64,
        })
    }

    fn forward(&self, input: Tensor<3>, pass: &mut Pass) -> Tensor<3> {
        let attended = self
            .attention
            .forward(self.attention_norm.forward(input.clone(), pass), pass);
        let finish = self.finish_branch(&self.attention_scale, pass);
        let sum = ops::add_branch(input.clone(), attended, finish);

        let expanded = self
            .expand
            .forward(self.feed_forward_norm.forward(input, pass), pass);
        let expanded = ops::dropout(ops::gelu(expanded), pass.mask(self.dropout));
        let contracted = self.contract.forward(expanded, pass);
        ops::add_branch(
            sum,
            contracted,
            self.finish_branch(&self.feed_forward_scale, pass),
        )
    }

    /// Dropout, the learned scale and, in training alone, stochastic depth (Huang et al. 2016).
    fn finish_branch(&self, scale: &Option<Param<Tensor<1>>>, pass: &mut Pass) -> Branch {
        let skips = pass.is_training() && self.skip_rate > 0.0;
        Branch {
            dropout: pass.mask(self.dropout),
            scale: scale.as_ref().map(Param::val),
            skip: skips.then(|| pass.mask(self.skip_rate)).flatten(),
        }
    }
}

#[derive(Module, Debug)]
pub(crate) struct Transformer {
    embedding: Linear,
    embedding_norm: LayerNorm,
    class_token: Option<Param<Tensor<1>>>,
    /// `[tokens, width]`
    positions: Param<Tensor<2>>,
    blocks: Vec<Block>,
    norm: LayerNorm,
    dense: Linear,
    patch: usize,
    dropout: f64,
}

impl Transformer {
    /// The backbone, and the width of its output.
    pub fn new(
        config: &TransformerConfig,
        source: &mut Source,
        features: usize,
    ) -> Result<(Self, usize)> {
        let has_class_token = config.pooling == TokenPooling::ClassToken;
        let backbone = Self {
            embedding: Linear::new(source, "backbone.embedding", config.patch, config.width)?,
            embedding_norm: LayerNorm::new(source, "backbone.embedding_norm", config.width)?,
            class_token: has_class_token
                .then(|| source.parameter("backbone.class_token", [config.width], EMBEDDING_INIT))
                .transpose()?,
            positions: source.parameter(
                "backbone.positions",
                [config.tokens(features), config.width],
                EMBEDDING_INIT,
            )?,
            blocks: (0..config.depth)
                .map(|index| Block::new(config, source, index))
                .collect::<Result<_>>()?,
            norm: LayerNorm::new(source, "backbone.norm", config.width)?,
            dense: Linear::new(source, "backbone.dense", config.width, config.dense)?,
            patch: config.patch,
            dropout: config.dropout,
        };
        Ok((backbone, config.dense))
    }

    /// The embedded tokens. The last patch is filled with zeros.
    pub fn prefix(&self, mut input: Tensor<3>, pass: &mut Pass) -> Tensor<3> {
        let [rows, _, features] = input.dims();
        let patches = features.div_ceil(self.patch);
        let missing = patches * self.patch - features;
        if missing > 0 {
            let zeros = Tensor::zeros([rows, 1, missing], &input.device());
            input = Tensor::cat(vec![input, zeros], 2);
        }
        let tokens = self
            .embedding
            .forward(input.reshape([rows, patches, self.patch]), pass);
        let mut tokens = self.embedding_norm.forward(tokens, pass);
        if let Some(class_token) = &self.class_token {
            tokens = Tensor::cat(
                vec![
                    class_token.val().unsqueeze::<3>().repeat_dim(0, rows),
                    tokens,
                ],
                1,
            );
        }
        tokens + self.positions.val().unsqueeze()
    }

    pub fn body(&self, prefix: Tensor<3>, pass: &mut Pass) -> Tensor<3> {
        let tokens = ops::dropout(prefix, pass.mask(self.dropout));
        let tokens = self
            .blocks
            .iter()
            .fold(tokens, |tokens, block| block.forward(tokens, pass));
        let tokens = self.norm.forward(tokens, pass);
        let pooled = match self.class_token {
            Some(_) => tokens.narrow(1, 0, 1),
            None => tokens.mean_dim(1),
        };
        ops::dropout(
            ops::gelu(self.dense.forward(pooled, pass)),
            pass.mask(self.dropout),
        )
    }
}
