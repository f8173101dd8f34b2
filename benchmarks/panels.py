"""Measures panels: ten real targets beside one, and a large simulated site.

DATA holds the folder `mixtures`. The site takes 0.5 GB in a temporary folder.
"""

import argparse
import json
import tempfile
from pathlib import Path

import harness
from harness import PEERS, Command
from tasks import read_rows

SPECIES_IN_MIXTURES = 10
SPECTRA, BINS, SPECIES, DRUGS = 20_000, 6000, 5, 20


def mixtures(folder: Path) -> str:
    """The table of `cv` on whether a mixture holds each species."""
    sheet = folder / "labels.csv"
    names = list(read_rows(sheet)[0])[1 : 1 + SPECIES_IN_MIXTURES]
    every: Command = [word for name in names for word in ("--label", name)]
    jobs: dict[str, Command] = {
        "One target": ["--label", "k_oxytoca"],
        "Ten": every,
        "Ten, with `--joint`": [*every, "--joint"],
    }
    data: Command = [folder / "spectra.csv.gz", "--labels", sheet, "--group", "group"]
    rows = []
    for job, labels in jobs.items():
        harness.note(job)
        cv: Command = [harness.ferulic(), "cv", *data, *labels, "--fold-column", "fold", "--json"]
        run = harness.run(cv)
        panel = json.loads(run.output)
        least = min(own["coverage"] for own in panel.get("targets", {"": panel}).values())
        figures = [panel["auroc"], least, panel.get("row_coverage", least)]
        rows.append([job, *(f"{figure:.3f}" for figure in figures), f"{run.seconds:.0f}"])
    header = ["Mixtures", "Mean AUROC", "Least coverage", "Whole rows covered", "Seconds"]
    return harness.table(header, rows)


def site(folder: Path) -> str:
    """One line on training a model of species and drugs."""
    spectra, sheet = folder / "spectra.npy", folder / "antibiograms.csv"
    sizes = [SPECTRA, BINS, SPECIES, DRUGS]
    harness.run([harness.peer_python(), PEERS / "numpy_site.py", *sizes, spectra, sheet])
    labels: Command = ["--labels", sheet, "--panel", "--by-species", "species"]
    run = harness.run([harness.ferulic(), "train", spectra, *labels, "--out", folder / "model"])
    return (
        f"{SPECTRA} simulated spectra of {SPECIES} species, with {DRUGS} drugs, train in "
        f"{run.seconds:.0f} s and {run.peak_bytes / spectra.stat().st_size:.2f} times their memory."
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA")
    print(mixtures(parser.parse_args().data / "mixtures"), end="\n\n", flush=True)
    with tempfile.TemporaryDirectory() as temporary:
        print(site(Path(temporary)), harness.hardware())


if __name__ == "__main__":
    main()
