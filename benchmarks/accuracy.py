"""Compares Ferulic's default with MaldiDeepKit's MLP, and scikit-learn's and LightGBM's models.

DATA holds a folder for each task of tasks.py.
"""

import argparse
import statistics
import tempfile
from collections.abc import Iterator
from pathlib import Path

import harness
from harness import Command
from tasks import PEER_MODELS, SEEDS, TASKS, CrossValidated, Task, predictions_file

METRICS = {
    "accuracy": "Accuracy",
    "auroc": "AUROC",
    "nll": "NLL",
    "coverage": "Coverage",
    "set_size": "Set size",
}


def run_ferulic(task: Task, data: Path, seed: int, out: Path) -> float:
    """Writes held-out predictions, with no flag but the data's own, and gives the seconds."""
    folder, model = data / task.name, out.with_suffix(".ferulic")
    common: Command = ["--label", task.label, "--seed", seed]
    commands: list[Command]
    if isinstance(task, CrossValidated):
        folds: Command = ["--labels", task.sheet(data), "--fold-column", "fold"]
        folds = [*folds, "--group", task.group] if task.group else folds
        commands = [["cv", folder / task.spectra, *common, *folds, "--predictions", out]]
    else:
        commands = [
            ["train", folder / "train.csv", *common, "--out", model],
            ["predict", model, task.sheet(data), "--seed", seed, "--out", out],
        ]
    return sum(harness.run([harness.ferulic(), *command]).seconds for command in commands)


def score(task: Task, data: Path, files: list[Path]) -> list[str]:
    """One cell for each of METRICS."""
    script = harness.FOLDER / "scores.py"
    scores = harness.run([harness.peer_python(), script, data, task.name, *files]).report()
    cell = "{:.3f} ({:.3f}-{:.3f})"
    return [cell.format(*scores[metric]) if metric in scores else "" for metric in METRICS]


def ferulic_row(task: Task, data: Path, work: Path) -> list[str]:
    files = [predictions_file(work, task, "ferulic", seed) for seed in SEEDS]
    seconds = []
    for seed, file in zip(SEEDS, files, strict=True):
        harness.note(f"{task.name}: Ferulic, seed {seed}")
        seconds.append(run_ferulic(task, data, seed, file))
    return [task.name, "Ferulic", *score(task, data, files), f"{statistics.median(seconds):.0f}"]


def peer_rows(task: Task, data: Path, cache: Path) -> Iterator[list[str]]:
    for model, title in PEER_MODELS.items():
        files = [predictions_file(cache, task, model, seed) for seed in SEEDS]
        for seed, file in zip(SEEDS, files, strict=True):
            if not file.exists():
                harness.note(f"{task.name}: {title}, seed {seed}")
                fit: Command = [harness.FOLDER / "baselines.py", data, task.name, model, seed, file]
                # On one thread the result does not depend on the number of cores.
                harness.run([harness.peer_python(), *fit], threads=1)
        yield [task.name, title, *score(task, data, files), ""]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("--cache", type=Path, help="keeps the peers' predictions, and reuses them")
    parser.add_argument("--tasks", nargs="+", choices=TASKS, default=list(TASKS))
    parser.add_argument("--peers-only", action="store_true", help="leaves Ferulic out")
    arguments = parser.parse_args()

    rows = []
    with tempfile.TemporaryDirectory() as temporary:
        cache = arguments.cache or Path(temporary)
        cache.mkdir(parents=True, exist_ok=True)
        for task in (TASKS[name] for name in arguments.tasks):
            if not arguments.peers_only:
                rows.append(ferulic_row(task, arguments.data, Path(temporary)))
            rows.extend(peer_rows(task, arguments.data, cache))
    print(harness.table(["Data", "Model", *METRICS.values(), "Seconds"], rows), end="\n\n")
    print(f"Means over seeds {', '.join(map(str, SEEDS))}, with 95% bootstrap intervals by group.")
    print(f"Seconds are the median of a run. {harness.hardware()}.")


if __name__ == "__main__":
    main()
