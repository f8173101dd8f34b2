"""What the estimators share."""

from abc import ABC, abstractmethod
from os import PathLike
from pathlib import Path
from typing import Any

from sklearn.utils.validation import check_is_fitted

from .._classifier import BaseSpectralClassifier
from .._model import Model


class BaseUncertaintyEstimator(ABC):
    """Wraps a fitted classifier. A subclass implements `predict_with_uncertainty`.

    Raises:
        NotFittedError: If the classifier is not fitted.
    """

    def __init__(self, classifier: BaseSpectralClassifier) -> None:
        if not isinstance(classifier, BaseSpectralClassifier):
            raise TypeError(
                f"expected one of Ferulic's classifiers, not a {type(classifier).__name__}; "
                "for other models' probabilities use ferulic.GivenClassifier or ferulic.decompose"
            )
        check_is_fitted(classifier)
        self.classifier = classifier

    @abstractmethod
    def predict_with_uncertainty(self, X: Any) -> Any:
        """An `UncertaintyResult` for the features `[spectra, bins]`, or a `PanelResult`."""

    def __repr__(self) -> str:
        return f"{type(self).__name__}(classifier={type(self.classifier).__name__})"


class CalibratedEstimator(BaseUncertaintyEstimator):
    """Keeps a calibrated copy of the model, and leaves the classifier as it is."""

    _calibrated: Model | None = None
    _source: Model | None = None

    def _keep(self, calibrated: Model) -> None:
        self._calibrated, self._source = calibrated, self.classifier._model

    def _stored(self, method: str) -> Model:
        model = self.classifier._model
        if method not in model.description["methods"]:
            raise RuntimeError(f"the model has no {method} calibration; call calibrate(X, y)")
        return model

    def _model(self) -> Model:
        if self._calibrated is None:
            raise RuntimeError(f"{type(self).__name__} is not calibrated; call calibrate(X, y)")
        if self._source is not self.classifier._model:
            raise RuntimeError("the classifier has been fitted anew; call calibrate(X, y) again")
        return self._calibrated

    def save(self, path: str | PathLike[str]) -> None:
        """Writes the model file with this calibration in it."""
        self._model().native.save(Path(path))
