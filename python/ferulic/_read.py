"""Instrument files and tables as a DataFrame of features."""

from collections.abc import Iterable
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from sklearn.utils.validation import check_is_fitted

from . import _native
from ._classifier import BaseSpectralClassifier
from ._data import IDENTITY_KEYS, SPACE_KEY, warn

if TYPE_CHECKING:
    import pandas as pd


def read_spectra(
    paths: str | PathLike[str] | Iterable[str | PathLike[str]],
    *,
    recipe: str | PathLike[str] | None = None,
    kind: str | None = None,
    model: BaseSpectralClassifier | None = None,
    skip_damaged: bool = False,
    encoding: str | None = None,
    missing_as_zero: bool = False,
    quality: bool = False,
) -> "pd.DataFrame":
    """Preprocesses and bins spectra, as `ferulic features` does. Needs pandas.

    Args:
        paths: Files, folders or archives of spectra, or tables of features.
        recipe: A recipe's name or TOML file; by default the usual one for the kind of spectra.
        kind: "profile" or "peaks"; by default it is judged from the data.
        model: A fitted classifier, whose own preprocessing is then used.
        skip_damaged: Whether to carry on past a bad row of a table.
        encoding: That of text files without a byte-order mark; by default UTF-8.
        missing_as_zero: Whether a missing value in a table of features is 0.
        quality: Whether to measure each spectrum beside the others, as `features --quality` does.

    Returns:
        float32 features, indexed by id. A spectrum that is damaged or has no signal gets a warning
        and no row; `attrs["unusable"]` has its id and the reason. `attrs["samples"]`,
        `["positions"]`, `["runs"]` and `["acquired"]` map ids to isolates, plate spots, plates and
        times, where the files name them. With `quality`, `pd.DataFrame(attrs["quality"])` has
        each spectrum's figures, and a `note` if it is poor or disagrees with its replicates.
    """
    import pandas as pd

    if model is not None:
        check_is_fitted(model)
        if recipe is not None:
            raise ValueError("a model has its own recipe; give `model` or `recipe`, not both")
    files = [Path(path) for path in ([paths] if isinstance(paths, str | PathLike) else paths)]
    native = None if model is None else model._model.native
    recipe = None if recipe is None else Path(recipe)
    read = _native.read(
        files, recipe, kind, native, skip_damaged, encoding, missing_as_zero, quality
    )
    warn(read["messages"])
    rows = read["rows"]
    index = pd.Index([name for name, *_, status in rows if status == "ok"], name="id")
    frame = pd.DataFrame(read["features"], index=index, columns=read["names"], copy=False)
    frame.attrs = {
        SPACE_KEY: read["space"],
        "unusable": {name: status for name, *_, status in rows if status != "ok"},
    }
    for place, key in enumerate(IDENTITY_KEYS, start=1):
        frame.attrs[key] = {row[0]: row[place] for row in rows if row[place] is not None}
    if quality:
        figures = read["quality"].items()
        frame.attrs["quality"] = {key: dict(zip(index, own, strict=False)) for key, own in figures}
    return frame
