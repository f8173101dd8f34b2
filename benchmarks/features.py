"""Times file to features against MALDIquant and MaldiAMRKit, and measures predict's memory.

The spectra are noisy copies of one raw DRIAMS file, in a temporary folder (about 0.9 GB).
MALDIquant comes from Debian's r-cran-maldiquantforeign.
"""

import argparse
import random
import shutil
import sys
import tempfile
from array import array
from pathlib import Path

import harness
from harness import PEERS, Run

BINS = 6000
DISTINCT_SPECTRA = 50
TOLERANCE = 1e-5  # of a row's largest value


def write_spectra(raw: Path, folder: Path, count: int) -> list[Path]:
    """Copies of `raw` with counting noise added, in its own format."""
    lines = raw.read_text().splitlines()
    header = [line for line in lines if not line[:1].isdigit()]
    points = [(mz, float(height)) for mz, height in map(str.split, lines[len(header) :])]
    noise = random.Random(0)
    folder.mkdir()
    paths = [folder / f"{number:06}.txt" for number in range(count)]
    for number, path in enumerate(paths):
        if number < DISTINCT_SPECTRA:
            rows = (f"{mz} {abs(noise.gauss(height, height**0.5)):.0f}" for mz, height in points)
            path.write_text("\n".join([*header, *rows, ""]))
        else:
            shutil.copyfile(paths[number % DISTINCT_SPECTRA], path)
    return paths


def link_spectra(spectra: list[Path], folder: Path, count: int) -> Path:
    """A folder of any size that takes no more disk."""
    folder.mkdir()
    for number in range(count):
        (folder / f"{number:06}.txt").hardlink_to(spectra[number % len(spectra)])
    return folder


def largest_difference(ours: Path, theirs: Path, count: int) -> float:
    """As a share of the row's largest value. Both files end with `count` rows of floats."""
    size = 4 * BINS * count
    actual, expected = (array("f", path.read_bytes()[-size:]) for path in (ours, theirs))
    if not len(actual) == len(expected) == BINS * count:
        sys.exit(f"{ours.name} and {theirs.name} do not both hold {count} rows")
    rows = (slice(start, start + BINS) for start in range(0, len(actual), BINS))
    return max(
        max(abs(a - b) for a, b in zip(actual[row], expected[row], strict=True))
        / max(expected[row])
        for row in rows
    )


def time_features(folder: Path, count: int, repeats: int) -> str:
    """The table of speeds. Stops unless Ferulic's features equal each peer's."""
    work, cores = folder.parent, harness.cores()
    peers: dict[str, tuple[str, harness.Command]] = {
        "MALDIquant": ("driams", ["Rscript", PEERS / "maldiquant_features.R"]),
        "MaldiAMRKit": ("maldiamrkit", [harness.peer_python(), PEERS / "maldiamrkit_features.py"]),
    }

    def ferulic(recipe: str) -> Run:
        options: harness.Command = ["--recipe", recipe, "--out", work / f"{recipe}.npy"]
        return harness.run([harness.ferulic(), "features", folder, "--threads", cores, *options])

    def peer(name: str) -> Run:
        return harness.run([*peers[name][1], folder, work / name, cores], threads=1).self_timed()

    runs = harness.alternate(
        {
            "Ferulic": lambda: ferulic("driams"),
            "MALDIquant": lambda: peer("MALDIquant"),
            "MaldiAMRKit": lambda: peer("MaldiAMRKit"),
        },
        repeats,
    )
    ferulic("maldiamrkit")

    def timing(run: Run) -> list[str]:
        ratio = run.seconds / runs["Ferulic"].seconds
        return [f"{run.seconds:.2f}", f"{1000 * run.seconds * cores / count:.2f}", f"{ratio:.1f}"]

    rows = [["Ferulic", *timing(runs["Ferulic"]), ""]]
    for name, (recipe, _) in peers.items():
        difference = largest_difference(work / f"{recipe}.npy", work / name, count)
        if not difference <= TOLERANCE:
            sys.exit(f"the {recipe} recipe differs from {name} by {difference:.1e}")
        version = runs[name].report()["version"]
        rows.append([f"{name} {version}", *timing(runs[name]), f"{difference:.0e}"])
    header = ["Tool", "Seconds", "Core ms a spectrum", "Time / Ferulic's", "Largest difference"]
    return harness.table(header, rows)


def measure_predict(spectra: list[Path], work: Path) -> str:
    """The table of predict's memory on these spectra, and on ten times as many."""
    training = link_spectra(spectra, work / "training", 200)
    sheet, model = work / "labels.csv", work / "model.ferulic"
    labels = (f"{path.stem},{'ab'[int(path.stem) % 2]}\n" for path in training.iterdir())
    sheet.write_text("id,label\n" + "".join(labels))
    train: harness.Command = ["train", training, "--labels", sheet, "--label", "label"]
    harness.run([harness.ferulic(), *train, "--model", "mlp", "--epochs", 2, "--out", model])
    rows = []
    for count in (len(spectra), 10 * len(spectra)):
        folder = link_spectra(spectra, work / f"predict-{count}", count)
        run = harness.run([harness.ferulic(), "predict", model, folder, "--out", work / "p.csv"])
        rows.append([str(count), f"{run.seconds:.1f}", f"{run.peak_megabytes:.0f}"])
    return harness.table(["Spectra predicted", "Seconds", "Peak MB"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("raw", type=Path, help="a raw DRIAMS spectrum")
    parser.add_argument("--spectra", type=int, default=2000)
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    if not shutil.which("Rscript"):
        sys.exit("MALDIquant needs R: apt-get install r-cran-maldiquantforeign")

    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary) / "spectra"
        spectra = write_spectra(arguments.raw, folder, arguments.spectra)
        print(time_features(folder, len(spectra), arguments.repeats), end="\n\n", flush=True)
        print(measure_predict(spectra, folder.parent), end="\n\n")
    print(f"{len(spectra)} spectra, median of {arguments.repeats} runs. {harness.hardware()}.")
    print("Ferulic is timed as a whole process, the peers without their start-up.")


if __name__ == "__main__":
    main()
