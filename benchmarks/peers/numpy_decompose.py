"""Writes the table of `ferulic decompose` with NumPy and SciPy, and prints the time taken.

Arguments: the output file, then one .npy file for each member. It works on blocks that fit the
cache, and skips the checks and the summary of members that Ferulic also does.
"""

import json
import sys
import time
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.special import entr

BLOCK = 2000
HIGH_BETWEEN_NATS = 0.1 * np.log(2)


def lines(p: NDArray[np.float64], first: int) -> list[str]:
    """The rows for probabilities of shape [members, cells, labels]."""
    members, cells, labels = p.shape
    p /= p.sum(axis=2, keepdims=True)
    mean = p.mean(axis=0)
    total, within = entr(mean).sum(axis=1), entr(p).sum(axis=2).mean(axis=0)
    votes = (p.argmax(axis=2)[..., None] == np.arange(labels)).sum(axis=0)
    prediction, most = mean.argmax(axis=1), votes.max(axis=1)
    vote = np.where(votes[np.arange(cells), prediction] == most, prediction, votes.argmax(axis=1))
    top_two = np.partition(mean, -2, axis=1)[:, -2:]
    flagged = (most == members) & (total - within >= HIGH_BETWEEN_NATS)
    entropies = np.column_stack([total, within, total - within]) / np.log(labels)
    numbers = np.hstack([entropies, mean, p.std(axis=0), np.ptp(p, axis=0)])
    columns = [prediction, numbers, vote, most / members, top_two[:, 1] - top_two[:, 0], flagged]
    # Joining reprs is quicker than numpy.savetxt or pandas, and prints the same shortest digits.
    return [
        f"{cell},ok,{label},{','.join(map(repr, row))},{winner},{share},{margin},"
        f"{'confidence_only' if flag else ''}\n"
        for cell, (label, row, winner, share, margin, flag) in enumerate(
            zip(*(column.tolist() for column in columns), strict=True), first
        )
    ]


def main(output: str, *paths: str) -> None:
    start = time.perf_counter()
    members = [np.load(path, mmap_mode="r") for path in paths]
    cells, labels = members[0].shape
    header = ["id", "status", "prediction", "total", "within", "between"]
    header += [f"{name}_{label}" for name in ("p", "sd", "range") for label in range(labels)]
    with Path(output).open("w") as table:
        table.write(",".join([*header, "vote", "vote_share", "margin", "flags"]) + "\n")
        for first in range(0, cells, BLOCK):
            block = np.array([member[first : first + BLOCK] for member in members], np.float64)
            table.writelines(lines(block, first))
    print(json.dumps({"seconds": time.perf_counter() - start, "version": np.__version__}))


if __name__ == "__main__":
    main(*sys.argv[1:])
