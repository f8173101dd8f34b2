"""Scores one model's runs on one task, and prints JSON. accuracy.py runs it.

Usage: python scores.py DATA TASK PREDICTIONS.csv...

Each metric is [mean over the runs, low, high]. The 95% interval resamples whole groups, the same
ones for every run and every model.
"""

import json
import sys
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from tasks import TASKS, CrossValidated, ids_of, read_rows

RESAMPLES = 1000
SMALLEST_PROBABILITY = 1e-15  # keeps the NLL finite where a forest says 0

Floats = NDArray[np.float64]


def resampled_weights(groups: list[str]) -> Floats:
    """How often each row is drawn, [1 + RESAMPLES, rows]. The first line takes each row once."""
    names, group_of_row = np.unique(groups, return_inverse=True)
    chances = np.full(len(names), 1 / len(names))
    draws = np.random.default_rng(0).multinomial(len(names), chances, RESAMPLES)
    return np.vstack([np.ones(len(names)), draws])[:, group_of_row]


def auroc(scores: Floats, positive: NDArray[np.bool_], weights: Floats) -> Floats:
    """For each line of weights; NaN where it draws only one side."""
    pairs = (1 + np.sign(scores[positive, None] - scores[None, ~positive])) / 2
    positives, negatives = weights[:, positive], weights[:, ~positive]
    with np.errstate(invalid="ignore"):
        wins = ((positives @ pairs) * negatives).sum(axis=1)
        return np.asarray(wins / (positives.sum(axis=1) * negatives.sum(axis=1)))


def metrics(path: Path, ids: list[str], labels: list[str], weights: Floats) -> dict[str, Floats]:
    """Each metric of one run, for each line of weights."""
    by_id = {row["id"]: row for row in read_rows(path)}
    if sorted(by_id) != sorted(ids):
        sys.exit(f"{path} does not have one row for each of the {len(ids)} spectra")
    rows = [by_id[name] for name in ids]
    pairs = list(zip(rows, labels, strict=True))
    truth = np.array([float(row[f"p_{label}"]) for row, label in pairs])
    by_row = {
        "accuracy": np.array([row["prediction"] == label for row, label in pairs]),
        "nll": -np.log(np.maximum(truth, SMALLEST_PROBABILITY)),
    }
    if any(row.get("set") for row in rows):
        sets = [row["set"].split("|") if row["set"] else [] for row in rows]
        by_row["coverage"] = np.array([a in its for a, its in zip(labels, sets, strict=True)])
        by_row["set_size"] = np.array([len(its) for its in sets])
    one_against_rest = [
        auroc(np.array([float(row[f"p_{name}"]) for row in rows]), np.isin(labels, name), weights)
        for name in sorted(set(labels))
    ]
    means = {name: weights @ values / weights.sum(axis=1) for name, values in by_row.items()}
    return means | {"auroc": np.nanmean(one_against_rest, axis=0)}


def main() -> None:
    data, name, *paths = sys.argv[1:]
    task = TASKS[name]
    sheet = read_rows(task.sheet(Path(data)))
    ids, labels = ids_of(sheet), [row[task.label] for row in sheet]
    group = task.group if isinstance(task, CrossValidated) else None
    weights = resampled_weights([row[group] for row in sheet] if group else ids)
    runs = [metrics(Path(path), ids, labels, weights) for path in paths]
    means = {metric: np.mean([run[metric] for run in runs], axis=0) for metric in runs[0]}
    summary = {
        metric: [values[0], *np.quantile(values[1:], [0.025, 0.975])]
        for metric, values in means.items()
    }
    print(json.dumps(summary))


if __name__ == "__main__":
    main()
