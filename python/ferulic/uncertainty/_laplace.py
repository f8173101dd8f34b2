"""The Laplace approximation."""

from dataclasses import dataclass
from typing import Any, Self, Unpack

import numpy as np
from numpy.typing import NDArray

from .._batch import BatchOptions
from .._classifier import BaseSpectralClassifier
from .._data import positive_integer, seed_of, to_json
from .._model import Model
from ._base import CalibratedEstimator


@dataclass(frozen=True)
class LaplacePosterior:
    """What was fitted, with one value for each network, of one target after another."""

    prior_precision: NDArray[np.float64]
    log_marginal_likelihood: NDArray[np.float64]


class LaplaceEstimator(CalibratedEstimator):
    """A Gaussian posterior over the weights, with a linearised predictive.

    Args:
        subset_of_weights: "last_layer" or "all".
        hessian_structure: "diag", "kron", or for the last layer "full".
        sigma_noise: Has no effect on classification.
        prior_precision: By default, the one that training chose on held-out spectra, or else the
            one that maximises the marginal likelihood.
        split: "variance" divides the uncertainty by a heuristic, and "entropy" as MC dropout does.
        random_state: The seed of the draws behind that split.

    Attributes:
        la_: The fitted posterior's summary; None before `calibrate`.
    """

    def __init__(
        self,
        classifier: BaseSpectralClassifier,
        subset_of_weights: str = "last_layer",
        hessian_structure: str = "diag",
        sigma_noise: float = 1.0,
        *,
        prior_precision: float | None = None,
        split: str = "variance",
        random_state: Any = 0,
    ) -> None:
        super().__init__(classifier)
        for name, value, choices in (
            ("subset_of_weights", subset_of_weights, ("last_layer", "all")),
            ("hessian_structure", hessian_structure, ("diag", "kron", "full")),
            ("split", split, ("variance", "entropy")),
        ):
            if value not in choices:
                raise ValueError(f"{name} must be one of {choices}, not {value!r}")
        self.subset_of_weights = subset_of_weights
        self.hessian_structure = hessian_structure
        self.sigma_noise = sigma_noise
        self.prior_precision = prior_precision
        self.split = split
        self.random_state = random_state
        self.la_: LaplacePosterior | None = None

    def calibrate(self, X_cal: Any, y_cal: Any, *, batch_size: int | None = None) -> Self:
        """Fits the posterior on any labelled spectra. `batch_size` has no effect."""
        if batch_size is not None:
            positive_integer("batch_size", batch_size)
        settings = {
            "subset": self.subset_of_weights.replace("_", "-"),
            "hessian": self.hessian_structure,
            "prior_precision": self.prior_precision,
        }
        data, model = self.classifier._labelled(X_cal, y_cal), self.classifier._model
        native = model.native.calibrate_laplace(data, to_json(settings))
        return self._use(model.changed_to(native))

    def use_stored_calibration(self) -> Self:
        """Takes the model's own posterior, with the subset and structure that it was fitted by."""
        return self._use(self._stored("laplace"))

    def _use(self, model: Model) -> Self:
        self._keep(model)
        fitted = model.description
        self.subset_of_weights = fitted["laplace"]["subset"].replace("-", "_")
        self.hessian_structure = fitted["laplace"]["hessian"]
        keys = ("prior_precisions", "log_marginal_likelihoods")
        self.la_ = LaplacePosterior(
            *(np.concatenate([own[key] for own in model.described]) for key in keys)
        )
        return self

    def predict_with_uncertainty(self, X: Any, **batch: Unpack[BatchOptions]) -> Any:
        """`metadata` has `predictive_variance` and `logit_variance`."""
        return self.classifier._answer(
            self._model(),
            X,
            batch,
            {
                "subset_of_weights": self.subset_of_weights,
                "hessian_structure": self.hessian_structure,
            },
            method="laplace",
            entropy_split=self.split == "entropy",
            seed=seed_of(self.random_state),
        )
