"""Classifiers for MALDI-TOF spectra that say how far to trust each answer.

Research software, not a diagnostic device.
"""

from . import uncertainty
from ._adopt import adopt
from ._audit import audit
from ._classifier import BaseSpectralClassifier, SpectralClassifier
from ._decompose import Decomposition, decompose
from ._given import GivenClassifier, compare, evaluate
from ._journal import confirm, monitor
from ._maldi import (
    MaldiCNNClassifier,
    MaldiMLPClassifier,
    MaldiResNetClassifier,
    MaldiTransformerClassifier,
)
from ._native import __version__
from ._read import read_spectra
from ._result import PanelResult

load = BaseSpectralClassifier.load

__all__ = [
    "BaseSpectralClassifier",
    "Decomposition",
    "GivenClassifier",
    "MaldiCNNClassifier",
    "MaldiMLPClassifier",
    "MaldiResNetClassifier",
    "MaldiTransformerClassifier",
    "PanelResult",
    "SpectralClassifier",
    "__version__",
    "adopt",
    "audit",
    "compare",
    "confirm",
    "decompose",
    "evaluate",
    "load",
    "monitor",
    "read_spectra",
    "uncertainty",
]
