"""Poor spectra, in Python as on the command line. The demo's spectra are simulated."""

import io
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import ferulic
from ferulic import SpectralClassifier, read_spectra

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

Command = Callable[..., str]
FIGURES = ["peaks", "highest_mz", "range_covered", "mass_error_ppm", "replicate_agreement"]


def copy(demo: Path, folder: Path, ppm: float) -> None:
    """Twelve spectra that are shifted by `ppm`. The first also ends at m/z 8000."""
    for place, path in enumerate(sorted((demo / "spectra").iterdir())[:12]):
        points = pd.read_csv(path)
        points["mz"] *= 1 + 1e-6 * ppm
        points[(points["mz"] < 8000) | (place > 0)].to_csv(folder / path.name, index=False)


def table(output: str) -> pd.DataFrame:
    return pd.read_csv(io.StringIO(output), index_col="id")


def test_figures_and_referrals_are_the_command_lines(
    demo: Path, command: Command, tmp_path: Path
) -> None:
    copy(demo, tmp_path, 0)
    features = read_spectra(tmp_path, quality=True)
    measured = pd.DataFrame(features.attrs["quality"])
    assert_allclose(measured[FIGURES], table(command("features", tmp_path, "--quality"))[FIGURES])
    assert "of the mass range" in measured["note"].iloc[0]

    model = demo / "model.ferulic"
    result = ferulic.load(model).predict_with_uncertainty(features, quality=True)
    answers = result.to_frame(features.index)
    expected = table(command("predict", model, tmp_path, "--quality", "--no-pool"))
    assert_allclose(answers[FIGURES], expected[FIGURES])
    assert list(answers["referral"]) == list(expected["referral"].fillna(""))
    assert answers["referral"].iloc[0] == "poor quality"


def test_a_classifier_fitted_in_python_checks_bare_arrays_and_pools_the_rest(demo: Path) -> None:
    features = read_spectra(demo / "spectra")
    labels = pd.read_csv(demo / "labels.csv", index_col="id").loc[features.index, "species"]
    classifier = SpectralClassifier(members=2, epochs=3).fit(features, labels)
    replicates = features.to_numpy()[[0, 0, 0]]
    replicates[2, 2000:] = 0
    alone = classifier.predict_with_uncertainty(replicates)
    assert list(alone.metadata["referral"] == "poor quality") == [False, False, True]
    assert "peaks" not in alone.metadata
    pooled = classifier.predict_with_uncertainty(replicates, samples=np.zeros(3))
    assert pooled.metadata["notes"][0].startswith("2 is left out of the pool")
    assert_allclose(pooled.proba_mean[0], alone.proba_mean[0], atol=1e-6)


def test_a_shifted_plate_warns_of_the_instrument(demo: Path, tmp_path: Path) -> None:
    copy(demo, tmp_path, 1000)
    classifier = ferulic.load(demo / "model.ferulic")
    with pytest.warns(UserWarning, match="calibration is at fault"):
        classifier.predict_with_uncertainty(read_spectra(tmp_path))
