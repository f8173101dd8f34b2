"""The estimators' contracts, and their agreement with MaldiDeepKit."""

import json
import pickle
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pytest
from conftest import Split
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import NotFittedError

import ferulic
from ferulic import MaldiMLPClassifier, SpectralClassifier
from ferulic.uncertainty import (
    BaseUncertaintyEstimator,
    ConformalPredictor,
    EnsembleEstimator,
    LaplaceEstimator,
    MCDropoutEstimator,
    UncertaintyResult,
)


@pytest.fixture(scope="module")
def ensemble(train: Split) -> SpectralClassifier:
    return SpectralClassifier(members=3, epochs=10).fit(train.X, train.y)


@pytest.mark.parametrize(
    "estimator", [MCDropoutEstimator, LaplaceEstimator, ConformalPredictor, EnsembleEstimator]
)
def test_an_unfitted_classifier_is_refused(estimator: Any) -> None:
    with pytest.raises(NotFittedError):
        estimator(MaldiMLPClassifier())


@pytest.mark.parametrize("kind", [LaplaceEstimator, ConformalPredictor])
def test_a_calibration_is_needed_and_belongs_to_one_fit(
    kind: Any, fitted: MaldiMLPClassifier, train: Split, held_out: Split, tmp_path: Path
) -> None:
    estimator = kind(pickle.loads(pickle.dumps(fitted)))
    for too_early in (estimator.use_stored_calibration, lambda: estimator.save(tmp_path / "m")):
        with pytest.raises(RuntimeError, match="calibrate"):
            too_early()
    with pytest.raises(RuntimeError, match="not calibrated"):
        estimator.predict_with_uncertainty(train.X)

    expected = estimator.calibrate(held_out.X, held_out.y).predict_with_uncertainty(train.X)
    estimator.save(tmp_path / "m.ferulic")
    loaded = kind(ferulic.load(tmp_path / "m.ferulic")).use_stored_calibration()
    for copy in (loaded, pickle.loads(pickle.dumps(estimator))):
        assert_array_equal(copy.predict_with_uncertainty(train.X).uncertainty, expected.uncertainty)

    estimator.classifier.fit(train.X, train.y)
    with pytest.raises(RuntimeError, match="fitted anew"):
        estimator.predict_with_uncertainty(train.X)


def test_mc_dropout_keeps_passes_whatever_the_batches(
    fitted: MaldiMLPClassifier, train: Split
) -> None:
    whole, batched = (
        MCDropoutEstimator(fitted, 7, size).predict_with_uncertainty(train.X, store_samples=True)
        for size in (None, 33)
    )
    passes = batched.metadata["per_pass_proba"]
    assert (whole.method, passes.shape) == ("mc_dropout", (7, 200, 3))
    assert_allclose(passes.mean(axis=0), whole.proba_mean, atol=1e-5)
    assert_allclose(batched.epistemic + batched.aleatoric, whole.uncertainty, atol=1e-5)
    assert whole.epistemic.mean() > 0.01


def test_a_network_without_dropout_warns(train: Split, small: dict[str, Any]) -> None:
    classifier = MaldiMLPClassifier(**small, dropout_high=0).fit(train.X, train.y)
    with pytest.warns(UserWarning, match="no dropout"):
        result = MCDropoutEstimator(classifier).predict_with_uncertainty(train.X)
    assert not result.epistemic.any()


@pytest.mark.parametrize(
    "options", [{}, {"score": "raps", "randomised": True}, {"per_class": True}]
)
def test_sets_cover_new_spectra(
    options: dict[str, Any], fitted: MaldiMLPClassifier, held_out: Split, new: Split
) -> None:
    predictor = ConformalPredictor(fitted, 0.2, **options).calibrate(held_out.X, held_out.y)
    sets = predictor.predict_with_uncertainty(new.X).metadata["prediction_sets"]
    # Three standard errors, of calibration and test together.
    assert sets[new.y[:, None] == fitted.classes_].mean() == pytest.approx(0.8, abs=0.07)
    assert np.size(predictor.quantile_) == (3 if "per_class" in options else 1)
    assert predictor.n_calibration_ == 400


def test_calibration_needs_enough_unseen_spectra(
    fitted: MaldiMLPClassifier, train: Split, held_out: Split
) -> None:
    predictor = ConformalPredictor(fitted)
    with pytest.raises(ValueError, match="used in training"):
        predictor.calibrate(train.X, train.y)
    with pytest.raises(ValueError, match="yeast"):
        predictor.calibrate(held_out.X, ["yeast"] * 400)
    with pytest.warns(UserWarning, match="9"):
        predictor.calibrate(held_out.X, held_out.y, groups=np.arange(400) % 6)
    assert predictor.quantile_ == np.inf


def test_the_ensemble_estimator_agrees_with_decompose(
    ensemble: SpectralClassifier, new: Split
) -> None:
    result = EnsembleEstimator(ensemble, [1, 2, 5]).predict_with_uncertainty(new.X)
    parts = ferulic.decompose(result.metadata["per_member_proba"], weights=[1, 2, 5])
    assert_allclose(parts.between, result.epistemic, atol=1e-9)
    assert_allclose(parts.mean, result.proba_mean)


def test_the_default_model_gives_sets_and_novelty_as_a_frame(
    ensemble: SpectralClassifier, new: Split
) -> None:
    frame = ensemble.predict_with_uncertainty(new.X).to_frame(index=range(1, 1001))
    sets = ConformalPredictor(ensemble).use_stored_calibration().predict_with_uncertainty(new.X)
    added = frame.filter(like="in_set_").to_numpy(dtype=int) - sets.metadata["prediction_sets"]
    assert added.min() == 0 and 0 < added.mean() < 0.02
    assert_allclose(frame.filter(regex="^p_"), ensemble.predict_proba(new.X))
    assert 0 < frame["unfamiliar"].mean() < 0.12


def test_the_base_can_be_subclassed(fitted: MaldiMLPClassifier, train: Split) -> None:
    class Margin(BaseUncertaintyEstimator):
        def predict_with_uncertainty(self, X: Any) -> UncertaintyResult:
            p = self.classifier.predict_proba(X)
            return UncertaintyResult(self.classifier.predict(X), p, 1 - p.max(1), method="margin")

    frame = Margin(fitted).predict_with_uncertainty(train.X).to_frame()
    assert list(frame) == ["prediction", "p_0", "p_1", "p_2", "uncertainty"]


@pytest.mark.parametrize("network", ["mlp", "cnn", "resnet", "transformer"])
def test_a_maldideepkit_model_gives_its_probabilities(network: str, shared: Path) -> None:
    folder = shared / "reference/models"
    classifier = MaldiMLPClassifier.load(folder / f"{network}.json")
    features = pd.read_csv(folder / "test.csv").drop(columns=["id", "label"], errors="ignore")
    expected = json.loads((folder / f"{network}.expected.json").read_text())
    assert_allclose(classifier.predict_proba(features.to_numpy()), expected["proba"], atol=1e-5)
