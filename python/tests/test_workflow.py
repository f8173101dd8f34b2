"""The Snakemake workflow, run locally on simulated spectra."""

import io
import json
import os
import re
import shutil
import subprocess
from collections.abc import Callable
from pathlib import Path

import numpy as np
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
    run = snakemake(checkout, tmp_path, "-n", f"--configfile={checkout}/workflow/config.yaml")
    assert run.stdout.count("rule member:") == (10 + 5 + 10) * (3 + 1), run.stderr


def test_a_panel_goes_through_beside_a_single_label(checkout: Path, study: Path) -> None:
    tasks = {
        "species": {"data": {"label": "species"}},
        "panel": {"data": {"label": ["species", "it's a $drug"]}},
    }
    settings = STUDY | {"tasks": tasks, "predict": {"spectra": ["spectra"]}}
    (study / "panel.json").write_text(json.dumps(settings))
    (study / "killed").touch()
    run = snakemake(checkout, study, "--configfile=panel.json")
    assert run.returncode == 0, run.stderr
    for name in ("metrics.csv", "panel/predictions.csv"):
        targets = pd.read_csv(study / "my results" / name)["target"].dropna()
        assert set(targets) == {"species", "it's a $drug"}


def test_a_sheet_of_sample_folders_labels_and_pools_shards(
    checkout: Path, tmp_path: Path, command: Command
) -> None:
    acqu = "##$TD= 400\n##$DELAY= 19590\n##$DW= 2\n##$BYTORDA= 0\n"
    acqu += "##$ML1= 5461610.9\n##$ML2= 476.3\n##$ML3= 0\n"
    species = {f"iso{number:02}": "ab"[number % 2] for number in range(21)}
    for number, (isolate, name) in enumerate(species.items()):
        for column in (1, 2):
            folder = tmp_path / f"plate/{isolate}/0_A{column}/1/1SLin"
            folder.mkdir(parents=True)
            peak = {"a": 100, "b": 300}[name]
            counts = np.random.default_rng([number, column]).poisson(
                20 + 900 / (1 + (np.arange(400) - peak) ** 2 / 9)
            )
            counts.astype("<i4").tofile(folder / "fid")
            (folder / "acqu").write_text(acqu)
    sheet = tmp_path / "sheet.csv"
    pd.Series(species, name="species").rename_axis("id").to_csv(sheet)
    study = {
        "spectra": ["plate"],
        "shards": 2,
        "data": {"labels": "sheet.csv", "label": "species"},
        "tasks": {"species": {"training": {"members": 1, "epochs": 3, "model": "linear"}}},
        "predict": {
            "spectra": ["plate"],
            "shards": 2,
            "flags": {"labels": "sheet.csv", "pool": True},
        },
    }
    (tmp_path / "study.json").write_text(json.dumps(study))
    run = snakemake(checkout, tmp_path, "--configfile=study.json")
    assert run.returncode == 0, run.stderr

    single, data = tmp_path / "single.ferulic", [tmp_path / "plate", "--labels", sheet]
    flags = ["--label=species", "--members=1", "--epochs=3", "--model=linear"]
    command("train", *data, *flags, "--out", single)
    expected = pd.read_csv(io.StringIO(command("predict", single, *data, "--pool")), index_col=0)
    answers = pd.read_csv(tmp_path / "results/species/predictions.csv", index_col=0)
    assert list(answers.index) == list(species)
    assert_frame_equal(answers.filter(like="p_"), expected.filter(like="p_"), atol=1e-6)


def plan(checkout: Path, folder: Path, settings: str) -> subprocess.CompletedProcess[str]:
    """A dry run that prints each command."""
    (folder / "plates").mkdir(exist_ok=True)
    tasks = "spectra: [plates]\ntasks: { drug: { training: { members: 1 } } }\n"
    (folder / "study.yaml").write_text(tasks + settings)
    return snakemake(checkout, folder, "-np", "--configfile=study.yaml")


def test_fold_values_stay_as_they_are_typed(checkout: Path, tmp_path: Path) -> None:
    commands = plan(
        checkout, tmp_path, "folds: { column: site, values: [01, 010, 1.10, 7] }"
    ).stdout
    for flag in ("where", "hold-out"):
        found = re.findall(rf"--{flag}=site=([\d.]+)", commands)
        assert set(found) == {"01", "010", "1.10", "7"}
    refused = plan(checkout, tmp_path, "folds: { column: country, values: [SE, NO] }")
    assert refused.returncode != 0
    assert "quotes" in refused.stdout + refused.stderr


def test_reading_flags_reach_every_command(checkout: Path, tmp_path: Path) -> None:
    settings = """
reading: { recipe: peaks, spectrum-kind: peaks }
folds: { column: site, values: [north] }
predict: { spectra: [plates] }
"""
    lines = plan(checkout, tmp_path, settings).stdout.splitlines()
    commands = {
        line.split("--threads")[1].split()[1]: line for line in lines if "--threads" in line
    }
    assert set(commands) == {"train", "evaluate", "predict"}
    for name, line in commands.items():
        assert "--spectrum-kind=peaks" in line
        assert ("--recipe=peaks" in line) == (name == "train")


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
