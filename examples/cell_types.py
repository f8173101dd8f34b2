"""Cell-type annotation with an ensemble that resamples donors. All data here are simulated.

Cells of one donor resemble each other, so members that resample cells all see every donor and
agree too easily. Members that resample donors show how much an answer rests on who was in the
reference. Run it with `python examples/cell_types.py`; it needs pandas.
"""

import numpy as np
import pandas as pd

from ferulic import SpectralClassifier, decompose
from ferulic.uncertainty import EnsembleEstimator

TYPES = ["B", "CD4 T", "CD8 T", "NK"]
GENES, DONORS, CELLS_A_DONOR = 30, 12, 200
REFERENCE_DONORS = 8
# Eight donors are too few to spare any for conformal sets or a novelty scale.
SETTINGS = {"calibration": {"scheme": "none", "novelty": False}}


def simulate() -> tuple[pd.DataFrame, pd.DataFrame]:
    """Log counts, and each cell's type and donor. T cells are much alike, and donors differ."""
    random = np.random.default_rng(0)
    profiles = random.normal(1, 0.6, (len(TYPES), GENES))
    profiles[2] = profiles[1] + random.normal(0, 0.25, GENES)
    donor_effects = random.normal(0, 0.4, (DONORS, len(TYPES), GENES))
    donors = np.repeat(np.arange(DONORS), CELLS_A_DONOR)
    types = random.integers(len(TYPES), size=len(donors))
    counts = random.poisson(np.exp(profiles[types] + donor_effects[donors, types]))
    barcodes = [f"cell{number}" for number in range(len(donors))]
    cells = pd.DataFrame({"type": np.array(TYPES)[types], "donor": donors}, index=barcodes)
    return pd.DataFrame(np.log1p(counts), index=barcodes), cells


def main() -> None:
    expression, cells = simulate()
    known = cells["donor"] < REFERENCE_DONORS
    reference, query = expression[known], expression[~known]
    print(f"Simulated: {len(reference)} reference cells, and {len(query)} from new donors.")

    for unit, resampling in [("rows", "bootstrap-spectra"), ("groups", "bootstrap-groups")]:
        annotator = SpectralClassifier(
            model="linear", members=8, resampling=resampling, epochs=15, settings=SETTINGS
        )
        annotator.fit(reference, cells["type"][known], groups=cells["donor"][known])
        result = EnsembleEstimator(annotator).predict_with_uncertainty(query)

        # Any annotator's tables will do here, such as those in an AnnData's `obsm`.
        members = [
            pd.DataFrame(probabilities, index=query.index, columns=annotator.classes_)
            for probabilities in result.metadata["per_member_proba"]
        ]
        table = decompose(members, model_type="linear", resampled=unit).to_frame().join(cells)
        table["correct"] = table["prediction"] == table["type"]
        print(f"\nResampling {'donors' if unit == 'groups' else 'cells'}:")
        print(table.groupby("type")[["correct", "within", "between"]].mean().round(3))
        print(f"mean between: {table['between'].mean():.4f}")


if __name__ == "__main__":
    main()
