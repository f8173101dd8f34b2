"""Living inside the interpreter: its lock, its signals, its memory and its forks."""

import multiprocessing
import signal
import threading
import tracemalloc
from collections.abc import Callable
from typing import Any

import numpy as np
import pytest
from conftest import Split
from numpy.testing import assert_array_equal

from ferulic import MaldiMLPClassifier
from ferulic.uncertainty import MCDropoutEstimator


def interrupt(call: Callable[[], object]) -> None:
    """The signal comes from a Python thread, which can only run if `call` releases the lock."""
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Timer(0.3, signal.raise_signal, [signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        call()
    signal.signal(signal.SIGINT, previous)


def test_ctrl_c_stops_hours_of_training(train: Split) -> None:
    classifier = MaldiMLPClassifier(epochs=10**6, early_stopping_patience=None)
    interrupt(lambda: classifier.fit(train.X, train.y))
    assert not hasattr(classifier, "n_features_in_")


def test_ctrl_c_stops_a_long_prediction(fitted: MaldiMLPClassifier, new: Split) -> None:
    estimator = MCDropoutEstimator(fitted, n_samples=2000, batch_size=1)
    interrupt(lambda: estimator.predict_with_uncertainty(np.tile(new.X, (100, 1))))


def test_contiguous_float32_is_not_copied(fitted: MaldiMLPClassifier, new: Split) -> None:
    def peak_bytes(features: Any) -> int:
        tracemalloc.start()
        fitted.predict(features)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return peak

    features = np.tile(new.X, (20, 1))
    assert peak_bytes(np.asfortranarray(features)) - peak_bytes(features) > 0.9 * features.nbytes


def test_any_layout_gives_the_same_answer(fitted: MaldiMLPClassifier, train: Split) -> None:
    unaligned = np.frombuffer(b"\0" + train.X.tobytes(), np.float32, offset=1).reshape(200, 24)
    strided = np.repeat(train.X, 2, axis=1)[:, ::2]
    for features in (unaligned, strided, train.X.astype(">f4"), train.X.tolist()):
        assert_array_equal(fitted.predict_proba(features), fitted.predict_proba(train.X))


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_a_forked_process_can_predict(fitted: MaldiMLPClassifier, train: Split) -> None:
    expected = fitted.predict_proba(train.X)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert_array_equal(pool.apply_async(fitted.predict_proba, [train.X]).get(60), expected)
