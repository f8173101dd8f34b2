"""Bounds on other models' probabilities, against the command line."""

import io
import json

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

import ferulic

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def resistance(split):
    return np.where(split.y == "E. coli", "R", "S")


@pytest.fixture(scope="module")
def regression(train):
    return LogisticRegression().fit(train.X, resistance(train))


def test_a_wrapped_classifier_an_array_and_the_command_line_agree(
    regression, held_out, new, command, tmp_path
):
    for name, split in [("old", held_out), ("new", new)]:
        table = pd.DataFrame(regression.predict_proba(split.X), columns=["p_R", "p_S"])
        table.assign(truth=resistance(split)).to_csv(tmp_path / f"{name}.csv", index=False)
    model, flags = tmp_path / "m.ferulic", ["--very-major=0.02", "--major=0.02", "--label=truth"]
    command("train", tmp_path / "old.csv", "--model=given", *flags, "--out", model)
    expected = pd.read_csv(io.StringIO(command("predict", model, tmp_path / "new.csv")))

    bounds, y = {"very_major": 0.02, "major": 0.02}, resistance(held_out)
    lone = [regression.predict_proba(split.X.astype(float))[:, 0] for split in (held_out, new)]
    for given, X in [
        (ferulic.GivenClassifier(regression, **bounds).fit(held_out.X, y), new.X),
        (ferulic.GivenClassifier(**bounds).fit(lone[0], y), lone[1]),
        (ferulic.load(model), lone[1]),
    ]:
        result = given.predict_with_uncertainty(X)
        assert result.metadata["decisions"].tolist() == expected["decision"].tolist()
        np.testing.assert_allclose(result.proba_mean[:, 0], expected["p_R"], atol=1e-5)
    assert set(expected["decision"]) == {"resistant", "susceptible", "refer"}
    printed = json.loads(command("evaluate", model, tmp_path / "new.csv", "--json"))
    assert given.evaluate(X, resistance(new))["referred"] == printed["referred"]


def test_evaluate_and_compare_need_no_model(regression, new):
    y, sharp = resistance(new), regression.predict_proba(new.X.astype(float))[:, 0]
    blurred = 0.3 * sharp + 0.7 * np.random.default_rng(0).random(len(y))
    assert ferulic.evaluate(sharp, y)["auroc"] == pytest.approx(roc_auc_score(y == "R", sharp))
    found = ferulic.compare({"sharp": sharp, "blurred": blurred}, y)
    assert found["conclusions"][0]["outcome"] == "worse"


def test_scores_that_are_not_probabilities_are_refused(regression, new):
    with pytest.raises(ValueError, match="probabilit"):
        ferulic.GivenClassifier().fit(regression.decision_function(new.X), resistance(new))
