"""What is known of a batch of spectra besides their features."""

from os import PathLike
from typing import Any, TypedDict

from ._data import IDENTITY_KEYS, cells, texts


class BatchOptions(TypedDict, total=False):
    """The keyword arguments of every `predict_with_uncertainty`.

    Attributes:
        samples: The isolate of each spectrum; by default as `read_spectra` found it.
        pool: Whether each sample gets one answer. By default it does if `samples` is given.
        species: The species of each spectrum. A model that is for others gives it no answer.
        quality: Whether to add each answer's figures of quality, which are NaN unless the model
            has a recipe. The checks run without it too.
        novelty_level: A spectrum whose `novelty_p` is below this is referred; 0.05 by default.
        very_major: Another bound than the model's on resistant isolates called susceptible.
        major: The same for susceptible isolates called resistant.
        resistant: The resistant class, if the model has no bounds and it is not R.
        journal: The SQLite file in which every answer is recorded; it is made on first use.
        adapt: Whether sets and bounds follow the results confirmed in that journal.
        confirm_share: The share of reported answers that `notes` marks for confirmation.
    """

    samples: Any
    pool: bool
    species: Any
    quality: bool
    novelty_level: float
    very_major: float
    major: float
    resistant: Any
    journal: str | PathLike[str] | None
    adapt: bool
    confirm_share: float


def describe_batch(X: Any, rows: int, options: BatchOptions) -> dict[str, Any]:
    """The part of a request that is about these spectra."""
    if unknown := set(options) - set(BatchOptions.__annotations__):
        raise TypeError(f"predict_with_uncertainty has no argument {min(unknown)!r}")
    request: dict[str, Any] = {
        "pool": bool(options.get("pool", options.get("samples") is not None)),
        "quality": bool(options.get("quality")),
        "novelty_level": options.get("novelty_level"),
        "very_major": options.get("very_major"),
        "major": options.get("major"),
        "resistant": str(options["resistant"]) if "resistant" in options else None,
    }
    if options.get("journal") is not None:
        if X is None:
            raise TypeError("evaluate keeps no journal; predict_with_uncertainty does")
        request |= {"journal": options["journal"], "confirm_share": options.get("confirm_share")}
        request["adapt"] = bool(options.get("adapt"))
    elif options.get("adapt") or options.get("confirm_share"):
        raise ValueError("adapt and confirm_share need a journal")
    if hasattr(X, "attrs"):
        request["ids"] = texts(X.index)
        for key in IDENTITY_KEYS:
            known = X.attrs.get(key, {})
            request[key] = [known.get(name) for name in request["ids"]]
    for key, values in (("samples", options.get("samples")), ("species", options.get("species"))):
        if values is not None:
            request[key] = cells(key, values)
            if len(request[key]) != rows:
                raise ValueError(f"{key} has {len(request[key])} values for {rows} spectra")
    return request
