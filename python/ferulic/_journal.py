"""Reference results into a journal, and how its answers fared."""

import json
import tempfile
from collections.abc import Mapping, Sequence
from os import PathLike, fspath
from pathlib import Path
from typing import Any

from . import _native
from ._data import texts, to_json, warn

File = str | PathLike[str]


def confirm(
    journal: File,
    labels: Any,
    label: str | Sequence[str] | None = None,
    *,
    id: str | None = None,
    id_pattern: str | None = None,
    sample: str | None = None,
    group: str | None = None,
    map: Mapping[Any, Any] | None = None,
    intermediate: str | None = None,
    where: str | Sequence[str] | None = None,
    target_column: str | None = None,
    species_column: str | None = None,
    breakpoints: File | None = None,
    date_order: str | None = None,
    encoding: str | None = None,
    model: File | None = None,
    run: int | str | None = None,
    date: Any = None,
    run_column: str | None = None,
    date_column: str | None = None,
    every_run: bool = False,
    withdraw: bool = False,
) -> dict[str, Any]:
    """Enters reference results, and returns what `ferulic confirm --json` prints.

    Args:
        journal: The file that `predict_with_uncertainty(journal=...)` keeps.
        labels: A sheet's path; or a Series, a DataFrame or a dict of labels by id. A DataFrame's
            ids are in its index, unless it has a column `id` or the argument `id` names one.
            Answers for a bare array have its row numbers as ids, so say which `run` they are of.
        label: The column of labels, if it is not the one that the model was trained on.

    The other arguments are the command's flags.
    """
    Path(journal).stat()  # A missing file raises FileNotFoundError, as it does elsewhere in Python.
    request = {
        "label": _listed(label),
        "id": id,
        "id_pattern": id_pattern,
        "sample": sample,
        "group": group,
        "map": [[str(old), "" if new is None else str(new)] for old, new in (map or {}).items()],
        "intermediate": intermediate,
        "where": _listed(where),
        "target_column": target_column,
        "species_column": species_column,
        "breakpoints": breakpoints,
        "date_order": date_order,
        "encoding": encoding,
        "model": model,
        "run": None if run is None else str(run),
        "date": _day(date),
        "run_column": run_column,
        "date_column": date_column,
        "every_run": bool(every_run),
        "withdraw": bool(withdraw),
    }
    with tempfile.TemporaryDirectory() as folder:
        if not isinstance(labels, str | PathLike):
            table = _table(labels, id)
            roles = {id or "id", sample, group, run_column, date_column, species_column}
            others = [name for name in texts(table.columns) if name not in roles]
            if label is None and len(others) == 1:
                request["label"] = others
            labels = Path(folder, "labels.csv")
            table.to_csv(labels, index=False)
        entered: dict[str, Any] = json.loads(
            _native.confirm(Path(journal), Path(labels), to_json(request))
        )
    warn(warnings_among(entered["notes"]))
    return entered


def monitor(
    journal: File, *, model: File | None = None, since: Any = None, report: File | None = None
) -> dict[str, Any]:
    """What `ferulic monitor --json` prints: `evaluate`'s fields as issued, and `alarm`.

    Args:
        journal: The file that `predict_with_uncertainty(journal=...)` keeps.
        model: Only this model's answers: its file or its fingerprint.
        since: Only the answers issued from this day on.
        report: Where to write the HTML page.
    """
    Path(journal).stat()
    if report is not None and Path(report).exists() and Path(report).samefile(journal):
        raise ValueError(f"the report would replace the journal {journal}; choose another name")
    named = None if model is None else fspath(model)
    text, page = _native.monitor(Path(journal), named, _day(since), report is not None)
    if report is not None and page is not None:
        Path(report).write_text(page, encoding="utf-8")
    fared: dict[str, Any] = json.loads(text)
    warn(fared["warnings"])
    return fared


def warnings_among(notes: list[str]) -> list[str]:
    return [note.removeprefix("warning: ") for note in notes if note.startswith("warning: ")]


def _listed(values: str | Sequence[str] | None) -> list[str]:
    return [values] if isinstance(values, str) else texts(values or [])


def _day(day: Any) -> str | None:
    """From text, or from a date with or without a time."""
    if day is None:
        return None
    return str(day.strftime("%Y-%m-%d") if hasattr(day, "strftime") else day)


def _table(labels: Any, id: str | None) -> Any:
    """A DataFrame with its ids in a column. Gaps turn pandas's 1 into 1.0; this does not."""
    import pandas as pd

    if not hasattr(labels, "columns"):
        series = pd.Series(labels)
        labels = series.to_frame("label" if series.name is None else series.name)
    if (id or "id") not in labels.columns:
        labels = labels.rename_axis(id or "id").reset_index()
    return labels.convert_dtypes()
