"""Saves a simulated ensemble's probabilities, in single precision.

Arguments: the numbers of cells and labels, then one .npy file for each member.
"""

import sys

import numpy as np
from scipy.special import softmax

if __name__ == "__main__":
    cells, labels, *paths = sys.argv[1:]
    shape, random = (int(cells), int(labels)), np.random.default_rng(0)
    shared = 3 * random.standard_normal(shape, np.float32)
    for path in paths:
        np.save(path, softmax(shared + random.standard_normal(shape, np.float32), axis=1))
