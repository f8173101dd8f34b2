"""The real classification tasks, and where their files lie in the data folder."""

import csv
from dataclasses import dataclass
from pathlib import Path

SEEDS = (0, 1, 2)
PEER_MODELS = {
    "maldideepkit": "MaldiDeepKit MLP",
    "logistic": "Logistic regression",
    "standardised": "Standardised logistic",
    "svm": "SVM",
    "forest": "Random forest",
    "extra": "Extra trees",
    "lightgbm": "LightGBM",
}


@dataclass(frozen=True)
class CrossValidated:
    """Scored out of fold. The sheet follows the rows of the spectra and has a `fold` column."""

    name: str
    spectra: str
    label: str
    group: str | None

    def sheet(self, data: Path) -> Path:
        return data / self.name / "labels.csv"


@dataclass(frozen=True)
class TrainTest:
    """Trained on train.csv and scored on test.csv, which hold their own labels."""

    name: str
    label: str

    def sheet(self, data: Path) -> Path:
        return data / self.name / "test.csv"


Task = CrossValidated | TrainTest

TASKS: dict[str, Task] = {
    "micromass": CrossValidated("micromass", "spectra.csv", "species", "strain"),
    "mrsa": TrainTest("mrsa", "Label"),
    "mouse_sepsis": CrossValidated("mouse_sepsis", "spectra.npy", "condition", "mouse"),
    "covid_swabs": CrossValidated("covid_swabs", "spectra.csv.gz", "status", "group"),
    "liver_glycans": CrossValidated("liver_glycans", "spectra.csv.gz", "diagnosis", None),
    "mixtures": CrossValidated("mixtures", "spectra.csv.gz", "k_oxytoca", "group"),
}


def predictions_file(folder: Path, task: Task, model: str, seed: int) -> Path:
    """Where one run's predictions are kept, in the columns of `ferulic predict`."""
    return folder / f"{task.name}-{model}-{seed}.csv"


def read_rows(path: Path) -> list[dict[str, str]]:
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def ids_of(sheet: list[dict[str, str]]) -> list[str]:
    """A sheet without ids counts its rows from 0, as `ferulic predict` does."""
    return [row.get("id", str(place)) for place, row in enumerate(sheet)]
