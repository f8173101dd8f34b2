"""The classifiers as scikit-learn estimators."""

from typing import Any

import pytest
from conftest import Split
from numpy.testing import assert_array_equal
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from ferulic import (
    MaldiCNNClassifier,
    MaldiMLPClassifier,
    MaldiResNetClassifier,
    MaldiTransformerClassifier,
    SpectralClassifier,
)

EXPECTED_FAILURES = {
    "check_sample_weight_equivalence_on_dense_data": (
        "a weight of 2 is not a repeated row: batches and the validation split differ"
    ),
}
QUICK = {"epochs": 8, "learning_rate": 0.03, "warmup_epochs": 0, "input_transform": "standardize"}


# The checks use as few as one feature, which leaves nothing to pool.
@parametrize_with_checks(
    [
        MaldiMLPClassifier(hidden_dim=16, head_dims=(), **QUICK),
        MaldiCNNClassifier(channels=(8,), kernel_size=3, pool_size=1, head_dim=16, **QUICK),
        MaldiResNetClassifier(stem_channels=8, stage_channels=(8,), blocks_per_stage=(1,), **QUICK),
        MaldiTransformerClassifier(patch_size=1, embed_dim=8, depth=1, head_dim=16, **QUICK),
        SpectralClassifier(members=2, epochs=8),
    ],
    expected_failed_checks=lambda _: EXPECTED_FAILURES,
    xfail_strict=True,
)
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_estimator_checks(estimator: Any, check: Any) -> None:
    check(estimator)


def test_searches_run_in_other_processes(train: Split, small: dict[str, Any]) -> None:
    pipeline = make_pipeline(StandardScaler(), MaldiMLPClassifier(**small))
    scores = cross_val_score(pipeline, train.X, train.y, cv=2, n_jobs=2)
    assert_array_equal(scores, cross_val_score(pipeline, train.X, train.y, cv=2))
    grid = {"maldimlpclassifier__learning_rate": [1e-9, 0.01]}
    search = GridSearchCV(pipeline, grid, cv=2, n_jobs=2).fit(train.X, train.y)
    assert search.best_params_ == {"maldimlpclassifier__learning_rate": 0.01}
