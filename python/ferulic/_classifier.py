"""What all classifiers share, and the one that follows Ferulic's own presets."""

import copy
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any, Self, Unpack

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_array, check_consistent_length, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from . import _native
from ._batch import BatchOptions, describe_batch
from ._data import (
    SPACE_KEY,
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
from ._given import GivenClassifier
from ._model import Model

Tables = dict[str, Any]


@dataclass(kw_only=True, eq=False, repr=False)
class BaseSpectralClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A scikit-learn classifier over a Ferulic model. Use one of its subclasses.

    Args:
        settings: Tables of a model's TOML file, which override all other arguments, such as
            `{"ensemble": {"members": 5}}`.
        device: "auto", "cpu" or "gpu".
        random_state: The seed. The same integer gives the same model.
        verbose: Whether training reports its progress on standard error.

    Attributes:
        classes_: The sorted labels, in the type that `fit` was given; for a panel, a list of those.
        targets_: The names of a panel's targets; otherwise empty.
        description_: What `ferulic inspect --json` says of the model.
        temperature_: What the logits are divided by; 1 if none was fitted.
        threshold_: The tuned threshold on the second class's probability, or None.
    """

    settings: Mapping[str, Any] | None = None
    device: str = "auto"
    random_state: Any = 0
    verbose: bool = False

    def _tables(self, classes: NDArray[Any], width: int) -> Tables:
        """The settings that the subclass's arguments stand for."""
        raise NotImplementedError

    def fit(
        self,
        X: Any,
        y: Any,
        *,
        sample_weight: Any = None,
        groups: Any = None,
        samples: Any = None,
        by_species: Any = None,
        ranks: Any = None,
        warm_start: bool = False,
    ) -> Self:
        """Trains on features `[spectra, bins]` and their labels.

        Args:
            y: The labels. A DataFrame of several columns is a panel, whose cells may be missing.
            by_species: A panel's column of species, for each of which the drugs are calibrated.
            ranks: A DataFrame of the ranks above the labels, finest first; one row a spectrum.
            sample_weight: How much each spectrum counts in the loss.
            groups: The isolate, patient or donor of each spectrum. No split divides a group.
                Without it or `samples`, likely replicates are found and kept together.
            samples: The isolate of each spectrum, whose replicates can then be pooled.
            warm_start: Continue from the fitted networks, if there are any, on the same classes.
        """
        start: Model | None = getattr(self, "_model", None) if warm_start else None
        # Checked on a copy, so that a refused or interrupted fit leaves this classifier as it was.
        checked = copy.copy(self)
        checks = {"reset": start is None, "dtype": np.float32, "order": "C"}
        panel, classes = _panel_of(y, by_species), None
        if panel or (start and start.panel):
            features, y = validate_data(checked, X, **checks), aligned(y, X, "y")
            labels = start.label_texts(y, X) if start else [column_texts(y, name) for name in panel]
        else:
            features, y = validate_data(checked, X, y, **checks)
            check_classification_targets(y)
            classes = start.targets[0].classes if start else np.unique(y)
            if len(classes) < 2:
                raise ValueError(
                    f"y has only one class, {classes[0]}; a classifier needs two or more"
                )
            labels = start.label_texts(y, X) if start else [_label_texts(y)]
        ranks = {} if ranks is None else aligned(ranks, X, "ranks")
        names = getattr(checked, "feature_names_in_", None)
        data = Labelled(
            rows=np.require(features, requirements=["C", "A"]),
            labels=labels,
            panel=texts(panel),
            by_species=by_species is not None,
            ranks=[(str(rank), column_texts(ranks, rank)) for rank in ranks],
            groups=group_names(groups),
            samples=group_names(samples, "samples"),
            weights=_weights(sample_weight, len(features)),
            names=None if names is None else texts(names),
            space=getattr(X, "attrs", {}).get(SPACE_KEY),
        )
        known = np.array(["R", "S"]) if classes is None else classes
        tables = _overlay(self._tables(known, features.shape[1]), self.settings or {})
        native = _native.train(
            data,
            to_json(tables),
            seed_of(self.random_state),
            str(self.device),
            start.native if start else None,
            bool(self.verbose),
        )
        self._take(Model(native, classes))
        warn(self.description_["warnings"])
        return self

    def _take(self, model: Model) -> None:
        self._model = model
        self.description_ = model.description
        self.targets_ = model.panel
        self.classes_ = self._each([target.classes for target in model.targets])
        self.n_classes_ = self._each([len(target.classes) for target in model.targets])
        self.n_features_in_ = self.input_dim_ = model.description["features"]
        self.temperature_ = self._each([own["temperature"] for own in model.described])
        self.threshold_ = self._each([own["threshold"] for own in model.described])
        self.__dict__.pop("feature_names_in_", None)
        if names := model.description["feature_names"]:
            self.feature_names_in_ = np.array(names, dtype=object)

    def _each(self, values: list[Any]) -> Any:
        """A list for a panel, as for scikit-learn's several outputs; else the one value."""
        return values if self._model.panel else values[0]

    def _features(self, X: Any) -> NDArray[np.float32]:
        """`X` itself if it is a C-contiguous float32 array, and otherwise such a copy."""
        check_is_fitted(self)
        features = validate_data(self, X, reset=False, dtype=np.float32, order="C")
        return np.require(features, np.float32, ["C", "A"])

    def _labelled(self, X: Any, y: Any, groups: Any = None, samples: Any = None) -> Labelled:
        features = self._features(X)
        y = y if self._model.panel else column_or_1d(y)
        check_consistent_length(features, y)
        labels = self._model.label_texts(y, X)
        return Labelled(features, labels, group_names(groups), group_names(samples, "samples"))

    def _plain(self, X: Any, key: str) -> list[NDArray[Any]]:
        features = self._features(X)
        return [own[key] for own in self._model.probabilities(features, str(self.device))]

    def predict(self, X: Any) -> Any:
        """The likeliest label of each spectrum, or the one that a tuned threshold chooses.

        For a panel, a DataFrame with a column for each target.
        """
        predictions = self._plain(X, "predictions")
        if not self.targets_:
            return predictions[0]
        import pandas as pd

        index = X.index if hasattr(X, "columns") else None
        return pd.DataFrame(dict(zip(self.targets_, predictions, strict=True)), index=index)

    def predict_proba(self, X: Any) -> Any:
        """The probability of each of `classes_`, averaged over an ensemble's members.

        For a panel, a list with such an array for each target.
        """
        return self._each(self._plain(X, "proba_mean"))

    def predict_with_uncertainty(self, X: Any, **batch: Unpack[BatchOptions]) -> Any:
        """What `ferulic predict` gives: entropy, and the model's sets, decisions and referrals.

        That is an `UncertaintyResult`, or for a panel a `PanelResult`. It takes `samples`, `pool`,
        `species`, `quality`, `novelty_level`, `very_major` and `major`, as every estimator's does.
        """
        return self._answer(None, X, batch, {})

    def evaluate(
        self, X: Any, y: Any, *, groups: Any = None, **batch: Unpack[BatchOptions]
    ) -> dict[str, Any]:
        """What `ferulic evaluate --json` prints: metrics, intervals and verdicts."""
        data = self._labelled(X, y, groups, batch.get("samples"))
        request = describe_batch(None, len(data.rows), batch)
        return self._model.evaluate(data, device=str(self.device), **request)

    def _answer(
        self,
        model: Model | None,
        X: Any,
        batch: BatchOptions,
        extra: dict[str, Any],
        **request: Any,
    ) -> Any:
        """By `model`, which has this classifier's networks; by default its own."""
        features = self._features(X)
        request |= describe_batch(X, len(features), batch)
        return (model or self._model).answer(features, extra, device=str(self.device), **request)

    def save(self, path: str | PathLike[str]) -> None:
        """Writes the model file that the command line uses."""
        check_is_fitted(self)
        self._model.native.save(Path(path))

    @staticmethod
    def load(path: str | PathLike[str]) -> Any:
        """Opens a model file, or the `.json` beside a `.pt` that MaldiDeepKit saved.

        No code in the file is run. The result is a `SpectralClassifier` with the settings that
        trained the model, or a `GivenClassifier`.
        """
        path = Path(path)
        path.stat()  # A missing file raises FileNotFoundError, as it does elsewhere in Python.
        if path.suffix.lower() == ".json":
            model = Model(_native.Model.import_maldideepkit(path))
        else:
            model = Model(_native.Model.load(path))
        if not model.description["networks"]:
            return GivenClassifier._of(model)
        classifier = SpectralClassifier(
            settings=model.description["settings"],
            random_state=model.description["provenance"]["seed"] or 0,
        )
        classifier._take(model)
        return classifier


@dataclass(kw_only=True, eq=False, repr=False)
class SpectralClassifier(BaseSpectralClassifier):
    """The model that `ferulic train` makes, ready for every uncertainty method.

    Args:
        model: "default", "linear", "mlp", "cnn", "resnet", "transformer", or a `.toml` file.
        members: The members of the ensemble.
        resampling: "seeds", "bootstrap-spectra", "bootstrap-groups" or "folds".
        epochs: Passes through the training spectra.

    None keeps the value that `model` has. The other arguments are `BaseSpectralClassifier`'s.
    """

    model: str | PathLike[str] = "default"
    members: int | None = None
    resampling: str | None = None
    epochs: int | None = None

    def _tables(self, classes: NDArray[Any], width: int) -> Tables:
        path = Path(self.model)
        if path.suffix.lower() == ".toml":
            tables = tomllib.loads(path.read_text(encoding="utf-8-sig"))
            if start := tables.get("fine_tuning", {}).get("from"):
                tables["fine_tuning"]["from"] = path.parent / start
        else:
            tables = {"base": str(self.model)}
        ensemble = {"members": self.members, "resampling": self.resampling}
        return _overlay(tables, {"ensemble": ensemble, "training": {"epochs": self.epochs}})


def _overlay(tables: Tables, changes: Mapping[str, Any]) -> Tables:
    merged = dict(tables)
    for name, change in changes.items():
        if isinstance(change, Mapping):
            given = {key: value for key, value in change.items() if value is not None}
            change = {**merged.get(name, {}), **given}
        merged[name] = change
    return merged


def _panel_of(y: Any, by_species: Any) -> list[Any]:
    """The columns of `y` that are a panel's targets, with any species first."""
    names = list(y.columns) if is_panel(y) else []
    if len(set(texts(names))) < len(names):
        raise ValueError("y has two columns of one name")
    if by_species is not None and by_species not in names:
        raise ValueError(f"by_species must name one of several columns of y, not {by_species!r}")
    return sorted(names, key=lambda name: name != by_species)


def _label_texts(labels: NDArray[Any]) -> list[str]:
    """Equal labels get equal text, even 0.0 and -0.0."""
    classes, codes = np.unique(labels, return_inverse=True)
    names = texts(classes)
    return [names[code] for code in codes]


def _weights(sample_weight: Any, rows: int) -> list[float] | None:
    if sample_weight is None:
        return None
    weights = check_array(sample_weight, ensure_2d=False, dtype=float, input_name="sample_weight")
    if weights.shape != (rows,):
        raise ValueError(f"sample_weight has shape {weights.shape}, but y has {(rows,)}")
    if not weights.any():
        raise ValueError("sample_weight is all zero; at least one weight must be positive")
    return list(weights.tolist())
