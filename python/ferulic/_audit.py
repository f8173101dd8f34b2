"""What is wrong with labelled spectra, before training."""

import json
import re
from collections.abc import Mapping
from typing import Any

import numpy as np
from sklearn.utils import check_array

from . import _native
from ._classifier import _panel_of
from ._data import (
    SPACE_KEY,
    Labelled,
    aligned,
    cells,
    column_texts,
    group_names,
    seed_of,
    texts,
    to_json,
)


def audit(
    X: Any,
    y: Any,
    *,
    groups: Any = None,
    samples: Any = None,
    by: Any = None,
    by_species: Any = None,
    alpha: float = 0.1,
    per_class: bool = False,
    confidence: float | None = None,
    resistant: Any = None,
    very_major: float | None = None,
    major: float | None = None,
    strict_bounds: bool = False,
    no_bounds: bool = False,
    random_state: Any = 0,
) -> dict[str, Any]:
    """What `ferulic audit --json` prints. Nothing is changed.

    Args:
        X: Features, `[spectra, bins]`. A DataFrame's index gives the ids.
        y: The labels, of which any may be missing. A DataFrame of several columns is a panel.
        groups: The isolate, patient or donor of each spectrum, as `fit` takes it.
        samples: The isolate of each spectrum; by default as `read_spectra` found it.
        by: The plate, day or site of each spectrum; or several, as a DataFrame or dict.
        by_species: The column of a panel that holds the species.
        alpha: With `per_class` and `confidence`, what a model's sets are to promise.
        resistant: With `very_major`, `major` and `strict_bounds`, its error bounds, if any.
        no_bounds: Whether a panel's drugs are to have none.
        random_state: The seed of the folds.

    Returns:
        `rows`, which `pd.DataFrame` takes, has the `id`, `finding`, `rank` and `detail` of each row
        of `X`, and then of each spectrum that `read_spectra` could not use. `batches` has an entry
        for each of `by`. `conclusions` and `warnings` say in sentences what it all comes to.
    """
    features = np.require(check_array(X, dtype=np.float32, order="C"), requirements=["C", "A"])
    attrs, is_frame = getattr(X, "attrs", {}), hasattr(X, "columns")
    y, panel = aligned(y, X, "y"), _panel_of(y, by_species)
    data = Labelled(
        rows=features,
        labels=[column_texts(y, name) for name in panel] or [_texts("y", y, X)],
        panel=texts(panel),
        by_species=by_species is not None,
        ids=texts(X.index) if is_frame else None,
        names=texts(X.columns) if is_frame else None,
        space=attrs.get(SPACE_KEY),
        groups=None if groups is None else group_names(aligned(groups, X, "groups")),
        samples=None if samples is None else group_names(aligned(samples, X, "samples"), "samples"),
    )
    if data.samples is None and data.ids and attrs.get("samples"):
        data.samples = [attrs["samples"].get(name, name) for name in data.ids]
    if by is not None and not (isinstance(by, Mapping) or hasattr(by, "columns")):
        if isinstance(by, str):
            raise TypeError(
                f"by takes each spectrum's batch, such as sheet[{by!r}], and not a name"
            )
        by = {getattr(by, "name", None) or "batch": by}
    columns = (
        [] if by is None else [(str(name), _texts(f"by[{name!r}]", by[name], X)) for name in by]
    )
    bounds = {
        "resistant": None if resistant is None else str(resistant),
        "very_major": very_major,
        "major": major,
        "strict": bool(strict_bounds) or None,
    }
    has_bounds = any(value is not None for value in bounds.values())
    if has_bounds and no_bounds:
        raise ValueError("give error bounds or no_bounds, not both")
    options = {
        "sets": {"alpha": alpha, "per_class": bool(per_class), "confidence": confidence},
        "bounds": {**bounds, "confidence": confidence} if has_bounds else None,
        "no_bounds": bool(no_bounds),
        "seed": seed_of(random_state),
    }
    unusable = list(attrs.get("unusable", {}).items())
    found = dict(json.loads(_native.audit(data, columns, unusable, to_json(options))))
    found["warnings"] = [
        re.sub(r"the option `(sample|group)`", r"`\1s`", text) for text in found["warnings"]
    ]
    return found


def _texts(name: str, values: Any, X: Any) -> list[str]:
    """One for each row of `X`, and empty where it is missing."""
    values = aligned(values, X, name)
    if hasattr(values, "to_frame"):
        values = values.to_frame()
    if hasattr(values, "columns"):
        return column_texts(values, values.columns[0])
    return [cell or "" for cell in cells(name, values)]
