"""Every spectrum has one referral, wherever it is shown. The spectra are simulated."""

import html
import io
import json
import re
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from conftest import simulated
from numpy.testing import assert_allclose

import ferulic
from ferulic.uncertainty import (
    ConformalPredictor,
    EnsembleEstimator,
    LaplaceEstimator,
    MCDropoutEstimator,
)

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

ESTIMATORS = {
    "": lambda classifier: classifier,
    "softmax": lambda classifier: classifier,
    "ensemble": EnsembleEstimator,
    "mc-dropout": MCDropoutEstimator,
    "laplace": lambda classifier: LaplaceEstimator(classifier).use_stored_calibration(),
    "conformal": lambda classifier: ConformalPredictor(classifier).use_stored_calibration(),
}


def run(folder: Path, line):
    """Exit code 3 is for the spectra that cannot be used."""
    done = subprocess.run(["ferulic", *line.split()], cwd=folder, capture_output=True, text=True)
    assert done.returncode in (0, 3), done.stderr
    return done.stdout


def table(rows, seed):
    spectra = simulated(rows, seed)
    frame = pd.DataFrame(spectra.X, index=pd.Index([f"s{row}" for row in range(rows)], name="id"))
    # Two of the three kinds of spectrum are resistant half the time, so many stay doubtful.
    is_resistant = (spectra.y == "E. coli") | ((spectra.y == "K. oxytoca") & (np.arange(rows) % 2))
    return frame.add_prefix("bin"), np.where(is_resistant, "R", "S")


def read(output):
    return pd.read_csv(io.StringIO(output), keep_default_na=False, index_col="id")


@pytest.mark.parametrize(
    "promises", ["--resistant R --very-major 0.05 --major 0.05", "", "--conformal none"]
)
def test_the_csv_json_page_and_python_agree_under_every_method(promises, tmp_path):
    features, labels = table(300, 0)
    features.assign(result=labels).to_csv(tmp_path / "train.csv")
    new, _ = table(400, 1)
    new.iloc[:10, 20] = 300
    new.iloc[10] = 0
    new.to_csv(tmp_path / "new.csv")
    run(tmp_path, f"train train.csv --label result --members 3 --out m.ferulic {promises}")
    classifier = ferulic.load(tmp_path / "m.ferulic")

    expected = read(run(tmp_path, "predict m.ferulic new.csv"))["referral"].to_dict()
    assert {"", "unreadable", "unfamiliar", "ambiguous"} <= set(expected.values())
    referred = {name for name, reason in expected.items() if reason not in ("", "unreadable")}
    for method, estimator in ESTIMATORS.items():
        if method == "conformal" and "none" in promises:
            continue
        line = "predict m.ferulic new.csv" + (f" --method {method}" if method else "")
        rows = read(run(tmp_path, f"{line} --report page.html"))
        document = json.loads(run(tmp_path, f"{line} --json"))
        cells = r'<tr data-id="(.*?)" data-do="(\w+)".*?class="reason">([^<]*)'
        page = re.findall(cells, html.unescape((tmp_path / "page.html").read_text()))
        result = estimator(classifier).predict_with_uncertainty(new)
        frame = result.to_frame(new.index)

        assert rows["referral"].to_dict() == expected
        assert {row["id"]: row["referral"] or "" for row in document["rows"]} == expected
        assert {name: reason.lower() for name, _, reason in page} == expected
        assert all((action == "report") == (reason == "") for _, action, reason in page)
        assert frame["referral"].to_dict() == expected
        assert set(rows.index[rows["decision"] == "refer"]) == referred
        assert frame["decisions"].to_dict() == rows["decision"].to_dict()
        assert document["summary"]["referred"] == len(referred)
        assert result.metadata["summary"] == document["summary"]


def test_python_pools_and_selects_species_as_the_command_line_does(tmp_path):
    features, labels = table(300, 0)
    features.assign(result=labels, species="E. coli").to_csv(tmp_path / "train.csv")
    run(tmp_path, "train train.csv --label result --species E._coli --members 2 --out m.ferulic")
    new, _ = table(60, 1)
    samples = [f"isolate{row % 25}" for row in range(60)]
    species = ["S. aureus" if row % 25 == 3 else "e. coli" for row in range(60)]
    new.assign(isolate=samples, species=species).to_csv(tmp_path / "new.csv")
    rows = read(run(tmp_path, "predict m.ferulic new.csv --sample isolate --pool"))

    classifier = ferulic.load(tmp_path / "m.ferulic")
    result = classifier.predict_with_uncertainty(new, samples=samples, species=species)
    frame = result.to_frame(result.metadata["id"])
    assert list(frame.index) == list(rows.index) and len(frame) == 24 + 3
    assert frame["referral"].to_dict() == rows["referral"].to_dict()
    assert frame.loc["s3", "referral"] == "not applicable" and result.predictions[3] is None
    assert_allclose(frame["p_R"], pd.to_numeric(rows["p_R"]), atol=1e-6)
