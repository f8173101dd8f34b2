"""Fixtures. The tests run on the installed package, with the `ferulic` command on the path."""

import os
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pytest

from ferulic import MaldiMLPClassifier


@dataclass
class Split:
    X: Any
    y: Any


@pytest.fixture(scope="session")
def checkout() -> Path:
    return Path(__file__).parents[2]


@pytest.fixture(scope="session")
def shared(checkout: Path) -> Path:
    """The public data sets, which lie beside the checkout."""
    folder = checkout.with_name("shared")
    if not folder.exists():
        assert "CI" not in os.environ, f"CI may not skip: {folder} is absent"
        pytest.skip(f"{folder} is absent")
    return folder


@pytest.fixture(scope="session")
def command() -> Callable[..., str]:
    """Runs `ferulic`, and returns its standard output."""

    def run(*arguments: object) -> str:
        words = ["ferulic", *map(str, arguments)]
        done = subprocess.run(words, capture_output=True, text=True, check=False)
        if done.returncode:
            raise RuntimeError(done.stderr)
        return done.stdout

    return run


@pytest.fixture(scope="session")
def demo(command: Callable[..., str], tmp_path_factory: pytest.TempPathFactory) -> Path:
    """A folder with simulated raw spectra, their labels and a model."""
    folder = tmp_path_factory.mktemp("demo")
    command("demo", "--out", folder)
    return folder


def simulated(rows: int, seed: int) -> Split:
    """Three overlapping classes, each with one raised feature among 24."""
    random = np.random.default_rng(seed)
    codes = random.integers(3, size=rows)
    features = random.normal(3, 1, (rows, 24)).astype(np.float32)
    features[np.arange(rows), 8 * codes] += 3
    return Split(features, np.array(["E. coli", "K. oxytoca", "S. aureus"])[codes])


@pytest.fixture(scope="session")
def train() -> Split:
    return simulated(200, 0)


@pytest.fixture(scope="session")
def held_out() -> Split:
    return simulated(400, 1)


@pytest.fixture(scope="session")
def new() -> Split:
    return simulated(1000, 2)


@pytest.fixture(scope="session")
def small() -> dict[str, Any]:
    """Arguments of an MLP that trains in a moment."""
    sizes = {"hidden_dim": 16, "head_dims": (8,)}
    return {**sizes, "epochs": 12, "learning_rate": 0.01, "standardize": True}


@pytest.fixture(scope="session")
def fitted(train: Split, small: dict[str, Any]) -> MaldiMLPClassifier:
    return MaldiMLPClassifier(**small).fit(train.X, train.y)
