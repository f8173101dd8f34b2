"""Sets, bounds, metrics and comparisons for anyone's probabilities."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any, Self, Unpack

import numpy as np
from numpy.typing import NDArray
from sklearn.exceptions import NotFittedError
from sklearn.utils import column_or_1d

from . import _native
from ._batch import BatchOptions, describe_batch
from ._data import (
    Labelled,
    aligned,
    column_texts,
    group_names,
    is_panel,
    seed_of,
    texts,
    to_json,
    warn,
)
from ._model import Model, Target

# Of a lone column, the class that it is the probability of comes second.
_USUAL_PAIRS = (("S", "R"), ("0", "1"), ("0.0", "1.0"), ("False", "True"))


@dataclass(eq=False)
class GivenClassifier:
    """Gives another model's probabilities the sets, decisions and referrals of `--model given`.

    Args:
        estimator: Any fitted classifier with `predict_proba` and `classes_`. Without one, `X` is
            the probabilities themselves: `[rows, classes]`, or `[rows]` for the second of two.
        classes: What the columns of such an array stand for. By default they are the sorted labels,
            and a lone column is of R, 1 or True. A DataFrame's columns name their own.
        alpha: The share of sets that may miss the true label.
        resistant: The resistant class, if it is not R. This or either bound asks for decisions.
        very_major: The largest share of resistant isolates that may be called susceptible.
        major: The largest share of susceptible isolates that may be called resistant.
        temperature: Whether one is fitted. Otherwise the probabilities are left as they are.
        settings: Further tables of a model's TOML file, such as `{"conformal": {"score": "aps"}}`.
        random_state: The seed of randomised scores.

    For a panel, `y` is a DataFrame with a column for each target, and so is `X`.
    """

    estimator: Any = None
    classes: Sequence[Any] | None = None
    alpha: float = 0.1
    resistant: Any = None
    very_major: float | None = None
    major: float | None = None
    temperature: bool = False
    settings: Mapping[str, Mapping[str, Any]] | None = None
    random_state: Any = 0

    def fit(self, X: Any, y: Any, *, groups: Any = None, samples: Any = None) -> Self:
        """Calibrates on rows that had no part in making the other model, which is left as it is."""
        data, classes = _labelled(*self._probabilities(X), y, groups, samples)
        bounds = {
            "resistant": None if self.resistant is None else str(self.resistant),
            "very_major": self.very_major,
            "major": self.major,
        }
        tables: dict[str, Mapping[str, Any]] = {
            "conformal": {"alpha": self.alpha},
            "calibration": {"temperature": bool(self.temperature)},
        }
        if any(value is not None for value in bounds.values()):
            tables["decisions"] = bounds
        for name, table in (self.settings or {}).items():
            tables[name] = {**tables.get(name, {}), **table}
        native = _native.train(
            data, to_json(tables), seed_of(self.random_state), "cpu", None, False
        )
        self._take(Model(native, classes))
        warn(self.description_["warnings"])
        return self

    calibrate = fit

    @classmethod
    def _of(cls, model: Model) -> Self:
        given = cls()
        given._take(model)
        return given

    def _take(self, model: Model) -> None:
        self._model, self.description_ = model, model.description
        classes = [target.classes for target in model.targets]
        self.classes_: Any = classes if model.panel else classes[0]

    def _fitted(self) -> Model:
        if not hasattr(self, "_model"):
            raise NotFittedError("GivenClassifier is not calibrated; call fit(X, y)")
        return self._model

    def _probabilities(self, X: Any) -> tuple[Any, Sequence[Any] | None]:
        if self.estimator is None:
            return X, self.classes
        return self.estimator.predict_proba(X), list(self.estimator.classes_)

    def _rows(self, X: Any) -> NDArray[np.float64]:
        """The probabilities in the model's own order."""
        model, (table, classes) = self._fitted(), self._probabilities(X)
        if model.panel:
            each = zip(model.panel, model.described, strict=True)
            return np.hstack(
                [_ordered(_column(table, name), None, own["classes"]) for name, own in each]
            )
        return _ordered(
            table, _or_sorted(classes, table, self.classes_), model.description["classes"]
        )

    def predict_with_uncertainty(self, X: Any, **batch: Unpack[BatchOptions]) -> Any:
        """What `ferulic predict` gives, as a `SpectralClassifier` does."""
        rows = self._rows(X)
        return self._model.answer(rows, {}, device="cpu", **describe_batch(X, len(rows), batch))

    def evaluate(
        self, X: Any, y: Any, *, groups: Any = None, **batch: Unpack[BatchOptions]
    ) -> dict[str, Any]:
        """What `ferulic evaluate --json` prints: metrics, intervals and verdicts."""
        data = self._labelled(X, y, groups, batch.get("samples"))
        return self._model.evaluate(
            data, device="cpu", **describe_batch(None, len(data.rows), batch)
        )

    def _labelled(self, X: Any, y: Any, groups: Any = None, samples: Any = None) -> Labelled:
        rows, model = self._rows(X), self._model
        labels = model.label_texts(aligned(y, X, "y"), X)
        data = Labelled(rows, labels, group_names(groups), group_names(samples, "samples"))
        data.classes = [own["classes"] for own in model.described]
        return data

    def save(self, path: str | PathLike[str]) -> None:
        """Writes the calibration as a model file. The other model is no part of it."""
        self._fitted().native.save(Path(path))


def evaluate(
    probabilities: Any,
    y: Any,
    *,
    classes: Sequence[Any] | None = None,
    groups: Any = None,
    resistant: Any = None,
) -> dict[str, Any]:
    """What `ferulic evaluate given --json` prints. Input is as for `GivenClassifier`."""
    data = _labelled(probabilities, classes, y, groups)[0]
    return dict(
        json.loads(_native.evaluate_given(data, None if resistant is None else str(resistant)))
    )


def compare(
    tables: Mapping[str, Any], y: Any, *, classes: Sequence[Any] | None = None, groups: Any = None
) -> dict[str, Any]:
    """What `ferulic compare --json` prints, from each model's probabilities for the rows of `y`."""
    each = [
        (str(name), _labelled(aligned(table, y, str(name)), classes, y, groups)[0])
        for name, table in tables.items()
    ]
    return dict(json.loads(_native.compare(each)))


def _labelled(
    table: Any, classes: Sequence[Any] | None, y: Any, groups: Any, samples: Any = None
) -> tuple[Labelled, NDArray[Any] | None]:
    """With the classes in their Python type, unless it is a panel."""
    y, typed = aligned(y, table, "y"), None
    if is_panel(y):
        names, labels = texts(y.columns), [column_texts(y, name) for name in y.columns]
        known = [
            _classes_of_lone_column(set(own) - {""}, name)
            for name, own in zip(names, labels, strict=True)
        ]
        rows = np.hstack(
            [
                _ordered(_column(table, name), None, own)
                for name, own in zip(names, known, strict=True)
            ]
        )
    else:
        y = column_or_1d(y)
        typed = np.unique(y if classes is None else np.asarray(classes))
        if hasattr(table, "columns") and classes is None and len(table.columns) > len(typed):
            typed = np.unique([str(name).removeprefix("p_") for name in table.columns])
        known = [texts(typed)]
        names, labels = [], [Target(known[0], typed).label_texts(y)]
        rows = _ordered(table, _or_sorted(classes, table, typed), known[0])
    for own, found in zip(known, labels, strict=True):
        if strange := set(found) - {*own, ""}:
            raise ValueError(
                f"y has the label {min(strange)!r}, but the probabilities are of {own}"
            )
    data = Labelled(rows, labels, group_names(groups), group_names(samples, "samples"))
    data.panel, data.classes = names, known
    return data, typed


def _or_sorted(classes: Sequence[Any] | None, table: Any, labels: NDArray[Any]) -> Any:
    """The columns of a bare matrix are the sorted `labels`, as in scikit-learn."""
    is_bare = not hasattr(table, "columns") and np.ndim(table) == 2 and np.shape(table)[1] > 1
    return labels if classes is None and is_bare else classes


def _column(table: Any, name: str) -> Any:
    columns = {str(own).removeprefix("p_"): own for own in getattr(table, "columns", [])}
    if name not in columns:
        raise ValueError(f"the probabilities of a panel need a column {name!r} in a DataFrame")
    return table[columns[name]].astype(float)


def _classes_of_lone_column(labels: set[str], name: str) -> list[str]:
    for pair in _USUAL_PAIRS:
        if labels <= set(pair):
            return sorted(pair)
    raise ValueError(
        f"{name!r} has one column of probabilities, so its labels must be S and R, or 0 and 1"
    )


def _ordered(
    table: Any, classes: Sequence[Any] | NDArray[Any] | None, wanted: list[str]
) -> NDArray[np.float64]:
    """`table`, whose columns are of `classes`, with a column for each of `wanted`."""
    values = np.asarray(table, dtype=np.float64)
    names = None if classes is None else texts(classes)
    if names is None and hasattr(table, "columns"):
        names = [str(name).removeprefix("p_") for name in table.columns]
    if values.ndim == 1 or values.shape[1:] == (1,):
        if names and len(names) == 1:
            names = sorted(wanted, key=names[0].__eq__) if names[0] in wanted else None
        names = names or next(
            (list(pair) for pair in _USUAL_PAIRS if set(pair) == set(wanted)), None
        )
        if names is None:
            raise ValueError(
                f"say with classes=[other, its own] which of {wanted} the one column is of"
            )
        values = np.column_stack([1 - values, values])
    if names is None or values.shape[1:] != (len(wanted),) or sorted(names) != sorted(wanted):
        raise ValueError(
            f"expected the probabilities of {wanted}, not shape {values.shape} for {names}"
        )
    return np.ascontiguousarray(values[:, [names.index(label) for label in wanted]])
