"""Gradient-boosted trees that tell removed frames from other sudden changes.

`benchmarks/splice_jumps.py` fits them.
"""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from forensix.utils.arrays import Array, FloatArray

TREES_PATH = Path(__file__).with_name("jump_trees.npz")
TREE_DEPTH = 4


class Trees(NamedTuple):
    """The nodes of all trees. A leaf is both of its own children."""

    roots: Array
    children: Array
    """Shape (nodes, 2): for a feature up to the threshold, and for one above it."""
    feature_indices: Array
    thresholds: FloatArray
    values: FloatArray

    def compute_log_odds(self, features: FloatArray) -> float:
        """Return the natural log odds of a removal, given `compute_jump_features`."""
        nodes = self.roots
        for _ in range(TREE_DEPTH):
            is_above = features[self.feature_indices[nodes]] > self.thresholds[nodes]
            nodes = self.children[nodes, is_above.astype(np.intp)]
        return float(self.values[nodes].sum())


@cache
def load_trees() -> Trees:
    with np.load(TREES_PATH) as arrays:
        return Trees(**arrays)
