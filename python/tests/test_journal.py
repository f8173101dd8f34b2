"""The journal from Python. The spectra and probabilities are simulated."""

import json
import sqlite3
from contextlib import closing
from datetime import date

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import ferulic


def site(rows, seed, drift=0.0):
    """Probabilities of R, which understate its log odds by `drift`, and labels, both by id."""
    random = np.random.default_rng(seed)
    odds = random.normal(0, 2.5, rows)
    ids = [f"iso{seed}-{row}" for row in range(rows)]
    labels = np.where(random.random(rows) < 1 / (1 + np.exp(-odds)), "R", "S")
    return pd.DataFrame({"p_R": 1 / (1 + np.exp(drift - odds))}, index=ids), pd.Series(
        labels, index=ids
    )


@pytest.fixture(scope="module")
def given():
    return ferulic.GivenClassifier(very_major=0.05, major=0.05).fit(*site(1000, 0))


@pytest.fixture
def journal(tmp_path):
    return tmp_path / "journal.db"


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_the_journal_agrees_with_evaluate_and_with_the_command(given, journal, command, tmp_path):
    X, y = site(300, 1)
    result = given.predict_with_uncertainty(X, journal=journal)
    assert result.metadata["summary"]["journal"]["run"] == 1
    assert_array_equal(
        result.metadata["decisions"], given.predict_with_uncertainty(X).metadata["decisions"]
    )
    assert ferulic.monitor(journal)["n"] == 0
    assert ferulic.confirm(journal, y)["confirmed"] == 300

    fared, expected = ferulic.monitor(journal, report=tmp_path / "page.html"), given.evaluate(X, y)
    assert set(expected) <= set(fared) and fared["alarm"] is False
    for name in ("n", "auroc", "coverage", "referred", "very_major_error_rate", "major_error_rate"):
        assert fared[name] == pytest.approx(expected[name])
    assert json.loads(command("monitor", journal, "--json")) == fared
    assert "Very major errors" in (tmp_path / "page.html").read_text(encoding="utf-8")
    assert ferulic.monitor(journal, since=date(2999, 1, 1))["n"] == 0

    # The command line knows the saved model as the same one.
    given.save(tmp_path / "m.ferulic")
    assert ferulic.monitor(journal, model=tmp_path / "m.ferulic")["n"] == 300
    assert (
        given.predict_with_uncertainty(X, journal=journal).metadata["summary"]["journal"][
            "reissued"
        ]
        == 300
    )
    with closing(sqlite3.connect(journal)) as db:
        assert db.execute("SELECT count(*) FROM answers").fetchone() == (300,)


def test_labels_come_as_a_sheet_a_frame_or_a_dict(given, journal, tmp_path):
    X, y = site(4, 2)
    given.predict_with_uncertainty(X, journal=journal)
    frame = pd.DataFrame({"lab no": y.index, "mecA": [1, 0, None, 1], "ward": "A"})
    entered = ferulic.confirm(journal, frame, "mecA", id="lab no", map={1: "R", 0: "S"})
    assert entered["confirmed"] == 3
    (tmp_path / "sheet.csv").write_text("id;result\niso2-0;resistant\n")
    assert ferulic.confirm(journal, tmp_path / "sheet.csv", label="result")["unchanged"] == 1
    with pytest.warns(UserWarning) as caught:
        entered = ferulic.confirm(journal, {"iso2-0": "S", "early": "R"})
    assert "iso2-0: R to S" in str(caught[0].message) and entered["unmatched"] == ["early"]


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_the_rows_of_a_bare_array_are_confirmed_by_their_run(fitted, new, journal):
    for rows in (slice(0, 50), slice(50, 100)):
        result = fitted.predict_with_uncertainty(new.X[rows], journal=journal)
    with pytest.raises(ValueError, match="fits several answers"):
        ferulic.confirm(journal, new.y[rows])
    ferulic.confirm(journal, new.y[rows], run=result.metadata["summary"]["journal"]["run"])
    assert ferulic.monitor(journal)["accuracy"] == pytest.approx(
        np.mean(result.predictions == new.y[rows])
    )


def test_adapting_keeps_the_bound_that_drift_breaks(given, journal):
    for seed in range(10, 30):
        X, y = site(100, seed, drift=3)
        result = given.predict_with_uncertainty(X, journal=journal, adapt=True)
        ferulic.confirm(journal, y)
    marked = result.metadata["notes"] == "marked for confirmation"
    assert marked.sum() == result.metadata["summary"]["journal"]["marked"]
    with pytest.warns(UserWarning, match="without adapting"):
        fared = ferulic.monitor(journal)
    assert fared["alarm"] and fared["very_major_error_rate"] < 0.07


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_a_panel_is_confirmed_from_a_frame_with_gaps(journal):
    def panel(rows, seed):
        each = {drug: site(rows, seed + place) for place, drug in enumerate(["oxacillin", "cipro"])}
        X = pd.DataFrame({drug: p["p_R"].to_numpy() for drug, (p, _) in each.items()})
        return X, pd.DataFrame({drug: labels.to_numpy() for drug, (_, labels) in each.items()})

    model, (X, y) = ferulic.GivenClassifier().fit(*panel(300, 0)), panel(100, 5)
    y.loc[:39, "cipro"] = None
    model.predict_with_uncertainty(X, journal=journal)
    ferulic.confirm(journal, y)
    assert {name: own["n"] for name, own in ferulic.monitor(journal)["targets"].items()} == {
        "oxacillin": 100,
        "cipro": 60,
    }


def test_wrong_calls_are_refused(given, journal):
    X, y = site(5, 3)
    with pytest.raises(ValueError, match="need a journal"):
        given.predict_with_uncertainty(X, adapt=True)
    with pytest.raises(TypeError, match="keeps no journal"):
        given.evaluate(X, y, journal=journal)
    with pytest.raises(FileNotFoundError):
        ferulic.monitor(journal)
    journal.write_text("id,label\n")
    with pytest.raises(ValueError, match="not a Ferulic journal"):
        given.predict_with_uncertainty(X, journal=journal)
    with pytest.raises(ValueError, match="would replace"):
        ferulic.monitor(journal, report=journal)
