"""The result that every method shares."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    import pandas as pd

_COLUMNS = (
    *("set_sizes", "predictive_variance", "decisions", "novelty_p", "unfamiliar"),
    *("referral", "position", "notes", "taxon", "rank"),
    *("peaks", "highest_mz", "range_covered", "mass_error_ppm", "replicate_agreement"),
)


@dataclass
class UncertaintyResult:
    """Predictions with their uncertainty. Columns follow the classifier's `classes_`.

    Attributes:
        predictions: The predicted labels.
        proba_mean: The probability of each class, `[spectra, classes]`.
        uncertainty: From 0 to 1: normalised entropy, or a conformal set's share of the classes.
        epistemic: The part due to doubt about the model, if the method has one.
        aleatoric: The part that remains within each plausible model.
        method: "mc_dropout", "laplace", "conformal", "ensemble" or "softmax".
        metadata: `classes`; each answer's `referral`, which is empty if it may be reported; the
            batch's `summary`; and whatever is particular to the method or the model.
    """

    predictions: NDArray[Any]
    proba_mean: NDArray[np.float64]
    uncertainty: NDArray[np.float64]
    epistemic: NDArray[np.float64] | None = None
    aleatoric: NDArray[np.float64] | None = None
    method: str = ""
    metadata: dict[str, Any] = field(default_factory=dict)

    def to_frame(self, index: Any = None) -> "pd.DataFrame":
        """One row for each answer, under `index` if one is given. Needs pandas."""
        import pandas as pd

        classes = self.metadata.get("classes", range(self.proba_mean.shape[1]))
        columns: dict[str, Any] = {"prediction": self.predictions}
        columns |= {f"p_{label}": p for label, p in zip(classes, self.proba_mean.T, strict=True)}
        columns |= {name: getattr(self, name) for name in ("uncertainty", "epistemic", "aleatoric")}
        if "prediction_sets" in self.metadata:
            sets = zip(classes, self.metadata["prediction_sets"].T, strict=True)
            columns |= {f"in_set_{label}": included for label, included in sets}
        columns |= {name: self.metadata.get(name) for name in _COLUMNS}
        present = {name: values for name, values in columns.items() if values is not None}
        return pd.DataFrame(present, index=index)


class PanelResult(dict[str, UncertaintyResult]):
    """Each target's result, by its name."""

    def to_frame(self, index: Any = None) -> "pd.DataFrame":
        """One row for each answer and target, as `ferulic predict` writes them."""
        import pandas as pd

        frames = [own.to_frame(index).assign(target=name) for name, own in self.items()]
        order = np.arange(sum(map(len, frames))).reshape(len(frames), -1).T.ravel()
        return pd.concat(frames).iloc[order]

    def to_wide(self, index: Any = None) -> "pd.DataFrame":
        """As `ferulic predict --wide`: each target's decision, or else its class."""
        import pandas as pd

        def words(own: UncertaintyResult) -> NDArray[Any]:
            decisions = own.metadata["decisions"]
            return np.where(decisions != "", decisions, own.predictions.astype(object))

        return pd.DataFrame({name: words(own) for name, own in self.items()}, index=index)


def result_of(fields: dict[str, Any], classes: NDArray[Any]) -> UncertaintyResult:
    """Whatever is no attribute of the result becomes its metadata."""
    names = {"predictions", "proba_mean", "uncertainty", "epistemic", "aleatoric", "method"}
    metadata = {key: value for key, value in fields.items() if key not in names}
    metadata |= {"classes": classes, "n_classes": len(classes)}
    if "prediction_sets" in metadata:
        sizes = metadata["prediction_sets"].sum(axis=1, dtype=np.int64)
        metadata |= {
            "set_sizes": sizes,
            "n_empty_sets": int((sizes[metadata["status"] == "ok"] == 0).sum()),
        }
    own = {key: value for key, value in fields.items() if key in names}
    return UncertaintyResult(**own, metadata=metadata)
