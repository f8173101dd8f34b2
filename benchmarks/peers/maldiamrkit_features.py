"""MaldiAMRKit's default features of every file in a folder, as rows of 32-bit floats.

Usage: python maldiamrkit_features.py FOLDER OUT PROCESSES
"""

import json
import multiprocessing
import sys
import time
from importlib.metadata import version
from pathlib import Path

from maldiamrkit import MaldiSpectrum


def binned(path: Path) -> bytes:
    return bytes(MaldiSpectrum(path).bin(3).binned["intensity"].to_numpy("float32").data)


if __name__ == "__main__":
    folder, out, processes = sys.argv[1:]
    with multiprocessing.Pool(int(processes)) as pool:
        start = time.perf_counter()
        Path(out).write_bytes(b"".join(pool.map(binned, sorted(Path(folder).iterdir()))))
        seconds = time.perf_counter() - start
    print(json.dumps({"seconds": seconds, "version": version("maldiamrkit")}))
