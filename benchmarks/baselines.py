"""Fits one peer on one task and writes its held-out predictions. accuracy.py runs it.
For speed.py it prints the seconds of fitting and predicting, as JSON.

Usage: python baselines.py DATA TASK MODEL SEED OUT.csv
"""

import json
import os
import sys
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, Normalizer, StandardScaler
from sklearn.svm import SVC

from harness import timed
from tasks import TASKS, CrossValidated, Task, ids_of, read_rows


def classifier(model: str, seed: int) -> Any:
    roots = FunctionTransformer(np.sqrt), Normalizer()
    threads = int(os.environ.get("OMP_NUM_THREADS", 1))
    if model == "logistic":
        return make_pipeline(*roots, LogisticRegression(C=100, max_iter=5000))
    if model == "standardised":
        return make_pipeline(*roots, StandardScaler(), LogisticRegression(C=0.1, max_iter=5000))
    if model == "svm":
        return make_pipeline(*roots, SVC(C=10, probability=True, random_state=seed))
    if model == "forest":
        return RandomForestClassifier(300, random_state=seed, n_jobs=threads)
    if model == "extra":
        return ExtraTreesClassifier(300, random_state=seed, n_jobs=threads)
    if model == "lightgbm":
        from lightgbm import LGBMClassifier

        return LGBMClassifier(colsample_bytree=0.3, random_state=seed, n_jobs=threads, verbose=-1)
    # PyTorch takes seconds to import, and only this peer needs it.
    from maldideepkit import MaldiMLPClassifier

    return MaldiMLPClassifier(random_state=seed, device="cpu")


def load(task: Task, data: Path) -> tuple[Any, Any, Any]:
    """Features, labels and folds. The rows of fold -1 are never scored."""
    if isinstance(task, CrossValidated):
        path, sheet = data / task.name / task.spectra, pd.read_csv(task.sheet(data))
        if "id" in sheet:
            features = pd.read_csv(path, index_col="id").loc[sheet["id"]].to_numpy()
        else:
            features = np.load(path) if path.suffix == ".npy" else np.loadtxt(path, delimiter=";")
        return features, sheet[task.label].to_numpy(str), sheet["fold"].to_numpy()
    test, train = pd.read_csv(task.sheet(data)), pd.read_csv(data / task.name / "train.csv")
    rows = pd.concat([test, train])
    folds = np.repeat([0, -1], [len(test), len(train)])
    return rows.drop(columns=task.label).to_numpy(), rows[task.label].to_numpy(str), folds


def main() -> None:
    data, task, model, seed, out = sys.argv[1:]
    features, labels, folds = load(TASKS[task], Path(data))
    features = features.astype(np.float32)
    classes = np.unique(labels)
    probabilities = np.zeros((len(labels), len(classes)))

    def fit_folds() -> None:
        for fold in np.unique(folds[folds >= 0]):
            held_out = folds == fold
            fitted = classifier(model, int(seed)).fit(features[~held_out], labels[~held_out])
            seen = np.searchsorted(classes, fitted.classes_)
            probabilities[np.ix_(held_out, seen)] = fitted.predict_proba(features[held_out])

    print(json.dumps(timed(fit_folds)))
    scored = probabilities[folds >= 0]
    table = pd.DataFrame(scored, columns=[f"p_{name}" for name in classes])
    table.insert(0, "prediction", classes[scored.argmax(axis=1)])
    # An interrupted run must not leave half a file in the cache.
    partial = Path(f"{out}.partial")
    table.index = pd.Index(ids_of(read_rows(TASKS[task].sheet(Path(data)))))
    table.to_csv(partial, index_label="id")
    partial.replace(out)


if __name__ == "__main__":
    main()
