"""Bringing a classifier to a new site."""

import numpy as np
import pytest

import ferulic

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def test_a_site_with_other_peaks_gets_a_new_model_and_the_old_one_stays(train, held_out, new):
    model = ferulic.SpectralClassifier(members=5, epochs=40).fit(train.X, train.y)
    before = model.predict_proba(new.X)
    local, fresh = np.roll(held_out.X[:60], 3, axis=1), np.roll(new.X, 3, axis=1)
    adopted = ferulic.adopt(model, local, held_out.y[:60], old=(train.X, train.y), alpha=0.2)

    assert all(candidate["nll"] for candidate in adopted.adoption_["candidates"])
    assert adopted.adoption_["chosen"] != "recalibrate"
    assert model.score(fresh, new.y) < 0.5 < 0.75 < adopted.score(fresh, new.y)
    assert adopted.description_["conformal"]["alpha"] == 0.2
    np.testing.assert_array_equal(model.predict_proba(new.X), before)


def test_given_probabilities_are_recalibrated():
    y = np.tile([0, 1], 30)
    sure, unsure = (np.where(y, p, 1 - p) for p in np.linspace([0.9, 0.3], [0.99, 0.4], 60).T)
    given = ferulic.GivenClassifier().fit(sure, y)
    adopted = ferulic.adopt(given, unsure, y)
    assert (
        given.evaluate(unsure, y)["coverage"] < 0.5 < 0.9 <= adopted.evaluate(unsure, y)["coverage"]
    )
