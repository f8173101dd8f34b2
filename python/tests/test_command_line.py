"""Python and the command line give the same answers."""

import io
import shutil
from collections.abc import Callable
from pathlib import Path

import pandas as pd
import pytest
from conftest import Split
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import train_test_split

import ferulic
from ferulic import MaldiMLPClassifier, SpectralClassifier, read_spectra
from ferulic.uncertainty import ConformalPredictor, LaplaceEstimator, MCDropoutEstimator

Command = Callable[..., str]


def probabilities(output: str) -> pd.DataFrame:
    return pd.read_csv(io.StringIO(output), index_col="id").filter(regex="^p_")


def test_maldideepkit_code_runs_on_mrsa(shared: Path, command: Command, tmp_path: Path) -> None:
    table, test = (pd.read_csv(shared / f"data/mrsa/{name}.csv") for name in ("train", "test"))
    labels, truth = table.pop("Label"), test.pop("Label")
    X_train, X_cal, y_train, y_cal = train_test_split(table, labels, random_state=0)
    clf = MaldiMLPClassifier(random_state=0).fit(X_train, y_train)
    dropout = MCDropoutEstimator(clf, n_samples=30, batch_size=None)
    laplace = LaplaceEstimator(
        clf, subset_of_weights="last_layer", hessian_structure="diag", sigma_noise=1.0
    ).calibrate(X_cal, y_cal, batch_size=64)
    conformal = ConformalPredictor(clf, alpha=0.1, score="lac").calibrate(X_cal, y_cal)
    assert laplace.la_.prior_precision > 0
    assert conformal.calibration_coverage_ == pytest.approx(0.9, abs=0.005)

    keys = {
        "mc_dropout": "n_samples n_classes per_pass_proba",
        "laplace": "subset_of_weights hessian_structure predictive_variance",
        "conformal": "prediction_sets calibration_coverage quantile alpha n_calibration "
        "set_sizes n_empty_sets",
    }
    model = tmp_path / "m.ferulic"
    for owner, result in [
        (clf, dropout.predict_with_uncertainty(test, store_samples=True)),
        (laplace, laplace.predict_with_uncertainty(test)),
        (conformal, conformal.predict_with_uncertainty(test)),
    ]:
        assert set(keys.pop(result.method).split()) <= set(result.metadata)
        assert roc_auc_score(truth, result.proba_mean[:, 1]) > 0.78
        owner.save(model)
        method = result.method.replace("_", "-")
        output = command("predict", model, shared / "data/mrsa/test.csv", "--method", method)
        assert_allclose(probabilities(output), result.proba_mean, atol=1e-6)


def test_both_train_the_same_model(train: Split, command: Command, tmp_path: Path) -> None:
    frame = pd.DataFrame(train.X).add_prefix("bin")
    table, model = tmp_path / "table.csv", tmp_path / "m.ferulic"
    frame.assign(species=train.y).to_csv(table, index=False)
    command(
        "train", table, "--label=species", "--members=2", "--epochs=5", "--seed=4", "--out", model
    )
    own = SpectralClassifier(members=2, epochs=5, random_state=4).fit(frame, train.y)
    assert_array_equal(ferulic.load(model).predict_proba(frame), own.predict_proba(frame))


def test_a_model_fitted_on_read_spectra_scores_raw_files(
    demo: Path, command: Command, tmp_path: Path
) -> None:
    features = read_spectra(demo / "spectra")
    labels = pd.read_csv(demo / "labels.csv", index_col="id").loc[features.index, "species"]
    classifier = SpectralClassifier(members=2, epochs=3).fit(features, labels)
    classifier.save(tmp_path / "m.ferulic")
    answers = probabilities(command("predict", tmp_path / "m.ferulic", demo / "spectra"))
    assert_allclose(answers.loc[features.index], classifier.predict_proba(features), atol=1e-6)


def test_an_unusable_spectrum_is_named_and_left_out(demo: Path, tmp_path: Path) -> None:
    shutil.copy(min((demo / "spectra").iterdir()), tmp_path / "good.txt")
    (tmp_path / "flat.txt").write_text("".join(f"{mz} 0\n" for mz in range(2000, 9000)))
    with pytest.warns(UserWarning, match="flat.*no signal"):
        features = read_spectra([tmp_path], model=ferulic.load(demo / "model.ferulic"))
    assert (list(features.index), features.shape) == (["good"], (1, 6000))
    assert features.attrs["unusable"] == {"flat": "no signal"}
