//! The JSON that MaldiDeepKit saves beside its weights, in Ferulic's terms.

use ferulic_classifier::{Architecture, PerLayer};
use ferulic_classifier::{Pointwise, Transform};
use serde::Deserialize;
use serde_json::{Value, json};

const SIDECAR_VERSION: u64 = 2;
/// The peer's floor on a standard deviation.
const SMALLEST_SPREAD: f32 = 1e-7;
/// No network bounds the width of a ResNet's input, so this does.
const MOST_FEATURES: usize = 10_000_000;

#[derive(Deserialize)]
pub(super) struct Sidecar {
    pub class_name: String,
    version: u64,
    hparams: serde_json::Map<String, Value>,
    pub fitted: Fitted,
}

#[derive(Deserialize)]
pub(super) struct Fitted {
    pub input_dim_: usize,
    pub classes_: Vec<Value>,
    pub threshold_: Option<f64>,
    pub temperature_: Option<f64>,
    #[serde(default)]
    has_warper: bool,
    feature_mean_: Option<Vec<f32>>,
    feature_std_: Option<Vec<f32>>,
    input_transform_state_: Option<TransformState>,
}

#[derive(Deserialize)]
struct TransformState {
    mode: String,
    #[serde(default, alias = "median")]
    mean: Vec<f32>,
    #[serde(default, alias = "iqr")]
    std: Vec<f32>,
}

/// The constructor arguments that shape each of the peer's networks.
#[derive(Deserialize)]
#[serde(tag = "class_name")]
pub(super) enum Hyperparameters {
    #[serde(rename = "MaldiMLPClassifier")]
    Mlp {
        hidden_dim: usize,
        head_dims: Vec<usize>,
        use_attention: bool,
        dropout_high: f64,
        dropout_low: f64,
    },
    #[serde(rename = "MaldiCNNClassifier")]
    Cnn {
        channels: Vec<usize>,
        kernel_size: PerLayer<usize>,
        pool_size: PerLayer<usize>,
        head_dim: usize,
        dropout: f64,
    },
    #[serde(rename = "MaldiResNetClassifier")]
    Resnet {
        stem_channels: usize,
        stem_kernel_size: usize,
        stem_stride: usize,
        #[serde(default)]
        use_stem_pool: bool,
        stage_channels: Vec<usize>,
        blocks_per_stage: Vec<usize>,
        block_kernel_size: usize,
        dropout: f64,
    },
    #[serde(rename = "MaldiTransformerClassifier")]
    Transformer {
        patch_size: usize,
        embed_dim: usize,
        depth: usize,
        num_heads: usize,
        mlp_ratio: f64,
        layerscale_init: Option<f64>,
        pool: String,
        head_dim: usize,
        dropout: f64,
        #[serde(default)]
        attention_dropout: f64,
        drop_path_rate: f64,
    },
}

impl Sidecar {
    /// The labels as text, as they are written in a table.
    pub fn classes(&self) -> Vec<String> {
        let text = |class: &Value| match class {
            Value::String(text) => text.clone(),
            Value::Bool(true) => "True".into(),
            Value::Bool(false) => "False".into(),
            other => other.to_string(),
        };
        self.fitted.classes_.iter().map(text).collect()
    }

    /// Refuses, by name, whatever cannot be carried over.
    pub fn hyperparameters(&self) -> Result<Hyperparameters, String> {
        if self.version != SIDECAR_VERSION {
            return Err(format!(
                "its version is {}, not {SIDECAR_VERSION}; save it again with MaldiDeepKit 0.3.0",
                self.version
            ));
        }
        if self.fitted.has_warper {
            return Err("it has a warper (`warping`), which is a Python pickle and cannot be carried over; \
                        train without one, or train in Ferulic with an aligning recipe"
                .into());
        }
        let mut arguments = self.hparams.clone();
        arguments.insert("class_name".into(), self.class_name.clone().into());
        serde_json::from_value(arguments.into())
            .map_err(|error| format!("its {} cannot be carried over: {error}", self.class_name))
    }

    pub fn architecture(&self) -> Result<Architecture, String> {
        let settings = match self.hyperparameters()? {
            Hyperparameters::Mlp {
                hidden_dim,
                head_dims,
                use_attention,
                dropout_high,
                dropout_low,
            } => {
                let hidden: Vec<usize> = [hidden_dim].into_iter().chain(head_dims).collect();
                let dropout: Vec<f64> = (0..hidden.len())
                    .map(|layer| if layer < 2 { dropout_high } else { dropout_low })
                    .collect();
                json!({
                    "kind": "mlp", "input_dropout": 0.0, "first_layer_scale": 1.0, "hidden": hidden,
                    "dropout": dropout, "batch_norm": true, "gate": use_attention,
                })
            }
            Hyperparameters::Cnn {
                channels,
                kernel_size,
                pool_size,
                head_dim,
                dropout,
            } => {
                json!({"kind": "cnn", "channels": channels, "kernel": kernel_size, "pool": pool_size, "dense": head_dim, "dropout": dropout})
            }
            Hyperparameters::Resnet {
                stem_channels,
                stem_kernel_size,
                stem_stride,
                use_stem_pool,
                stage_channels,
                blocks_per_stage,
                block_kernel_size,
                dropout,
            } => json!({
                "kind": "resnet", "stem_channels": stem_channels, "stem_kernel": stem_kernel_size,
                "stem_stride": stem_stride, "stem_pool": use_stem_pool, "channels": stage_channels,
                "blocks": blocks_per_stage, "kernel": block_kernel_size, "dropout": dropout,
            }),
            Hyperparameters::Transformer {
                patch_size,
                embed_dim,
                depth,
                num_heads,
                mlp_ratio,
                layerscale_init,
                pool,
                head_dim,
                dropout,
                attention_dropout,
                drop_path_rate,
            } => json!({
                "kind": "transformer", "patch": patch_size, "width": embed_dim, "depth": depth,
                "heads": num_heads, "feed_forward": (mlp_ratio * embed_dim as f64) as usize,
                // Only whether the scale exists matters once it is trained.
                "layer_scale": layerscale_init.map_or(0.0, |start| start.abs().max(1e-12)),
                "pooling": if pool == "cls" { "class-token" } else { &pool },
                "dense": head_dim, "dropout": dropout, "attention_dropout": attention_dropout,
                "stochastic_depth": drop_path_rate,
            }),
        };
        let architecture: Architecture =
            serde_json::from_value(settings).map_err(|error| error.to_string())?;
        architecture.validate().map_err(|error| error.to_string())?;
        Ok(architecture)
    }

    pub fn transform(&self) -> Result<Transform, String> {
        let fitted = &self.fitted;
        let width = fitted.input_dim_;
        if width > MOST_FEATURES {
            return Err(format!(
                "its input has {width} features, above the limit of {MOST_FEATURES}"
            ));
        }
        let scaled = |pointwise, centre: &[f32], spread: &[f32]| match [centre.len(), spread.len()]
            == [width; 2]
        {
            true => Ok(Transform {
                pointwise,
                centre: centre.to_vec(),
                scale: spread
                    .iter()
                    .map(|spread| spread.max(SMALLEST_SPREAD).recip())
                    .collect(),
                gains: Vec::new(),
            }),
            false => Err(format!(
                "its input transform does not cover exactly its {width} features"
            )),
        };
        let Some(state) = fitted
            .input_transform_state_
            .as_ref()
            .filter(|state| state.mode != "none")
        else {
            return match (
                self.hparams.get("standardize"),
                &fitted.feature_mean_,
                &fitted.feature_std_,
            ) {
                (Some(Value::Bool(true)), Some(mean), Some(std)) => {
                    scaled(Pointwise::Identity, mean, std)
                }
                _ => Ok(Transform::unscaled(Pointwise::Identity, width)),
            };
        };
        match state.mode.as_str() {
            "log1p" => Ok(Transform::unscaled(Pointwise::Log1p, width)),
            "standardize" | "robust" => scaled(Pointwise::Identity, &state.mean, &state.std),
            "log1p+standardize" => scaled(Pointwise::Log1p, &state.mean, &state.std),
            other => Err(format!("its input transform {other:?} is unknown")),
        }
    }
}
