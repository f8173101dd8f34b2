"""Python's values in the forms that the extension takes."""

import json
import numbers
import warnings
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from os import PathLike, fspath
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import check_random_state, column_or_1d

# The key in a DataFrame's `attrs` under which `read_spectra` says how it was made.
SPACE_KEY = "ferulic_space"
# And those under which it maps ids to what the files say of them, in the extension's order.
IDENTITY_KEYS = ("samples", "positions", "runs", "acquired")


# Features are float32, and someone else's probabilities float64.
Rows = NDArray[np.float32] | NDArray[np.float64]


@dataclass
class Labelled:
    """Rows with their labels for each target, as text. A missing label is empty."""

    rows: Rows
    labels: list[list[str]]
    groups: list[str] | None = None
    samples: list[str] | None = None
    weights: list[float] | None = None
    names: list[str] | None = None
    space: str | None = None
    panel: list[str] = field(default_factory=list)
    by_species: bool = False
    classes: list[list[str]] | None = None
    ranks: list[tuple[str, list[str]]] = field(default_factory=list)
    ids: list[str] | None = None


def texts(values: Iterable[Any]) -> list[str]:
    return [str(value) for value in values]


def typed_labels(labels: list[str]) -> NDArray[Any]:
    """A model file's labels as truth values or numbers, if that is exactly how all are written."""
    if set(labels) == {"False", "True"}:
        return np.array([label == "True" for label in labels])
    for number in (np.int64, np.float64):
        try:
            values = np.array(labels).astype(number)
        except (ValueError, OverflowError):
            continue
        if texts(values) == labels:
            return values
    return np.array(labels)


def cells(name: str, values: Any) -> list[str | None]:
    """One text for each spectrum, or None where it is missing."""
    given = texts(column_or_1d(values, input_name=name))
    return [None if text in {"", "nan", "None", "<NA>"} else text for text in given]


def is_panel(y: Any) -> bool:
    """Whether `y` is a DataFrame with a column for each of several targets."""
    return hasattr(y, "columns") and len(y.columns) > 1


def column_texts(table: Any, name: Any) -> list[str]:
    """A DataFrame's column, empty where missing. A 1 stays 1, though gaps made it a float."""
    column = table[name].convert_dtypes()
    return ["" if gap else str(cell) for cell, gap in zip(column, column.isna(), strict=True)]


def aligned(table: Any, X: Any, name: str) -> Any:
    """The rows of a DataFrame or Series in the order of `X`, where both have the same ids."""
    if len(table) != len(X):
        raise ValueError(f"{name} has {len(table)} rows for {len(X)} spectra")
    own, theirs = (getattr(each, "index", None) for each in (table, X))
    if not (hasattr(own, "is_unique") and hasattr(theirs, "is_unique")):
        return table
    assert own is not None and theirs is not None
    is_shuffled = own.is_unique and not own.equals(theirs) and set(own) == set(theirs)
    # Row numbers that pandas made up are no ids.
    return table.loc[theirs] if is_shuffled and own.dtype.kind not in "iu" else table


def group_names(groups: Any, name: str = "groups") -> list[str] | None:
    if groups is None:
        return None
    names = cells(name, groups)
    if None in names:
        raise ValueError(f"{name} has no value in row {names.index(None)}; give every spectrum one")
    return texts(names)


def seed_of(random_state: Any) -> int:
    """An integer is the seed itself, as with `--seed`. Anything else draws one."""
    if isinstance(random_state, numbers.Integral):
        if not 0 <= int(random_state) < 2**64:
            raise ValueError(f"random_state must be from 0 to 2**64 - 1, not {random_state}")
        return int(random_state)
    return int(check_random_state(random_state).randint(2**31))


def positive_integer(name: str, value: Any) -> int:
    if not isinstance(value, numbers.Integral) or int(value) < 1:
        raise ValueError(f"{name} must be a positive integer, not {value!r}")
    return int(value)


def to_json(settings: Mapping[str, Any]) -> str:
    """Settings for the extension. A key whose value is None is left out."""

    def plain(value: Any) -> Any:
        if isinstance(value, Mapping):
            return {str(key): plain(item) for key, item in value.items() if item is not None}
        if isinstance(value, PathLike):
            return fspath(value)
        return value.tolist() if hasattr(value, "tolist") else value

    return json.dumps(plain(settings), default=plain, allow_nan=False)


def warn(messages: Iterable[str], depth: int = 3) -> None:
    for message in messages:
        warnings.warn(message, stacklevel=depth)
