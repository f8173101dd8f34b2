"""Saves a simulated laboratory's binned spectra, in single precision, and their antibiograms.

Arguments: the numbers of spectra, bins, species and drugs, then a .npy and a .csv file.
Each resistance raises three bins, which differ between species. About 60% of results are
missing, and more where the first drug is susceptible.
"""

import sys

import numpy as np
import pandas as pd

VARIATION = 0.4  # of a bin's log height between isolates
SIGNAL = 2 * VARIATION
PEAKS = 60
MARKERS = 3

if __name__ == "__main__":
    rows, bins, kinds, drugs = map(int, sys.argv[1:5])
    random = np.random.default_rng(0)
    peaks = np.array([random.choice(bins, PEAKS, replace=False) for _ in range(kinds)])
    profiles = np.zeros((kinds, bins), np.float32)
    np.put_along_axis(profiles, peaks, random.uniform(1.5, 3, peaks.shape), axis=1)

    species = random.integers(kinds, size=rows)
    odds = random.uniform(-1.2, 0, (kinds, drugs))[species] + random.standard_normal((rows, 1))
    resistant = random.logistic(size=odds.shape) < odds
    logs = profiles[species] + VARIATION * random.standard_normal((rows, bins), np.float32)
    markers = random.integers(bins, size=(kinds, drugs, MARKERS))
    isolates, results = resistant.nonzero()
    np.add.at(logs, (isolates[:, None], markers[species[isolates], results]), SIGNAL)
    np.save(sys.argv[5], np.exp(logs, out=logs))

    tested = random.random(odds.shape) < np.where(resistant[:, :1], 0.55, 0.27)
    tested[:, 0] = True
    cells = np.where(tested, np.where(resistant, "R", "S"), "")
    sheet = pd.DataFrame(cells, columns=[f"drug_{drug + 1}" for drug in range(drugs)])
    sheet.insert(0, "species", [f"sim_{kind + 1}" for kind in species])
    sheet.to_csv(sys.argv[6], index=False)
