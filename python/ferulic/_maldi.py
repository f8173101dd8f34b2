"""Classifiers with MaldiDeepKit's names, arguments and defaults.

They hold back no rows for conformal sets: calibrate an estimator on spectra of your own.
docs/python.md lists the arguments, and where the two packages differ.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray

from ._classifier import BaseSpectralClassifier, Tables
from ._data import positive_integer, texts


@dataclass(kw_only=True, eq=False, repr=False)
class _MaldiClassifier(BaseSpectralClassifier):
    """The training arguments that the four networks share."""

    input_dim: int | None = None
    n_classes: int = 2
    learning_rate: float = 1e-3
    weight_decay: float = 0.0
    grad_clip_norm: float | None = None
    label_smoothing: float = 0.0
    loss: str = "cross_entropy"
    focal_gamma: float = 2.0
    swa_start_epoch: int | None = None
    ema_decay: float | None = None
    tune_threshold: bool = False
    calibrate_temperature: bool = False
    use_sam: bool = False
    sam_rho: float = 0.05
    batch_size: int = 32
    epochs: int = 100
    early_stopping_patience: int | None = 10
    val_fraction: float = 0.1
    warmup_epochs: int = 0
    standardize: bool = False
    input_transform: str | None = None
    mixup_alpha: float = 0.0
    class_weight: str | Mapping[Any, float] | Sequence[float] | None = None

    def _network(self) -> dict[str, Any]:
        raise NotImplementedError

    def _tables(self, classes: NDArray[Any], width: int) -> Tables:
        if self.input_dim not in (None, width):
            raise ValueError(f"input_dim is {self.input_dim}, but X has {width} features")
        if self.loss not in ("cross_entropy", "focal"):
            raise ValueError(f"loss must be 'cross_entropy' or 'focal', not {self.loss!r}")
        transform = self.input_transform or ("standardize" if self.standardize else "none")
        return {
            "network": self._network(),
            "input": {"transform": transform.replace("+", "-")},
            "training": self._schedule(),
            "loss": {
                "class_weights": self._class_weights(classes),
                "focal_gamma": self.focal_gamma if self.loss == "focal" else 0,
                "label_smoothing": self.label_smoothing,
            },
            "augmentation": {"mixup": self.mixup_alpha},
            "calibration": {
                "scheme": "none",
                "validation_share": self.val_fraction,
                "temperature": self.calibrate_temperature,
                "tune_threshold": self.tune_threshold and len(classes) == 2,
                "laplace": False,
                "novelty": False,
            },
        }

    def _schedule(self) -> dict[str, Any]:
        epochs = positive_integer("epochs", self.epochs)
        schedule: dict[str, Any] = {
            "epochs": epochs,
            "patience": self.early_stopping_patience or 0,
            "batch_size": self.batch_size,
            "learning_rate": self.learning_rate,
            "warmup": min(1, self.warmup_epochs / epochs),
            "weight_decay": self.weight_decay,
            "gradient_clip": self.grad_clip_norm or 0,
            "sam_radius": self.sam_rho if self.use_sam else 0,
        }
        if self.ema_decay is not None and self.swa_start_epoch is not None:
            raise ValueError("ema_decay and swa_start_epoch both average the weights; choose one")
        if self.ema_decay is not None:
            schedule |= {"averaging": "ema", "ema_decay": self.ema_decay}
        if self.swa_start_epoch is not None:
            schedule |= {"averaging": "swa", "swa_start": min(1, self.swa_start_epoch / epochs)}
        return schedule

    def _class_weights(self, classes: NDArray[Any]) -> Any:
        weights = self.class_weight
        if weights is None or isinstance(weights, str):
            return weights
        if isinstance(weights, Mapping):
            spelling = dict(zip(classes.tolist(), texts(classes), strict=True))
            return {spelling.get(label, label): weight for label, weight in weights.items()}
        if len(weights) != len(classes):
            raise ValueError(f"class_weight has {len(weights)} values for {len(classes)} classes")
        return dict(zip(texts(classes), weights, strict=True))


@dataclass(kw_only=True, eq=False, repr=False)
class MaldiMLPClassifier(_MaldiClassifier):
    """A multilayer perceptron, with a learned gate on its first layer if `use_attention`."""

    hidden_dim: int = 512
    head_dims: Sequence[int] = (256, 128)
    use_attention: bool = True
    dropout_high: float = 0.3
    dropout_low: float = 0.2

    def _network(self) -> dict[str, Any]:
        hidden = [self.hidden_dim, *self.head_dims]
        rates = [self.dropout_high] * 2 + [self.dropout_low] * len(hidden)
        return {
            "kind": "mlp",
            "hidden": hidden,
            "dropout": rates[: len(hidden)],
            "gate": self.use_attention,
        }


@dataclass(kw_only=True, eq=False, repr=False)
class MaldiCNNClassifier(_MaldiClassifier):
    """Convolution blocks along m/z, one for each of `channels`, and then a dense layer."""

    channels: Sequence[int] = (32, 64, 128, 128)
    kernel_size: int | Sequence[int] = 7
    pool_size: int | Sequence[int] = 2
    head_dim: int = 128
    dropout: float = 0.3

    def _network(self) -> dict[str, Any]:
        return {
            "kind": "cnn",
            "channels": self.channels,
            "kernel": self.kernel_size,
            "pool": self.pool_size,
            "dense": self.head_dim,
            "dropout": self.dropout,
        }


@dataclass(kw_only=True, eq=False, repr=False)
class MaldiResNetClassifier(_MaldiClassifier):
    """Stages of residual convolutions, averaged over m/z."""

    stem_channels: int = 32
    stage_channels: Sequence[int] = (64, 128, 256, 512)
    blocks_per_stage: Sequence[int] = (2, 2, 2, 2)
    stem_kernel_size: int = 7
    stem_stride: int = 1
    block_kernel_size: int = 7
    use_stem_pool: bool = False
    dropout: float = 0.2
    weight_decay: float = 1e-4
    grad_clip_norm: float | None = 1.0
    warmup_epochs: int = 5
    input_transform: str | None = "log1p"

    def _network(self) -> dict[str, Any]:
        return {
            "kind": "resnet",
            "stem_channels": self.stem_channels,
            "stem_kernel": self.stem_kernel_size,
            "stem_stride": self.stem_stride,
            "stem_pool": self.use_stem_pool,
            "channels": self.stage_channels,
            "blocks": self.blocks_per_stage,
            "kernel": self.block_kernel_size,
            "dropout": self.dropout,
        }


@dataclass(kw_only=True, eq=False, repr=False)
class MaldiTransformerClassifier(_MaldiClassifier):
    """Self-attention over patches of `patch_size` bins. `pool` is "mean" or "cls"."""

    patch_size: int = 4
    embed_dim: int = 64
    depth: int = 6
    num_heads: int = 4
    mlp_ratio: float = 4
    dropout: float = 0.1
    attention_dropout: float = 0.0
    drop_path_rate: float = 0.1
    layerscale_init: float | None = 1e-4
    pool: str = "mean"
    head_dim: int = 128
    learning_rate: float = 3e-4
    weight_decay: float = 0.05
    grad_clip_norm: float | None = 1.0
    warmup_epochs: int = 5

    def _network(self) -> dict[str, Any]:
        return {
            "kind": "transformer",
            "patch": self.patch_size,
            "width": self.embed_dim,
            "depth": self.depth,
            "heads": self.num_heads,
            "feed_forward": int(self.mlp_ratio * self.embed_dim),
            "layer_scale": self.layerscale_init or 0,
            "pooling": "class-token" if self.pool == "cls" else self.pool,
            "dense": self.head_dim,
            "dropout": self.dropout,
            "attention_dropout": self.attention_dropout,
            "stochastic_depth": self.drop_path_rate,
        }
