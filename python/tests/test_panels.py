"""A DataFrame of labels, against the command line."""

import io

import numpy as np
import pandas as pd
import pytest

import ferulic

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.fixture(scope="module")
def site(demo):
    table = pd.read_csv(demo / "panel.csv", index_col="id")
    X = table.filter(like="simulated_bin")
    return X, table.drop(columns=X.columns)


@pytest.fixture(scope="module")
def panel(site):
    bounds = {"decisions": {"very_major": 0.2, "major": 0.2}}
    return ferulic.SpectralClassifier(members=3, epochs=20, settings=bounds).fit(
        *site, by_species="species"
    )


def test_a_panel_answers_as_the_command_line_does(site, panel, command, tmp_path):
    X, y = site
    panel.save(tmp_path / "m.ferulic")
    X.to_csv(tmp_path / "X.csv")
    result = panel.predict_with_uncertainty(X)
    long, wide = (
        pd.read_csv(
            io.StringIO(command("predict", tmp_path / "m.ferulic", tmp_path / "X.csv", *flags)),
            keep_default_na=False,
        )
        for flags in ([], ["--wide"])
    )
    frame = result.to_frame(X.index)
    assert frame["target"].tolist() == long["target"].tolist()
    assert frame["referral"].tolist() == long["referral"].tolist()
    assert result.to_wide().to_numpy().tolist() == wide[y.columns].to_numpy().tolist()
    assert {"resistant", "susceptible", "refer"} <= set(long["decision"])


def test_a_panel_has_scikit_learns_shapes_and_skips_missing_labels(site, panel):
    X, y = site
    assert panel.predict(X).columns.tolist() == panel.targets_ == y.columns.tolist()
    assert [p.shape[1] for p in panel.predict_proba(X)] == [len(own) for own in panel.classes_]
    metrics = panel.evaluate(X, y)
    assert {name: own["n"] for name, own in metrics["targets"].items()} == y.count().to_dict()
    assert y.isna().to_numpy().any()


def test_ranks_name_the_genus_of_an_ambiguous_spectrum(train, new):
    genus = {"E. coli": "rod", "K. oxytoca": "rod", "S. aureus": "coccus"}
    ranks = pd.DataFrame({"shape": [genus[name] for name in train.y]})
    model = ferulic.SpectralClassifier(
        members=3, epochs=20, settings={"conformal": {"alpha": 0.02}}
    )
    answers = model.fit(train.X, train.y, ranks=ranks).predict_with_uncertainty(new.X).to_frame()
    rods = answers["taxon"] == "rod"
    assert rods.sum() > 20
    assert np.mean(new.y[rods] != "S. aureus") > 0.9
