from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._data import Labelled
from ._decompose import Choices, Member

__version__: str

class Model:
    def __new__(cls, bytes: bytes) -> Model: ...
    @staticmethod
    def load(path: Path) -> Model: ...
    @staticmethod
    def import_maldideepkit(path: Path) -> Model: ...
    def save(self, path: Path) -> None: ...
    def describe(self) -> str: ...
    def calibrate_laplace(self, data: Labelled, settings: str) -> Model: ...
    def calibrate_conformal(
        self, data: Labelled, settings: str, seed: int
    ) -> tuple[Model, list[str]]: ...
    def probabilities(
        self, features: NDArray[np.float32], request: str
    ) -> list[dict[str, Any]]: ...
    def predict(
        self, features: NDArray[np.float32], request: str
    ) -> tuple[dict[str, list[str]], list[dict[str, Any]], str]: ...

def train(
    data: Labelled, settings: str, seed: int, device: str, start: Model | None, verbose: bool
) -> Model: ...
def read(
    paths: list[Path],
    recipe: Path | None,
    kind: str | None,
    model: Model | None,
    skip_damaged: bool,
    encoding: str | None,
    missing_as_zero: bool,
) -> dict[str, Any]: ...
def decompose(members: list[Member], choices: Choices) -> dict[str, Any]: ...
