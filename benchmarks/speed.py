"""Times training, inference, MC dropout, Laplace and start-up against MaldiDeepKit.

Both sides get the same simulated spectra, rows, epochs and batch size, and predict with the same
weights. Ferulic is timed as a whole process; the peer, except at start-up, by its calls alone.
The default model is timed on real spectra, beside a random forest of 300 trees.
"""

import argparse
import csv
import os
import random
import subprocess
import sys
import tempfile
from array import array
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from fnmatch import fnmatch
from pathlib import Path

import harness
from accuracy import run_ferulic
from harness import PEERS, Command, Run
from tasks import TASKS, CrossValidated, Task

BINS = 6000
PASSES = 30
VALIDATION_SHARE = 0.1  # the peer's own
TOLERANCE = 1e-4  # between the two sides' probabilities
# The peer's ResNet takes 2.6 GB at a batch of 8.
BATCH = {"mlp": 32, "cnn": 32, "resnet": 8, "transformer": 8}
SCALE_ROWS = (10_000, 100_000)

# Only what the peer's `fit` does too: no posterior, sets, temperature or novelty.
TRAINING = """\
base = "{network}"
training = {{ epochs = {epochs}, patience = {epochs}, batch_size = {batch} }}

[calibration]
validation_share = {validation}
scheme = "none"
temperature = false
laplace = false
novelty = false
"""

PEER_START = """\
import sys, numpy, maldideepkit
print(maldideepkit.MaldiMLPClassifier.load(sys.argv[1]).predict_proba(numpy.load(sys.argv[2])))
"""


@dataclass(frozen=True)
class Job:
    """Sized so that the peer takes seconds on two cores."""

    network: str
    task: str
    rows: int
    epochs: int = 1

    @property
    def name(self) -> str:
        return f"{self.network}-{self.task}"


JOBS = [
    Job("mlp", "train", 2048, epochs=5),
    Job("mlp", "infer", 16384),
    Job("mlp", "mc", 4096),
    Job("mlp", "laplace", 8192),
    Job("mlp", "start", 1),
    Job("cnn", "train", 143, epochs=2),
    Job("cnn", "infer", 1024),
    Job("cnn", "mc", 32),
    Job("resnet", "train", 27),
    Job("resnet", "infer", 32),
    Job("resnet", "mc", 8),
    Job("transformer", "train", 18),
    Job("transformer", "infer", 32),
    Job("transformer", "mc", 2),
]


@dataclass
class Bench:
    """Runs both sides in one folder, and makes each file that they need once."""

    work: Path
    device: str
    operations: dict[str, dict[str, float]] = field(default_factory=dict)

    def spectra(self, rows: int) -> Path:
        """Noise, in which each row is a different stretch of one random series."""
        path = self.work / f"{rows}.npy"
        if not path.exists():
            noise = random.Random(0)
            series = array("f", (noise.expovariate(1) for _ in range(BINS + 7 * rows)))
            header = f"{{'descr': '<f4', 'fortran_order': False, 'shape': ({rows}, {BINS})}}"
            with path.open("wb") as file:
                file.write(b"\x93NUMPY\x01\x00\x76\x00" + f"{header:117}\n".encode())
                file.writelines(series[7 * row : 7 * row + BINS] for row in range(rows))
            labels = "".join(f"{row % 2}\n" for row in range(rows))
            path.with_suffix(".csv").write_text("label\n" + labels)
        return path

    def labelled(self, rows: int) -> Command:
        spectra = self.spectra(rows)
        return [spectra, "--labels", spectra.with_suffix(".csv"), "--label", "label"]

    def ferulic(self, command: Command, out: str) -> Run:
        options: Command = ["--device", self.device, "--threads", harness.cores()]
        return harness.run([harness.ferulic(), *command, *options, "--out", self.work / out])

    def peer(self, command: str, job: Job) -> Run:
        script: Command = [harness.peer_python(), PEERS / "maldideepkit_speed.py", command]
        files: Command = [job.network, self.work / job.network, self.spectra(job.rows)]
        sizes: Command = ["--epochs", job.epochs, "--batch", BATCH[job.network], "--passes", PASSES]
        device = "cuda" if self.device == "gpu" else "cpu"
        return harness.run([*script, *files, *sizes, "--device", device])

    def model(self, job: Job) -> Path:
        """The peer's briefly trained network, imported."""
        path = self.work / f"{job.network}.ferulic"
        if job.network not in self.operations:
            brief = replace(job, rows=4, epochs=1)
            self.operations[job.network] = self.peer("prepare", brief).report()
            harness.run([harness.ferulic(), "import", path.with_suffix(".json"), "--out", path])
        return path

    def sides(self, job: Job) -> dict[str, Callable[[], Run]]:
        """Ferulic first, then its rivals."""
        model, spectra = self.model(job), self.spectra(job.rows)

        def predict(model: Path, *options: str | int) -> Run:
            return self.ferulic(["predict", model, spectra, *options], "answers.csv")

        def train() -> Run:
            settings = self.work / "training.toml"
            sizes = {"epochs": job.epochs, "batch": BATCH[job.network]}
            settings.write_text(
                TRAINING.format(network=job.network, validation=VALIDATION_SHARE, **sizes)
            )
            return self.ferulic(["train", *self.labelled(job.rows), "--model", settings], "trained")

        def laplace() -> Run:
            options = ["--method", "laplace", "--subset", "last-layer", "--hessian", "kron"]
            fit = self.ferulic(["calibrate", model, *self.labelled(job.rows), *options], "laplace")
            use = predict(self.work / "laplace", "--method", "laplace")
            return Run(fit.seconds + use.seconds, max(fit.peak_bytes, use.peak_bytes), "")

        def peer(command: str) -> Callable[[], Run]:
            return lambda: self.peer(command, job).self_timed()

        match job.task:
            case "train":
                return {"Ferulic": train, "MaldiDeepKit": peer("train")}
            case "infer":
                return {"Ferulic": lambda: predict(model), "MaldiDeepKit": peer("infer")}
            case "laplace":
                return {"Ferulic": laplace, "MaldiDeepKit": peer("laplace")}
            case "mc":
                return {
                    "Ferulic": lambda: predict(model, "--method", "mc-dropout", "--passes", PASSES),
                    "MaldiDeepKit": peer("mc_dropout"),
                } | ({"tuned PyTorch": peer("tuned_mc_dropout")} if job.network == "mlp" else {})
            case _:
                self.train_default(1000)
                start: Command = [harness.peer_python(), "-c", PEER_START]
                return {
                    "Ferulic": lambda: predict(self.work / "default"),
                    "MaldiDeepKit": lambda: harness.run([*start, self.work / job.network, spectra]),
                }

    def train_default(self, rows: int) -> Run:
        return self.ferulic(["train", *self.labelled(rows), "--epochs", 1], "default")

    def check_answers(self, job: Job, peer: Run) -> None:
        """Stops unless the two sides have just given the same probabilities."""
        with (self.work / "answers.csv").open() as file:
            ours = [float(row["p_0"]) for row in csv.DictReader(file)]
        pairs = zip(ours, peer.report()["probabilities"], strict=True)
        if not (difference := max(abs(one - other) for one, other in pairs)) <= TOLERANCE:
            sys.exit(f"{job.name}: the probabilities differ by {difference:.1e}")

    def nominal_operations(self, job: Job) -> float | None:
        """By the textbook method, with the part before the first dropout counted once."""
        count = self.operations[job.network]
        step = (1 - VALIDATION_SHARE) * count["step"] + VALIDATION_SHARE * count["forward"]
        each = {
            "train": job.epochs * step,
            "infer": count["forward"],
            "mc": count["prefix"] + PASSES * (count["forward"] - count["prefix"]),
        }
        return job.rows * each[job.task] if job.task in each else None

    def peak_rate(self) -> float:
        """Operations a second: of multiply-adds in registers, or of a GPU's matrix product."""
        if self.device == "gpu":
            return float(self.peer("peak", Job("mlp", "peak", 1)).report()["rate"])
        example = ["cargo", "run", "-q", "--release", "-p", "ferulic-kernels", "--example", "peak"]
        return float(subprocess.check_output(example, cwd=harness.FOLDER))


def compare(bench: Bench, jobs: Sequence[Job], repeats: int) -> str:
    """The table of speeds and memory."""
    peak, rows = bench.peak_rate(), []
    for job in jobs:
        harness.note(job.name)
        rivals = harness.alternate(bench.sides(job), repeats)
        ours, operations = rivals.pop("Ferulic"), bench.nominal_operations(job)
        if job.task == "infer":
            bench.check_answers(job, rivals["MaldiDeepKit"])
        size = f"{job.rows} x {job.epochs}" if job.task == "train" else str(job.rows)
        share = f"{operations / ours.seconds / peak:.0%}" if operations else ""
        for name, rival in rivals.items():
            times = [f"{ours.seconds:.3f}", f"{rival.seconds:.2f}"]
            speed = [f"{rival.seconds / ours.seconds:.1f}", share]
            memory = [f"{run.peak_megabytes:.0f}" for run in (ours, rival)]
            rows.append([job.name, size, name, *times, *speed, *memory])
    header = ["Job", "Spectra", "Rival", "Our s", "Their s", "Speed", "Of peak"]
    return (
        f"{harness.table([*header, 'Our MB', 'Their MB'], rows)}\n\n"
        f"Medians of {repeats} runs. The peak is {peak / 1e9:.0f} GFLOP/s. Operations are counted\n"
        "by the textbook method, so doing fewer can pass 100%."
    )


def beside_forest(data: Path, work: Path, repeats: int) -> str:
    """The table of the default's time, with all its calibration, and the forest's."""
    out = work / "predictions.csv"

    def row(task: Task) -> list[str]:
        harness.note(task.name)
        forest: Command = [harness.FOLDER / "baselines.py", data, task.name, "forest", 0, out]
        sides = {
            "Ferulic": lambda: Run(run_ferulic(task, data, 0, out), 0, ""),
            "forest": lambda: harness.run([harness.peer_python(), *forest]).self_timed(),
        }
        ours, theirs = (run.seconds for run in harness.alternate(sides, repeats).values())
        job = "`cv`" if isinstance(task, CrossValidated) else "`train` and `predict`"
        return [task.name, job, f"{ours:.1f}", f"{theirs:.1f}", f"{ours / theirs:.1f}"]

    header = ["Data", "Job", "Default, s", "Forest, s", "Default / forest"]
    return harness.table(header, map(row, TASKS.values()))


def scale(bench: Bench) -> str:
    """The table of the default model's time and memory at two sizes."""
    rows = []
    for count in SCALE_ROWS:
        training = bench.train_default(count)
        predicting = bench.ferulic(
            ["predict", bench.work / "default", bench.spectra(count)], "p.csv"
        )
        times = [f"{run.seconds:.1f}" for run in (training, predicting)]
        memory = f"{training.peak_bytes / (4 * BINS * count):.2f}"
        rows.append([str(count), *times, memory, f"{predicting.peak_megabytes:.0f}"])
    header = ["Spectra", "One epoch, s", "Predicting, s", "Training memory / data", "Predicting MB"]
    return harness.table(header, rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--jobs",
        nargs="+",
        default=["*-*", "default"],
        metavar="PATTERN",
        help=f"of {', '.join(job.name for job in JOBS)}, as in 'cnn-*'; "
        "'default', which needs --data; "
        "or 'scale', which needs 3 GB of disk and runs only when named",
    )
    parser.add_argument("--device", choices=["cpu", "gpu"], default="cpu", help="gpu needs CUDA")
    parser.add_argument("--data", type=Path, default=harness.FOLDER / "../../shared/data")
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    for pattern in arguments.jobs:
        if pattern not in ("default", "scale") and not any(
            fnmatch(job.name, pattern) for job in JOBS
        ):
            parser.error(f"no job matches {pattern!r}")
    jobs = [job for job in JOBS if any(fnmatch(job.name, pattern) for pattern in arguments.jobs)]

    with tempfile.TemporaryDirectory() as temporary:
        # Without compiled modules, the peer would start several times slower than it really does.
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        os.environ.setdefault("PYTHONPYCACHEPREFIX", temporary)
        bench = Bench(Path(temporary), arguments.device)
        if jobs:
            print(compare(bench, jobs, arguments.repeats), end="\n\n", flush=True)
        if "default" in arguments.jobs and arguments.data.is_dir():
            print(beside_forest(arguments.data, bench.work, arguments.repeats), end="\n\n")
        elif "default" in arguments.jobs:
            harness.note(f"the default is left out, since {arguments.data} is missing")
        if "scale" in arguments.jobs:
            print(scale(bench), end="\n\n")
    print(f"{BINS} bins, {PASSES} passes, on the {arguments.device.upper()}. {harness.hardware()}.")


if __name__ == "__main__":
    main()
