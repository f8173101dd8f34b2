"""The uncertainty of anyone's ensemble, split into disagreement and ambiguity."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._data import texts, warn

if TYPE_CHECKING:
    import pandas as pd

_FLAGS = ("confidence_only", "none_fits", "several_fit")
# Refusals name an option, which is spelled here as `decompose` takes it.
_SPELLINGS = {
    r"the option `kind` ([a-z-]+)": r'kind="\1"',
    r"the option `(missing_as_zero|intersect)`": r"\1=True",
    r"the option `map`": "label_map",
    r"the option `transpose`": "`.T`",
    r"the option `classes` or the option `prefix`": "pandas",
    r"the option `(id|column)`( or the option `group`)?": "pandas",
    r"the option `classes`": "classes",
}


@dataclass
class Member:
    name: str
    ids: list[str] | None
    labels: list[str]
    values: NDArray[np.float64]
    kind: str | None
    label_map: list[tuple[str, str]]


@dataclass
class Choices:
    weights: list[float] | None
    units: str
    intersect: bool
    missing_as_zero: bool
    model_type: str | None
    resampled: str | None


@dataclass
class Decomposition:
    """What an ensemble's members say of each sample. An unusable sample has NaN, or no label.

    Attributes:
        ids: The first member's index, or row numbers for arrays.
        labels: The labels as text, in the order of the columns of `mean`, `sd` and `range`.
        status: "ok", or why the sample is unusable.
        prediction: The label with the highest mean probability.
        total: The entropy of the mean probabilities.
        within: The mean of the members' entropies: within-model predictive ambiguity.
        between: `total - within`: how far the members disagree.
        mean: Each label's mean probability, with its `sd` and `range` across the members.
        vote: The label that most members find likeliest, with its `vote_share`.
        margin: The highest mean probability minus the second highest.
        flags: `confidence_only`, `none_fits` and `several_fit`, each true or false for a sample.
        sums: The original sums of each one-vs-rest member's scores.
        summary: Means, diagnostics of each member, and warnings.
    """

    ids: Any
    labels: list[str]
    status: NDArray[np.str_]
    prediction: NDArray[np.object_]
    total: NDArray[np.float64]
    within: NDArray[np.float64]
    between: NDArray[np.float64]
    mean: NDArray[np.float64]
    sd: NDArray[np.float64]
    range: NDArray[np.float64]
    vote: NDArray[np.object_]
    vote_share: NDArray[np.float64]
    margin: NDArray[np.float64]
    flags: dict[str, NDArray[np.bool_]]
    sums: dict[str, NDArray[np.float64]]
    summary: dict[str, Any]

    def to_frame(self) -> "pd.DataFrame":
        """One row for each sample, indexed by `ids`. Needs pandas."""
        import pandas as pd

        first = ("status", "prediction", "total", "within", "between")
        columns = {name: getattr(self, name) for name in first}
        for prefix, matrix in (("p", self.mean), ("sd", self.sd), ("range", self.range)):
            columns |= {f"{prefix}_{label}": matrix[:, k] for k, label in enumerate(self.labels)}
        columns |= {name: getattr(self, name) for name in ("vote", "vote_share", "margin")}
        columns |= self.flags | {f"sum_{name}": sums for name, sums in self.sums.items()}
        return pd.DataFrame(columns, index=self.ids)


def decompose(
    members: Any,
    *,
    classes: Sequence[Any] | None = None,
    weights: Sequence[float] | None = None,
    units: str = "normalised",
    kind: str | Mapping[str, str] | None = None,
    label_map: Mapping[Any, Any] | None = None,
    intersect: bool = False,
    missing_as_zero: bool = False,
    model_type: str | None = None,
    resampled: str | None = None,
) -> Decomposition:
    """Splits the entropy of an ensemble's mean into `within` and `between` its members.

    Args:
        members: An array `[members, samples, labels]`; or a list, or a dict by name, of arrays or
            DataFrames `[samples, labels]`. DataFrames are aligned by index and column names. A
            Series holds one label for each sample, and counts in the vote only.
        classes: The labels of an array's columns.
        weights: A relative weight for each member.
        units: "normalised" (from 0 to 1), "bits" or "nats".
        kind: "probabilities", "one-vs-rest" or "logits": for all members, or in a dict by name.
        label_map: New names for labels, `{old: new}`, or for one member's, `{name: {old: new}}`.
        intersect: Whether to keep just the ids that all members have.
        missing_as_zero: Whether a label that a member lacks has probability 0, which itself
            creates disagreement.
        model_type: What the members are, for the summary.
        resampled: "nothing", "rows" or "groups", for the summary.
    """
    if not isinstance(members, Mapping):
        if getattr(members, "ndim", 3) != 3:
            raise ValueError(
                f"members has shape {members.shape}; give an array [members, samples, labels], "
                "or a list with a table for each member"
            )
        members = {f"member{number}": table for number, table in enumerate(members)}
    kinds = kind if isinstance(kind, Mapping) else dict.fromkeys(members, kind)
    maps = {key: new for key, new in (label_map or {}).items() if isinstance(new, Mapping)}
    shared = {key: new for key, new in (label_map or {}).items() if key not in maps}
    if unknown := [name for name in [*kinds, *maps] if name not in members]:
        raise ValueError(f"no member is called {unknown[0]!r}; they are {list(members)}")
    tables = [
        _member(str(name), table, classes, kinds.get(name), {**shared, **maps.get(name, {})})
        for name, table in members.items()
    ]
    shares = None if weights is None else [float(weight) for weight in weights]
    choices = Choices(shares, units, intersect, missing_as_zero, model_type, resampled)
    try:
        columns = _native.decompose(tables, choices)
    except ValueError as error:
        raise ValueError(_respelled(str(error))) from None
    result = _decomposition(columns, next(iter(members.values())))
    warn(map(_respelled, result.summary["warnings"]))
    return result


def _member(
    name: str, table: Any, classes: Sequence[Any] | None, kind: str | None, renames: dict[Any, Any]
) -> Member:
    ids = texts(table.index) if hasattr(table, "iloc") else None
    try:
        if ids is not None and table.ndim == 1:
            codes, classes = table.factorize()
            values, kind = np.where(codes < 0, np.nan, codes)[:, None], "labels"
        elif ids is not None:
            values, classes = table.to_numpy(np.float64, na_value=np.nan), table.columns
        else:
            values = np.asarray(table, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must hold only its labels' scores: {error}") from None
    if values.ndim != 2:
        raise ValueError(f"{name} has shape {values.shape}, but must be [samples, labels]")
    labels = texts(range(values.shape[1]) if classes is None else classes)
    pairs = [(str(old), str(new)) for old, new in renames.items()]
    return Member(name, ids, labels, np.require(values, requirements=["C", "A"]), kind, pairs)


def _decomposition(columns: dict[str, Any], first: Any) -> Decomposition:
    summary = json.loads(columns["summary"])
    names = np.array([*summary["labels"], None], dtype=object)
    ids: Any = np.arange(summary["n"])
    if hasattr(first, "iloc"):
        rows = {name: row for row, name in enumerate(texts(first.index))}
        ids = first.index[[rows[name] for name in columns["id"]]]
    summed = [member["name"] for member in summary["members"] if member["kind"] == "one-vs-rest"]

    def labels(key: str) -> NDArray[np.object_]:
        return np.asarray(names[np.nan_to_num(columns[key][:, 0], nan=-1).astype(int)])

    return Decomposition(
        ids=ids,
        labels=summary["labels"],
        status=np.array(columns["status"]),
        prediction=labels("prediction"),
        vote=labels("vote"),
        mean=columns["p"],
        sd=columns["sd"],
        range=columns["range"],
        flags={flag: columns[flag][:, 0] == 1 for flag in _FLAGS},
        sums=dict(zip(summed, columns["sum"].T, strict=False)),
        summary=summary,
        **{
            key: columns[key][:, 0]
            for key in ("total", "within", "between", "vote_share", "margin")
        },
    )


def _respelled(message: str) -> str:
    for flag, argument in _SPELLINGS.items():
        message = re.sub(flag, argument, message)
    return message
