"""Bringing a fitted classifier to a new site."""

import copy
import json
from collections.abc import Sequence
from typing import Any, TypeVar

from . import _native
from ._classifier import BaseSpectralClassifier
from ._data import seed_of, warn
from ._given import GivenClassifier

Classifier = TypeVar("Classifier", bound=BaseSpectralClassifier | GivenClassifier)


def adopt(
    classifier: Classifier,
    X: Any,
    y: Any,
    *,
    groups: Any = None,
    samples: Any = None,
    old: Sequence[Any] | None = None,
    alpha: float | None = None,
    very_major: float | None = None,
    major: float | None = None,
) -> Classifier:
    """What `ferulic adopt` makes of a few labelled local spectra. `classifier` is left as it is.

    Args:
        old: Earlier data to pool with, as `(X, y)` or `(X, y, groups)`.
        alpha, very_major, major: New levels, where the classifier's own are to change.

    Returns:
        A new classifier, whose `adoption_` has the `candidates` and the `chosen` one.
    """
    local = classifier._labelled(X, y, groups, samples)
    native, text = _native.adopt(
        classifier._model.native,
        local,
        None if old is None else classifier._labelled(*old),
        [alpha, very_major, major],
        seed_of(classifier.random_state),
        str(getattr(classifier, "device", "cpu")),
    )
    adopted, adoption = copy.copy(classifier), json.loads(text)
    adopted._take(classifier._model.changed_to(native))
    vars(adopted)["adoption_"] = adoption
    warn(adoption["warnings"] + adopted.description_["warnings"])
    return adopted
