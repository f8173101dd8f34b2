"""The Snakemake workflow, run locally on simulated spectra."""

import io
import json
import os
import shutil
import subprocess
from collections.abc import Callable
from pathlib import Path

import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

Command = Callable[..., str]

STUDY = {
    "out": "my results",
    "spectra": ["spectra"],
    "shards": 2,
    "data": {"labels": "sheet.csv", "sample": "sample"},
    "training": {"members": 2, "epochs": 3, "seed": 5},
    "tasks": {
        "species": {"data": {"label": "species"}},
        "drug": {"data": {"label": "it's a $drug"}, "training": {"model": "linear"}},
    },
    "folds": {"column": "site", "values": ["north side"]},
    "predict": {"spectra": ["new"], "shards": 2},
}
# Records each call, and is killed in place of one member's first attempt.
STAND_IN = """#!/bin/bash
echo "$*" >> calls
if [[ "$*" == *species/final/member-2.ferulic && ! -e killed ]]; then
    touch killed
    echo half > "${{@: -1}}"
    kill -9 $$
fi
exec {real} "$@"
"""


def snakemake(checkout: Path, folder: Path, *flags: str) -> subprocess.CompletedProcess[str]:
    words = ["snakemake", "-s", checkout / "workflow/Snakefile", "-c2", *flags]
    environment = os.environ | {"PATH": f"{folder / 'bin'}:{os.environ['PATH']}"}
    return subprocess.run(
        words, cwd=folder, env=environment, capture_output=True, text=True, check=False
    )


@pytest.fixture
def study(demo: Path, tmp_path: Path) -> Path:
    (tmp_path / "spectra").symlink_to(demo / "spectra")
    shutil.copytree(demo / "spectra", tmp_path / "new")
    (tmp_path / "new/flat.csv").write_text("".join(f"{mz},0\n" for mz in range(2000, 9000)))
    sheet = pd.read_csv(demo / "labels.csv")
    sheet["site"] = [
        "south" if code % 5 else "north side" for code in sheet["sample"].factorize()[0]
    ]
    sheet["it's a $drug"] = ["S" if code else "R" for code in sheet["species"].factorize()[0]]
    sheet.to_csv(tmp_path / "sheet.csv", index=False)
    (tmp_path / "study.json").write_text(json.dumps(STUDY))
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/ferulic").write_text(STAND_IN.format(real=shutil.which("ferulic")))
    (tmp_path / "bin/ferulic").chmod(0o755)
    return tmp_path


def test_a_study_survives_a_killed_job_and_equals_single_commands(
    checkout: Path, study: Path, command: Command
) -> None:
    assert snakemake(checkout, study, "--configfile=study.json").returncode != 0
    assert (study / "killed").exists()
    (study / "calls").unlink()
    rerun = snakemake(checkout, study, "--configfile=study.json")
    assert rerun.returncode == 0, rerun.stderr
    calls = (study / "calls").read_text().splitlines()
    assert [call.split()[2] for call in calls] == ["train", "train", "predict", "predict"]
    assert all("species/final/" in call for call in calls)

    out, single = study / "my results", study / "single.ferulic"
    flags = ["--label=species", "--sample=sample", "--members=2", "--epochs=3", "--seed=5"]
    command("train", study / "spectra", "--labels", study / "sheet.csv", *flags, "--out", single)
    expected = pd.read_csv(io.StringIO(command("predict", single, study / "spectra")), index_col=0)
    answers = pd.read_csv(out / "species/predictions.csv", index_col=0)
    assert answers.loc["flat", "status"] != "ok"
    assert_frame_equal(answers.drop("flat"), expected, check_dtype=False, atol=1e-6)

    counts = pd.read_csv(out / "metrics.csv").query("metric == 'spectra'")
    held_out = (pd.read_csv(study / "sheet.csv")["site"] == "north side").sum()
    assert counts[["task", "value"]].to_numpy().tolist() == [
        ["species", held_out],
        ["drug", held_out],
    ]
    assert "<html" in (out / "drug/fold1/report.html").read_text()


def test_the_example_config_plans_a_job_for_each_task_fold_and_member(
    checkout: Path, tmp_path: Path
) -> None:
    for folder in ("plates", "new-plates"):
        (tmp_path / folder).mkdir()
    plan = snakemake(checkout, tmp_path, "-n", f"--configfile={checkout}/workflow/config.yaml")
    assert plan.stdout.count("rule member:") == (10 + 5) * (3 + 1), plan.stderr


def test_only_a_whole_set_of_matching_parts_is_merged(
    demo: Path, command: Command, tmp_path: Path
) -> None:
    def train(name: str, *flags: object) -> Path:
        data = [demo / "spectra", "--labels", demo / "labels.csv", "--label=species"]
        command("train", *data, "--members=2", "--epochs=2", "--out", tmp_path / name, *flags)
        return tmp_path / name

    first, second = train("first", "--member=1"), train("second", "--member=2")
    merged = train("merged", "--merge", second, first)
    assert merged.read_bytes() == train("whole").read_bytes()
    for flags, message in [
        (["--member=3"], "members 1 to 2"),
        (["--merge", first], "have no part"),
        (["--merge", first, first], "given twice"),
        (["--merge", first, merged], "merged is not a part"),
        (["--seed=1", "--merge", first, second], "first is not a part"),
        (["--sample=sample", "--merge", first, second], "first is not a part"),
    ]:
        with pytest.raises(RuntimeError, match=message):
            train("refused", *flags)
