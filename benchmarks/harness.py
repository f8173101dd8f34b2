"""What the benchmarks share. It needs only the standard library, on Linux or macOS.

FERULIC names the binary to measure; without it, the checkout is built.
FERULIC_PEERS names a virtual environment that already has requirements.txt; without it,
one is made in benchmarks/.venv.
FERULIC_CLOCK=cpu counts CPU seconds, not the wall clock's, for a machine that has other work.
"""

import json
import os
import platform
import shlex
import statistics
import subprocess
import sys
import time
import venv
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

FOLDER = Path(__file__).resolve().parent
PEERS = FOLDER / "peers"

Command = Sequence[str | int | float | Path]


@dataclass(frozen=True)
class Run:
    """One finished process, or the median of several."""

    seconds: float
    peak_bytes: int  # of the largest process, if it started others
    output: str

    @property
    def peak_megabytes(self) -> float:
        return self.peak_bytes / 1e6

    def report(self) -> Any:
        """The JSON on the last line of the output."""
        return json.loads(self.output.splitlines()[-1])

    def self_timed(self) -> "Run":
        """With the `seconds` that it reported, which leave out its start-up."""
        return replace(self, seconds=float(self.report()["seconds"]))


def timed(call: Callable[[], object]) -> dict[str, Any]:
    """The report of a peer that times its own calls."""
    clock = time.process_time if os.environ.get("FERULIC_CLOCK") == "cpu" else time.perf_counter
    start = clock()
    call()
    return {"seconds": clock() - start}


def note(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


@cache
def ferulic() -> Path:
    """The binary to measure."""
    if given := os.environ.get("FERULIC"):
        return Path(given)
    build = ["cargo", "build", "--release", "-p", "ferulic"]
    build += ["--message-format", "json-render-diagnostics"]
    messages = subprocess.check_output(build, cwd=FOLDER.parent, text=True).splitlines()
    built = (json.loads(message).get("executable") for message in messages)
    return next(Path(path) for path in built if path and Path(path).stem == "ferulic")


@cache
def peer_python() -> Path:
    """A Python that has the pinned peers."""
    if given := os.environ.get("FERULIC_PEERS"):
        return Path(given) / "bin" / "python"
    environment, wanted = FOLDER / ".venv", FOLDER / "requirements.txt"
    python, installed = environment / "bin" / "python", environment / wanted.name
    if not installed.exists() or installed.read_text() != wanted.read_text():
        note(f"installing the peers into {environment}")
        venv.create(environment, with_pip=True)
        subprocess.run([python, "-m", "pip", "install", "-r", wanted], stdout=2, check=True)
        installed.write_text(wanted.read_text())
    return python


def cores() -> int:
    """The cores that this process, and so both sides, may use. Narrow them with `taskset`."""
    if sys.platform == "linux":
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def run(command: Command, threads: int | None = None) -> Run:
    """Times a whole process, and stops the benchmark if it fails.

    `threads` caps the thread pools of NumPy and PyTorch.
    """
    words = [str(word) for word in command]
    pools = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")
    done = subprocess.run(
        [sys.executable, "-I", "-S", FOLDER / "measure.py", *words],
        env=os.environ
        | dict.fromkeys(pools, str(threads or cores()))
        | {"PYTHONPATH": str(FOLDER)},
        capture_output=True,
        text=True,
    )
    if done.returncode != 0:
        sys.exit(f"{done.stderr}\nfailed with status {done.returncode}: {shlex.join(words)}")
    output, _, measured = done.stdout.rstrip().rpartition("\n")
    seconds, peak_bytes = measured.split()
    return Run(float(seconds), int(peak_bytes), output.rstrip())


def alternate(sides: Mapping[str, Callable[[], Run]], repeats: int) -> dict[str, Run]:
    """Runs the sides in turn, so that a slow spell falls on them all.

    Gives each side's median time, highest peak and last output.
    """
    runs: dict[str, list[Run]] = {name: [] for name in sides}
    for repeat in range(1, repeats + 1):
        for name, side in sides.items():
            runs[name].append(side())
            note(f"{repeat}/{repeats} {name}: {runs[name][-1].seconds:.3f} s")
    return {
        name: Run(
            statistics.median(one.seconds for one in its),
            max(one.peak_bytes for one in its),
            its[-1].output,
        )
        for name, its in runs.items()
    }


def hardware() -> str:
    """One line to print beside any timing."""
    processor, vectors = platform.processor() or platform.machine(), ""
    if (cpuinfo := Path("/proc/cpuinfo")).exists():
        lines = (line.partition(":") for line in cpuinfo.read_text().splitlines())
        facts = {key.strip(): value.strip() for key, _, value in lines}
        processor = facts.get("model name", processor)
        flags = facts.get("flags", "").split()
        vectors = " (AVX-512)" if "avx512f" in flags else " (AVX2)" if "avx2" in flags else ""
    clock = ", in CPU seconds" if os.environ.get("FERULIC_CLOCK") == "cpu" else ""
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") / 2**30
    return f"{processor}{vectors}, {cores()} cores, {memory:.0f} GiB, {platform.system()}{clock}"


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """A Markdown table."""
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)
