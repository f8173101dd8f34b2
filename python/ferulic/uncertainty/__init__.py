"""Ways to ask a fitted classifier how sure it is. Each answers `predict_with_uncertainty`.

A spectrum's answer does not depend on the other spectra in the call, predicting never changes the
model, and the same seed gives the same answer.
"""

from .._result import UncertaintyResult
from ._base import BaseUncertaintyEstimator
from ._conformal import ConformalPredictor
from ._laplace import LaplaceEstimator, LaplacePosterior
from ._sampling import EnsembleEstimator, MCDropoutEstimator

__all__ = [
    "BaseUncertaintyEstimator",
    "ConformalPredictor",
    "EnsembleEstimator",
    "LaplaceEstimator",
    "LaplacePosterior",
    "MCDropoutEstimator",
    "UncertaintyResult",
]
