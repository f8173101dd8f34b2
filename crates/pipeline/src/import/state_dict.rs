//! MaldiDeepKit's PyTorch tensors, renamed and laid out for Ferulic's channels-last layers.

use std::collections::HashMap;
use std::path::Path;

use burn::store::pytorch_reader::{DType, PytorchReader, Tensor};
use ferulic_classifier::Weights;
use ndarray::{ArrayD, Axis, Slice};

use super::sidecar::Hyperparameters;

type Result<T> = std::result::Result<T, String>;

/// Reads the file, whose pickle is parsed as data. Any tensor that is left over is refused.
pub(super) fn read(path: &Path, network: &Hyperparameters) -> Result<Weights> {
    let file_bytes = std::fs::metadata(path)
        .map_err(|error| error.to_string())?
        .len();
    let reader = PytorchReader::new(path)
        .map_err(|error| format!("it is not a PyTorch state dictionary ({error})"))?;
    let mut translation = Translation {
        theirs: reader.into_tensors(),
        ours: Weights::new(),
        file_bytes,
    };
    match network {
        Hyperparameters::Mlp {
            head_dims,
            use_attention,
            ..
        } => translation.mlp(head_dims.len(), *use_attention),
        Hyperparameters::Cnn { channels, .. } => translation.cnn(channels),
        Hyperparameters::Resnet {
            blocks_per_stage, ..
        } => translation.resnet(blocks_per_stage),
        Hyperparameters::Transformer { depth, .. } => translation.transformer(*depth),
    }?;
    match translation
        .theirs
        .keys()
        .filter(|name| !name.ends_with("num_batches_tracked"))
        .min()
    {
        Some(name) => Err(format!(
            "its tensor `{name}` has no place in the network that its .json describes"
        )),
        None => Ok(translation.ours),
    }
}

struct Translation {
    theirs: HashMap<String, Tensor>,
    ours: Weights,
    file_bytes: u64,
}

impl Translation {
    fn take(&mut self, name: &str) -> Result<ArrayD<f32>> {
        let tensor = self
            .theirs
            .remove(name)
            .ok_or_else(|| format!("its tensor `{name}` is missing"))?;
        if tensor.dtype() != DType::F32 {
            return Err(format!(
                "its tensor `{name}` holds {:?}; save the model in 32-bit floats",
                tensor.dtype()
            ));
        }
        if tensor.byte_len() as u64 > self.file_bytes {
            return Err(format!(
                "its tensor `{name}` claims more bytes than the file has"
            ));
        }
        let bytes = tensor
            .read()
            .map_err(|error| format!("its tensor `{name}` is damaged ({error})"))?;
        ArrayD::from_shape_vec(tensor.shape(), bytemuck::pod_collect_to_vec(&bytes))
            .map_err(|error| error.to_string())
    }

    /// PyTorch puts outputs first and Ferulic last, so reversing the axes suits every layer.
    fn reversed(&mut self, theirs: &str, ours: &str) -> Result<()> {
        let array = self.take(theirs)?.reversed_axes();
        self.ours.insert(ours.into(), array);
        Ok(())
    }

    /// Drops the axes of length 1 that only serve PyTorch's broadcasting, down to `rank`.
    fn squeezed(&mut self, ours: &str, mut array: ArrayD<f32>, axis: usize, rank: usize) {
        while array.ndim() > rank && array.len_of(Axis(axis)) == 1 {
            array = array.remove_axis(Axis(axis));
        }
        self.ours.insert(ours.into(), array);
    }

    fn renamed(&mut self, theirs: &str, ours: &str, fields: &[(&str, &str)]) -> Result<()> {
        fields.iter().try_for_each(|(from, to)| {
            self.reversed(&format!("{theirs}.{from}"), &format!("{ours}.{to}"))
        })
    }

    /// A linear or convolution layer with a bias.
    fn layer(&mut self, theirs: &str, ours: &str) -> Result<()> {
        self.renamed(theirs, ours, &[("weight", "weight"), ("bias", "bias")])
    }

    fn layer_norm(&mut self, theirs: &str, ours: &str) -> Result<()> {
        self.renamed(theirs, ours, &[("weight", "scale"), ("bias", "shift")])
    }

    fn batch_norm(&mut self, theirs: &str, ours: &str) -> Result<()> {
        self.layer_norm(theirs, ours)?;
        self.renamed(
            theirs,
            ours,
            &[("running_mean", "mean"), ("running_var", "variance")],
        )
    }

    fn mlp(&mut self, later_layers: usize, gate: bool) -> Result<()> {
        self.layer("proj.0", "backbone.blocks.0.linear")?;
        self.batch_norm("proj.1", "backbone.blocks.0.norm")?;
        if gate {
            self.layer("attn.0", "backbone.gate")?;
        }
        // Each of their layers is four modules: linear, BatchNorm, ReLU and dropout.
        for layer in 0..later_layers {
            self.layer(
                &format!("head.{}", 4 * layer),
                &format!("backbone.blocks.{}.linear", layer + 1),
            )?;
            self.batch_norm(
                &format!("head.{}", 4 * layer + 1),
                &format!("backbone.blocks.{}.norm", layer + 1),
            )?;
        }
        self.layer(&format!("head.{}", 4 * later_layers), "head")
    }

    fn cnn(&mut self, channels: &[usize]) -> Result<()> {
        for block in 0..channels.len() {
            self.layer(
                &format!("backbone.{block}.block.0"),
                &format!("backbone.blocks.{block}.convolution"),
            )?;
            self.batch_norm(
                &format!("backbone.{block}.block.1"),
                &format!("backbone.blocks.{block}.norm"),
            )?;
        }
        // They flatten channel by channel, and Ferulic position by position.
        let dense = self.take("head.0.weight")?;
        let (&[outputs, inputs], Some(&last_channels)) = (dense.shape(), channels.last()) else {
            return Err("its tensor `head.0.weight` is not a matrix".into());
        };
        let by_channel = dense
            .to_shape((outputs, last_channels, inputs / last_channels))
            .map_err(|error| error.to_string())?;
        let by_position = by_channel
            .t()
            .to_shape((inputs, outputs))
            .map_err(|error| error.to_string())?
            .into_owned();
        self.ours
            .insert("backbone.dense.weight".into(), by_position.into_dyn());
        self.reversed("head.0.bias", "backbone.dense.bias")?;
        self.layer_norm("head.1", "backbone.norm")?;
        self.layer("head.4", "head")
    }

    fn normed_convolution(&mut self, [convolution, norm]: [String; 2], ours: &str) -> Result<()> {
        self.reversed(
            &format!("{convolution}.weight"),
            &format!("{ours}.convolution.weight"),
        )?;
        self.batch_norm(&norm, &format!("{ours}.norm"))
    }

    fn resnet(&mut self, blocks_per_stage: &[usize]) -> Result<()> {
        self.normed_convolution(["stem.0", "stem.1"].map(String::from), "backbone.stem")?;
        let places = blocks_per_stage
            .iter()
            .enumerate()
            .flat_map(|(stage, &blocks)| (0..blocks).map(move |block| (stage, block)));
        for (index, (stage, block)) in places.enumerate() {
            let theirs = |name: &str| format!("stages.{stage}.{block}.{name}");
            let ours = |name: &str| format!("backbone.blocks.{index}.{name}");
            self.normed_convolution(["conv1", "bn1"].map(theirs), &ours("first"))?;
            self.normed_convolution(["conv2", "bn2"].map(theirs), &ours("second"))?;
            if self.theirs.contains_key(&theirs("shortcut.0.weight")) {
                self.normed_convolution(
                    ["shortcut.0", "shortcut.1"].map(theirs),
                    &ours("shortcut"),
                )?;
            }
        }
        self.layer("fc", "head")
    }

    fn transformer(&mut self, depth: usize) -> Result<()> {
        // Their patch embedding is a convolution of one channel, `[width, 1, patch]`.
        let embedding = self.take("embed.proj.weight")?.reversed_axes();
        self.squeezed("backbone.embedding.weight", embedding, 1, 2);
        self.reversed("embed.proj.bias", "backbone.embedding.bias")?;
        self.layer_norm("embed.norm", "backbone.embedding_norm")?;
        let positions = self.take("pos_embed")?;
        self.squeezed("backbone.positions", positions, 0, 2);
        if self.theirs.contains_key("cls_token") {
            let token = self.take("cls_token")?;
            self.squeezed("backbone.class_token", token, 0, 1);
        }
        (0..depth).try_for_each(|block| self.transformer_block(block))?;
        self.layer_norm("norm", "backbone.norm")?;
        self.layer("head.0", "backbone.dense")?;
        self.layer("head.3", "head")
    }

    fn transformer_block(&mut self, block: usize) -> Result<()> {
        let theirs = |name: &str| format!("blocks.{block}.{name}");
        let ours = |name: &str| format!("backbone.blocks.{block}.{name}");
        for field in ["weight", "bias"] {
            let joined = self.take(&theirs(&format!("attn.qkv.{field}")))?;
            let width = joined
                .shape()
                .first()
                .ok_or("its attention has a tensor without axes")?
                / 3;
            for (index, name) in ["query", "key", "value"].into_iter().enumerate() {
                let part =
                    joined.slice_axis(Axis(0), Slice::from(index * width..(index + 1) * width));
                self.ours.insert(
                    ours(&format!("attention.{name}.{field}")),
                    part.t().to_owned(),
                );
            }
        }
        for (from, to) in [
            ("attn.proj", "attention.output"),
            ("mlp.0", "expand"),
            ("mlp.3", "contract"),
        ] {
            self.layer(&theirs(from), &ours(to))?;
        }
        let norms = [
            ("norm1", "attention_norm"),
            ("norm2", "feed_forward_norm"),
            ("attn.q_norm", "attention.query_norm"),
            ("attn.k_norm", "attention.key_norm"),
        ];
        norms
            .into_iter()
            .try_for_each(|(from, to)| self.layer_norm(&theirs(from), &ours(to)))?;
        for (from, to) in [
            ("gamma1", "attention_scale"),
            ("gamma2", "feed_forward_scale"),
        ] {
            if self.theirs.contains_key(&theirs(from)) {
                self.reversed(&theirs(from), &ours(to))?;
            }
        }
        Ok(())
    }
}
