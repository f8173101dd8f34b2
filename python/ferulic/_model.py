"""A fitted model, with its labels in their Python type."""

import json
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._data import Labelled, Rows, aligned, column_texts, texts, to_json, typed_labels, warn
from ._journal import warnings_among
from ._result import PanelResult, UncertaintyResult, result_of

# These have an entry for each pass or member first, and only then one for each row.
_STACKED = {"per_pass_proba", "per_member_proba"}
_BY_CLASS = _STACKED | {"proba_mean", "prediction_sets", "logit_variance"}


class Target:
    """Presents one target's answers in the order of scikit-learn's sorted `classes`."""

    def __init__(self, stored: list[str], classes: NDArray[Any] | None = None) -> None:
        self.classes = np.sort(typed_labels(stored)) if classes is None else classes
        # Text such as "10" and "9" is stored in numerical order.
        self.columns = np.array([stored.index(label) for label in texts(self.classes)])

    def label_texts(self, labels: NDArray[Any]) -> list[str]:
        """Labels as the model spells them, so that 1.0 is the class 1."""
        spelling = dict(zip(self.classes.tolist(), texts(self.classes), strict=True))
        return [spelling.get(label, str(label)) for label in labels.tolist()]

    def fields(self, words: dict[str, list[Any]], blocks: list[dict[str, Any]]) -> dict[str, Any]:
        """Every field of the result. An answer that was not scored has NaN for its numbers."""
        scored = np.array(words["status"]) == "ok"
        blank = {
            "predictions": np.empty(0, dtype=int),
            "proba_mean": np.empty((0, len(self.classes))),
            "uncertainty": np.empty(0),
            "kept": np.empty(0, dtype=bool),
        }
        fields = self.joined(blocks or [blank])
        kept = fields.pop("kept")
        if not scored.all():
            for key, values in fields.items():
                if isinstance(values, np.ndarray) and key != "quantile":
                    axis = int(key in _STACKED)
                    fields[key] = _spread(values.compress(kept, axis), scored, axis)
        fields |= {key: np.array(values) for key, values in words.items()}
        if "novelty_p" in fields:
            fields["unfamiliar"] = fields["referral"] == "unfamiliar"
        return fields

    def joined(self, blocks: list[dict[str, Any]]) -> dict[str, Any]:
        fields = dict(blocks[0])
        for key, first in blocks[0].items():
            if isinstance(first, np.ndarray):
                parts = [block[key] for block in blocks]
                whole = np.concatenate(parts, axis=int(key in _STACKED))
                fields[key] = whole.take(self.columns, axis=-1) if key in _BY_CLASS else whole
        fields["predictions"] = self.classes[np.argsort(self.columns)[fields["predictions"]]]
        if "quantile" in fields:
            thresholds = np.array(fields["quantile"])
            per_class = len(thresholds) > 1
            fields["quantile"] = thresholds[self.columns] if per_class else float(thresholds[0])
        return fields


class Model:
    """The extension's model, with its targets. `panel` has their names, if they are one."""

    def __init__(self, native: _native.Model, classes: NDArray[Any] | None = None) -> None:
        self.native = native
        self.description: dict[str, Any] = json.loads(native.describe())
        self.panel: list[str] = list(self.description.get("targets", []))
        self.described = list(self.description.get("targets", {"": self.description}).values())
        self.targets = [Target(own["classes"], classes) for own in self.described]

    def changed_to(self, native: _native.Model) -> "Model":
        """The same targets, under another calibration."""
        return Model(native, None if self.panel else self.targets[0].classes)

    def label_texts(self, y: Any, X: Any) -> list[list[str]]:
        """Each target's labels. A panel's are a DataFrame's columns, and some may be absent."""
        if not self.panel:
            return [self.targets[0].label_texts(np.asarray(y))]
        columns = {str(name): name for name in getattr(y, "columns", [])}
        if not columns.keys() & set(self.panel):
            raise ValueError(f"y must be a DataFrame with some of the columns {self.panel}")
        y = aligned(y, X, "y")
        return [
            column_texts(y, columns[it]) if it in columns else [""] * len(y) for it in self.panel
        ]

    def probabilities(self, features: NDArray[np.float32], device: str) -> list[dict[str, Any]]:
        """Each target's `proba_mean` and `predictions` for every row, unjudged."""
        requests = (to_json({"device": device, "target": at}) for at in range(len(self.targets)))
        blocks = (self.native.probabilities(features, request) for request in requests)
        return [target.joined(own) for target, own in zip(self.targets, blocks, strict=True)]

    def fields(self, rows: Rows, **request: Any) -> list[dict[str, Any]]:
        """Every field of each target's result."""
        answers, summary = self.native.predict(rows, to_json(request))
        each = zip(self.targets, answers, strict=True)
        return [target.fields(*own) | {"summary": json.loads(summary)} for target, own in each]

    def answer(
        self, rows: Rows, extra: dict[str, Any], **request: Any
    ) -> UncertaintyResult | PanelResult:
        """`extra` goes into the metadata. Warns as the summary does."""
        fields = self.fields(rows, **request)
        summary = fields[0]["summary"]
        notes = summary.get("journal", {}).get("notes", [])
        warn(summary["warnings"] + warnings_among(notes), depth=4)
        each = zip(self.targets, fields, strict=True)
        results = [result_of(own | extra, target.classes) for target, own in each]
        return PanelResult(zip(self.panel, results, strict=True)) if self.panel else results[0]

    def evaluate(self, data: Labelled, **request: Any) -> dict[str, Any]:
        metrics: dict[str, Any] = json.loads(self.native.evaluate(data, to_json(request)))
        warn(metrics["warnings"], depth=4)
        return metrics


def _spread(values: NDArray[Any], scored: NDArray[np.bool_], axis: int) -> NDArray[Any]:
    """`values` where `scored` holds; elsewhere NaN, no class in a set, or no prediction."""
    values = np.moveaxis(values, axis, 0)
    is_label = values.ndim == 1 and values.dtype.kind != "f"
    filler = None if is_label else {"b": False, "f": np.nan}[values.dtype.kind]
    whole = np.full((len(scored), *values.shape[1:]), filler)
    whole[scored] = values
    return np.moveaxis(whole, 0, axis)
