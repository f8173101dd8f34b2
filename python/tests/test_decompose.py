"""Decomposing arrays and DataFrames."""

import runpy
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from ferulic import decompose

FIRST = pd.DataFrame({"B": [1.0, 0.5], "NK": [0.0, 0.5]}, index=[7, 8])


def test_an_array_splits_into_disagreement_and_ambiguity() -> None:
    members = [[[1, 0], [0.5, 0.5], [0.2, 0.8]], [[0, 1], [0.5, 0.5], [np.nan, 1]]]
    with pytest.warns(UserWarning):
        result = decompose(np.array(members), classes=["R", "S"], units="bits")
    assert_allclose(result.between, [1, 0, np.nan])
    assert_allclose(result.within, [0, 1, np.nan])
    assert list(result.prediction) == ["R", "R", None]
    assert "member1" in result.status[2]


def test_frames_in_any_order_match_scipy(shared: Path) -> None:
    files = sorted((shared / "data/pbmc_members").glob("*.csv"))
    frame = decompose(
        [pd.read_csv(file, index_col="id") for file in files], units="bits"
    ).to_frame()
    expected = pd.read_csv(shared / "reference/pbmc_entropy_bits.csv", index_col="id")
    assert_allclose(frame.loc[expected.index, expected.columns], expected, atol=1e-6)


def test_each_member_has_its_own_kind_and_labels() -> None:
    members = {
        "scanvi": FIRST,
        "celltypist": pd.DataFrame({"nk": [0.1, 0.8], "B": [0.1, 0.0]}, index=[8, 7]),
        "singler": pd.Series(["NK", "B", "B"], index=[7, 8, 9]),
    }
    with pytest.warns(UserWarning):
        frame = decompose(
            members,
            kind={"celltypist": "one-vs-rest"},
            label_map={"celltypist": {"nk": "NK"}},
            intersect=True,
        ).to_frame()
    assert list(frame.index) == [7, 8]
    assert_allclose(frame[["between", "sum_celltypist"]], [[1, 0.8], [0, 0.2]], atol=1e-9)
    assert (frame.loc[7, "vote"], list(frame["none_fits"])) == ("NK", [False, True])


@pytest.mark.parametrize(
    ("second", "message"),
    [
        (FIRST.rename(columns={"NK": "N.K"}), "label_map"),
        (FIRST.rename(index={8: 9}), "intersect=True"),
        (FIRST.rename(index={8: 7}), "both have the id"),
        (FIRST.rename(columns={"NK": "B"}), "same label"),
        (FIRST * 9 - 3, 'kind="logits"'),
        (FIRST.assign(predicted="B"), "member1 must hold only"),
        (FIRST.iloc[:0], "a row for each sample"),
        (np.ones(2), "shape"),
    ],
)
def test_a_refusal_names_its_remedy_in_python(second: Any, message: str) -> None:
    with pytest.raises(ValueError, match=message):
        decompose([FIRST, second])


def test_the_example_shows_more_disagreement_between_donors_than_cells(
    checkout: Path, capsys: pytest.CaptureFixture[str]
) -> None:
    runpy.run_path(str(checkout / "examples/cell_types.py"), run_name="__main__")
    lines = capsys.readouterr().out.splitlines()
    cells, donors = (float(line.split()[-1]) for line in lines if line.startswith("mean between"))
    assert donors > 1.5 * cells
