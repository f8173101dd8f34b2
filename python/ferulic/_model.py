"""A fitted model, with its labels in their Python type."""

import json
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._data import texts, to_json, typed_labels

# These have an entry for each pass or member first, and only then one for each row.
_STACKED = {"per_pass_proba", "per_member_proba"}
_BY_CLASS = _STACKED | {"proba_mean", "prediction_sets", "logit_variance"}


class Model:
    """Presents the extension's answers in the order of scikit-learn's sorted `classes`."""

    def __init__(self, native: _native.Model, classes: NDArray[Any] | None = None) -> None:
        self.native = native
        self.description: dict[str, Any] = json.loads(native.describe())
        stored = self.description["classes"]
        self.classes = np.sort(typed_labels(stored)) if classes is None else classes
        # Text such as "10" and "9" is stored in numerical order.
        self._columns = np.array([stored.index(label) for label in texts(self.classes)])

    def label_texts(self, labels: NDArray[Any]) -> list[str]:
        """Labels as the model spells them, so that 1.0 is the class 1."""
        spelling = dict(zip(self.classes.tolist(), texts(self.classes), strict=True))
        return [spelling.get(label, str(label)) for label in labels.tolist()]

    def probabilities(self, features: NDArray[np.float32], device: str) -> dict[str, Any]:
        """`proba_mean` and `predictions` for every row, with nothing that judges them."""
        return self._joined(self.native.probabilities(features, to_json({"device": device})))

    def answer(self, features: NDArray[np.float32], **request: Any) -> dict[str, Any]:
        """Every field of the result. An answer that was not scored has NaN for its numbers."""
        words, blocks, summary = self.native.predict(features, to_json(request))
        scored = np.array(words["status"]) == "ok"
        blank = {
            "predictions": np.empty(0, dtype=int),
            "proba_mean": np.empty((0, len(self.classes))),
            "uncertainty": np.empty(0),
        }
        fields = self._joined(blocks or [blank])
        if not scored.all():
            for key, values in fields.items():
                if isinstance(values, np.ndarray) and key != "quantile":
                    fields[key] = _spread(values, scored, axis=int(key in _STACKED))
        fields |= {key: np.array(values) for key, values in words.items()}
        if "novelty_p" in fields:
            fields["unfamiliar"] = fields["referral"] == "unfamiliar"
        return fields | {"summary": json.loads(summary)}

    def _joined(self, blocks: list[dict[str, Any]]) -> dict[str, Any]:
        fields = dict(blocks[0])
        for key, first in blocks[0].items():
            if isinstance(first, np.ndarray):
                parts = [block[key] for block in blocks]
                whole = np.concatenate(parts, axis=int(key in _STACKED))
                fields[key] = whole.take(self._columns, axis=-1) if key in _BY_CLASS else whole
        fields["predictions"] = self.classes[np.argsort(self._columns)[fields["predictions"]]]
        if "quantile" in fields:
            thresholds = np.array(fields["quantile"])
            per_class = len(thresholds) > 1
            fields["quantile"] = thresholds[self._columns] if per_class else float(thresholds[0])
        return fields


def _spread(values: NDArray[Any], scored: NDArray[np.bool_], axis: int) -> NDArray[Any]:
    """`values` where `scored` holds; elsewhere NaN, no class in a set, or no prediction."""
    values = np.moveaxis(values, axis, 0)
    is_label = values.ndim == 1 and values.dtype.kind != "f"
    filler = None if is_label else {"b": False, "f": np.nan}[values.dtype.kind]
    whole = np.full((len(scored), *values.shape[1:]), filler)
    whole[scored] = values
    return np.moveaxis(whole, 0, axis)
