"""Estimators that compare several answers, and need no calibration."""

from collections.abc import Sequence
from typing import Any, Unpack

from .._batch import BatchOptions
from .._classifier import BaseSpectralClassifier
from .._data import positive_integer, seed_of
from ._base import BaseUncertaintyEstimator


class MCDropoutEstimator(BaseUncertaintyEstimator):
    """Runs each network `n_samples` times, with dropout on and normalisation frozen.

    `batch_size` bounds the rows that run together, and does not change the answers.
    """

    def __init__(
        self,
        classifier: BaseSpectralClassifier,
        n_samples: int = 30,
        batch_size: int | None = None,
        *,
        random_state: Any = 0,
    ) -> None:
        super().__init__(classifier)
        self.n_samples = positive_integer("n_samples", n_samples)
        self.batch_size = None if batch_size is None else positive_integer("batch_size", batch_size)
        self.random_state = random_state

    def predict_with_uncertainty(
        self, X: Any, *, store_samples: bool = False, **batch: Unpack[BatchOptions]
    ) -> Any:
        """With `store_samples`, `metadata["per_pass_proba"]` is `[passes, spectra, classes]`.

        A network without dropout gives a warning, and no epistemic uncertainty.
        """
        return self.classifier._answer(
            None,
            X,
            batch,
            {"n_samples": self.n_samples},
            method="mc-dropout",
            passes=self.n_samples,
            batch_size=self.batch_size,
            keep_passes=bool(store_samples),
            seed=seed_of(self.random_state),
        )


class EnsembleEstimator(BaseUncertaintyEstimator):
    """Disagreement between a classifier's members (`epistemic`), and ambiguity within them.

    `weights` has a relative weight for each member.
    """

    def __init__(
        self, classifier: BaseSpectralClassifier, weights: Sequence[float] | None = None
    ) -> None:
        super().__init__(classifier)
        self.weights = weights

    def predict_with_uncertainty(self, X: Any, **batch: Unpack[BatchOptions]) -> Any:
        """`metadata["per_member_proba"]` is `[members, spectra, classes]`, as `decompose` takes."""
        return self.classifier._answer(None, X, batch, {}, method="ensemble", weights=self.weights)
