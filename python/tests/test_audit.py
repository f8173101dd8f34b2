"""The audit, in Python as on the command line. The demo's spectra are simulated."""

import json

import pandas as pd
import pytest

import ferulic


@pytest.fixture
def study(demo, tmp_path):
    table = pd.read_csv(demo / "panel.csv", index_col="id")
    table = table.filter(regex="^(species|simulated_bin)")
    table.loc["copy"] = table.iloc[0]
    table["plate"] = "of " + table["species"]
    table.to_csv(tmp_path / "study.csv")
    return table


def test_it_gives_what_the_command_prints(study, command, tmp_path):
    X = study.filter(like="simulated_bin")
    found = ferulic.audit(X, study["species"], by=study["plate"])
    printed = command("audit", tmp_path / "study.csv", "--label=species", "--by=plate", "--json")
    assert found["rows"] == json.loads(printed)["rows"]
    assert found["rows"][-1]["finding"] == "duplicate"
    assert [(it["column"], it["confounded"]) for it in found["batches"]] == [("plate", True)]


def test_a_name_in_place_of_the_batches_is_explained(study):
    with pytest.raises(TypeError, match=r"sheet\['plate'\]"):
        ferulic.audit(study.filter(like="simulated_bin"), study["species"], by="plate")
