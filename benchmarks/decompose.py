"""Times `ferulic decompose` against a NumPy and SciPy script that writes the same table.

The members are simulated, in a temporary folder that takes about 3.7 GB with both tables.
"""

import argparse
import math
import sys
import tempfile
from pathlib import Path

import harness
from harness import PEERS

TOLERANCE = 1e-12
ROWS_BETWEEN_CHECKS = 50


def same_field(ours: str, theirs: str) -> bool:
    try:
        return math.isclose(float(ours), float(theirs), abs_tol=TOLERANCE)
    except ValueError:
        return ours == theirs


def check_tables(ours: Path, theirs: Path) -> None:
    """Stops unless the tables have one length, one header, and equal rows where sampled."""
    with ours.open() as our_lines, theirs.open() as their_lines:
        for number, lines in enumerate(zip(our_lines, their_lines, strict=True)):
            if number % ROWS_BETWEEN_CHECKS == 0:
                fields = zip(lines[0].split(","), lines[1].split(","), strict=True)
                if not all(same_field(*pair) for pair in fields):
                    sys.exit(f"the tables differ in line {number + 1}:\n{''.join(lines)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--members", type=int, default=10)
    parser.add_argument("--cells", type=int, default=1_000_000)
    parser.add_argument("--labels", type=int, default=20)
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    cells, labels, python = arguments.cells, arguments.labels, harness.peer_python()

    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        members = [folder / f"member{number}.npy" for number in range(arguments.members)]
        ours, theirs = folder / "ferulic.csv", folder / "numpy.csv"
        harness.run([python, PEERS / "numpy_members.py", cells, labels, *members])
        decompose: harness.Command = [harness.ferulic(), "decompose", *members, "--out", ours]
        script: harness.Command = [python, PEERS / "numpy_decompose.py", theirs, *members]
        runs = harness.alternate(
            {
                "Ferulic": lambda: harness.run([*decompose, "--threads", harness.cores()]),
                "Ferulic, one thread": lambda: harness.run([*decompose, "--threads", 1]),
                "NumPy and SciPy": lambda: harness.run(script).self_timed(),
            },
            arguments.repeats,
        )
        check_tables(ours, theirs)

    slowest = runs["NumPy and SciPy"].seconds
    rows = [
        [name, f"{run.seconds:.2f}", f"{slowest / run.seconds:.1f}", f"{run.peak_megabytes:.0f}"]
        for name, run in runs.items()
    ]
    print(harness.table(["Tool", "Seconds", "Speed / the script's", "Peak MB"], rows), end="\n\n")
    print(f"{len(members)} members, {cells} cells, {labels} labels.", end=" ")
    print(f"Median of {arguments.repeats} runs. {harness.hardware()}.")
    print("Ferulic is timed as a whole process, the script without its start-up.")
    print("The script's peak includes the input files, which it maps into memory.")


if __name__ == "__main__":
    main()
