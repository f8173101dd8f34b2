"""Sets of labels with a coverage guarantee."""

from typing import Any, Self, Unpack

import numpy as np
from numpy.typing import NDArray

from .._batch import BatchOptions
from .._classifier import BaseSpectralClassifier
from .._data import seed_of, to_json, warn
from .._model import Model
from ._base import CalibratedEstimator

_SETTINGS = (
    "alpha",
    "score",
    "randomised",
    "raps_penalty",
    "raps_free_ranks",
    "per_class",
    "confidence",
)


class ConformalPredictor(CalibratedEstimator):
    """Sets that hold the true label with probability `1 - alpha`, for exchangeable spectra.

    Args:
        score: "lac", "aps" or "raps".
        randomised: Whether APS and RAPS aim at exact coverage, instead of generous.
        raps_penalty: What RAPS adds for each rank beyond the first `raps_free_ranks`.
        per_class: Whether each class has its own threshold, and so its own coverage.
        confidence: With which coverage holds for this very calibration set, not only on average.
        random_state: The seed of randomised scores.

    Attributes:
        quantile_: The largest score in a set; with `per_class`, one for each of `classes_`. It is
            infinite if there are too few spectra for `alpha`.
        calibration_coverage_: The share of calibration spectra whose set holds their label.
        n_calibration_: How many there were.
        guarantee_: What the sets promise, in one sentence.

    For a panel these describe its first target, and each result's `metadata` has its own.
    """

    def __init__(
        self,
        classifier: BaseSpectralClassifier,
        alpha: float = 0.1,
        score: str = "lac",
        *,
        randomised: bool = False,
        raps_penalty: float = 0.01,
        raps_free_ranks: int = 1,
        per_class: bool = False,
        confidence: float | None = None,
        random_state: Any = 0,
    ) -> None:
        super().__init__(classifier)
        if not 0 < alpha < 1:
            raise ValueError(f"alpha must be between 0 and 1, not {alpha!r}")
        if score not in ("lac", "aps", "raps"):
            raise ValueError(f"score must be 'lac', 'aps' or 'raps', not {score!r}")
        self.alpha = alpha
        self.score = score
        self.randomised = randomised
        self.raps_penalty = raps_penalty
        self.raps_free_ranks = raps_free_ranks
        self.per_class = per_class
        self.confidence = confidence
        self.random_state = random_state
        self.quantile_: float | NDArray[np.float64] | None = None
        self.calibration_coverage_: float | None = None
        self.n_calibration_: int | None = None
        self.guarantee_: str | None = None

    def calibrate(self, X_cal: Any, y_cal: Any, *, groups: Any = None, samples: Any = None) -> Self:
        """Calibrates on spectra that had no part in `fit`; others are refused.

        `groups` has the isolate or patient of each spectrum, where some share one; `samples`
        says which are replicates, to be pooled. Novelty then refers to these spectra too.
        """
        data = self.classifier._labelled(X_cal, y_cal, groups, samples)
        model = self.classifier._model
        seed = seed_of(self.random_state)
        native, warnings = model.native.calibrate_conformal(data, to_json(self._settings()), seed)
        calibrated = model.changed_to(native)
        known = model.description["warnings"]
        warn(warnings + [new for new in calibrated.description["warnings"] if new not in known])
        return self._use(calibrated)

    def use_stored_calibration(self) -> Self:
        """Takes the model's own held-out scores, under this predictor's `alpha` and options."""
        return self._use(self._stored("conformal"))

    def _settings(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in _SETTINGS}

    def _use(self, model: Model) -> Self:
        # Every answer carries the thresholds, whatever the spectrum.
        flat = np.ones((1, self.classifier.n_features_in_), dtype=np.float32)
        details = model.fields(flat, device="cpu", method="conformal", conformal=self._settings())[
            0
        ]
        self._keep(model)
        self.quantile_ = details["quantile"]
        self.calibration_coverage_ = details["calibration_coverage"]
        self.n_calibration_ = details["n_calibration"]
        self.guarantee_ = details["guarantee"]
        return self

    def predict_with_uncertainty(self, X: Any, **batch: Unpack[BatchOptions]) -> Any:
        """`metadata["prediction_sets"]` is `[spectra, classes]`.

        An empty set has `uncertainty` 0, yet is doubtful: see `metadata["n_empty_sets"]`.
        """
        model, settings = self._model(), self._settings()
        return self.classifier._answer(model, X, batch, {}, method="conformal", conformal=settings)
